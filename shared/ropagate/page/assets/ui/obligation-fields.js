// Fields for the obligations that a reviewer supplies.

import { COUNTRIES } from "../labels/countries.js";
import { ARTICLE_9_CONDITIONS, LEGAL_BASES, MECHANISMS, OBLIGATIONS, countryName } from "../labels/law.js";
import { capital } from "../labels/text.js";
import { h } from "./dom.js";
import { field, select } from "./forms.js";

const HINTS = {
  balancing_test: "Where the assessment is kept. Without it, an open item remains.",
  article_9_condition: "Without it, an open item remains.",
  authorising_law: "The law that allows the use of data on offences.",
};

const choice = (name, labels) =>
  select({ name }, [["", "Choose…"], ...labels.map(([value, label]) => [value, capital(label)])]);

const text = (name) => h("input", { name, maxlength: 1000 });

const countries = () => COUNTRIES.map((code) => [code, countryName(code)]).sort((a, b) => a[1].localeCompare(b[1]));

/** `arrange` says which to show; `values` gives those that are filled in, as the API takes them. */
export function obligationFields() {
  const controls = {
    purpose: text("purpose"),
    legal_basis: choice("legal_basis", Object.entries(LEGAL_BASES)),
    balancing_test: text("balancing_test"),
    article_9_condition: choice("article_9_condition", Object.entries(ARTICLE_9_CONDITIONS)),
    authorising_law: text("authorising_law"),
    retention_days: h("input", { name: "retention", type: "number", min: 1, max: 36500, step: 1 }),
    transfer: choice("transfer", [
      ["none", "No, it stays in the EEA"],
      ["abroad", "Yes, it leaves the EEA"],
    ]),
  };
  const unit = select(
    { name: "unit" },
    ["days", "months", "years"].map((each) => [each, each]),
  );
  const country = choice("country", countries());
  const mechanism = choice("mechanism", Object.entries(MECHANISMS));
  const abroad = h("div.stack", field("Country", country), field("Safeguard", mechanism));
  const rows = {
    ...Object.fromEntries(
      Object.keys(controls).map((name) => [name, field(OBLIGATIONS[name], controls[name], HINTS[name])]),
    ),
    retention_days: h("div.pair", field("Kept for", controls.retention_days), field("Unit", unit)),
    transfer: h("div.stack", field("Does it leave the EEA?", controls.transfer), abroad),
  };
  let arrangement = { shown: [], required: [] };

  function arrange(wanted = arrangement) {
    arrangement = wanted;
    const isWeighed = controls.legal_basis.value === "legitimate_interests";
    const shown = [...wanted.shown, ...(isWeighed ? ["balancing_test"] : [])];
    for (const [name, control] of Object.entries(controls)) {
      // What is filled in is sent, so it is never out of sight.
      rows[name].hidden = !shown.includes(name) && !control.value && control !== document.activeElement;
      control.required = wanted.required.includes(name);
    }
    country.required = mechanism.required = controls.transfer.value === "abroad";
    abroad.hidden = !country.required;
  }

  function values() {
    const given = Object.entries(controls).map(([name, control]) => [name, control.value.trim()]);
    const said = Object.fromEntries(given.filter(([, value]) => value));
    if (said.retention_days) said.retention_days = `${Number(said.retention_days)} ${unit.value}`;
    if (said.transfer === "abroad") said.transfer = { country: country.value, mechanism: mechanism.value };
    return said;
  }

  return { element: h("div.stack.obligations", { onchange: () => arrange() }, Object.values(rows)), arrange, values };
}
