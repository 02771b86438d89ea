// Fields for the obligations that a reviewer supplies.

import { countryName, obligationName } from "../labels/law.js";
import { ARTICLE_9_CONDITIONS, COUNTRIES, LEGAL_BASES, LONGEST_DAYS, MECHANISMS } from "../labels/tables.js";
import { capital, period } from "../labels/text.js";
import { partsOf, transferFault } from "../requirements.js";
import { h } from "./dom.js";
import { field, limited, select, setFault } from "./forms.js";

const HINTS = {
  balancing_test: "Where the assessment is kept. Without it, an open item remains.",
  retention_criterion: "In place of a period, or within it: “3 years after the account closes”.",
  authorising_law: "The law that allows the use of data on offences.",
};

// In twelfths of a day, so that months add up exactly.
const UNITS = { days: 12, months: 365, years: 12 * 365 };

const choice = (name, choices) =>
  select({ name }, [["", "Choose…"], ...choices.map(([value, text]) => [value, capital(text)])]);

const line = (name) => limited(h("input", { name }), 1000);

const countries = () => COUNTRIES.map((code) => [code, countryName(code)]).sort((a, b) => a[1].localeCompare(b[1]));

/**
 * `arrange` says which to show; `values` gives those that are shown and filled in, as the API takes them.
 * A field that is out of sight keeps its text, but is not sent.
 */
export function obligationFields() {
  const controls = {
    purpose: line("purpose"),
    legal_basis: choice("legal_basis", Object.entries(LEGAL_BASES)),
    balancing_test: line("balancing_test"),
    article_9_condition: choice("article_9_condition", Object.entries(ARTICLE_9_CONDITIONS)),
    authorising_law: line("authorising_law"),
    retention_days: h("input", { name: "retention", type: "number", min: 1, step: 1 }),
    retention_criterion: line("retention_criterion"),
    longer_retention_reason: line("longer_retention_reason"),
    transfer: choice("transfer", [
      ["none", "No, it stays in the EEA"],
      ["abroad", "Yes, it leaves the EEA"],
    ]),
  };
  const unit = select(
    { name: "unit" },
    Object.keys(UNITS).map((each) => [each, each]),
  );
  const country = choice("country", countries());
  const mechanism = choice("mechanism", Object.entries(MECHANISMS));
  const abroad = h("div.stack", field("Country", country), field("Safeguard", mechanism));
  const special = {
    retention_days: h(
      "div.pair",
      field(obligationName("retention_days"), controls.retention_days),
      field("Unit", unit),
    ),
    transfer: h("div.stack", field("Does it leave the EEA?", controls.transfer), abroad),
  };
  const row = (name) => special[name] ?? field(obligationName(name), controls[name], HINTS[name]);
  const rows = Object.fromEntries(Object.keys(controls).map((name) => [name, row(name)]));

  function arrange({ shown, required = [], mostDays = LONGEST_DAYS, adequacy }) {
    const isWeighed = shown.includes("legal_basis") && controls.legal_basis.value === "legitimate_interests";
    const wanted = [...shown.flatMap(partsOf), isWeighed && "balancing_test"];
    for (const [name, control] of Object.entries(controls)) {
      rows[name].hidden = control.disabled = !wanted.includes(name);
      control.required = required.includes(name);
    }
    if (controls.retention_criterion.value.trim()) controls.retention_days.required = false;
    country.required = mechanism.required = shown.includes("transfer") && controls.transfer.value === "abroad";
    abroad.hidden = !country.required;
    const { retention_days: days, transfer } = values();
    setFault(controls.retention_days, days > mostDays && `At most ${period(mostDays)}.`);
    // Without the policy's own list, `doubts` can only warn.
    setFault(mechanism, adequacy !== undefined && mechanism.value && transferFault(transfer, adequacy));
  }

  function values() {
    const filled = Object.entries(controls).filter(([, control]) => !control.disabled && control.value.trim());
    const said = Object.fromEntries(filled.map(([name, control]) => [name, control.value.trim()]));
    if (said.retention_days) said.retention_days = Math.floor((said.retention_days * UNITS[unit.value]) / 12);
    if (said.transfer === "abroad")
      said.transfer = country.value && { country: country.value, mechanism: mechanism.value };
    return said;
  }

  function doubts() {
    const fault = mechanism.value && transferFault(values().transfer);
    return fault ? [`${fault} Unless your policy adds it to the list, the gap remains.`] : [];
  }

  return { element: h("div.stack.obligations", Object.values(rows)), arrange, values, doubts };
}
