// Obligations in the words of the GDPR.

import { ADEQUATE, ARTICLE_9_CONDITIONS, EEA, LEGAL_BASES, MECHANISMS, OBLIGATIONS } from "./tables.js";
import { capitalLabel, label, period } from "./text.js";

const regions = new Intl.DisplayNames("en-GB", { type: "region" });

export const countryName = (code) => regions.of(code);

export const obligationName = (name) => capitalLabel(OBLIGATIONS, name);

export function obligationWords(name, value) {
  if (name === "legal_basis") return capitalLabel(LEGAL_BASES, value);
  if (name === "article_9_condition") return capitalLabel(ARTICLE_9_CONDITIONS, value);
  if (name === "retention_days") return period(value);
  if (name !== "transfer") return value;
  return value === "none" ? "None, it stays in the EEA" : destinationsOf(value).map(destinationWords).join("; ");
}

export const destinationsOf = (transfer) => (transfer?.country ? [transfer, ...(transfer.further ?? [])] : []);

function destinationWords({ country, mechanism }) {
  if (EEA.includes(country)) return `None, as ${countryName(country)} is in the EEA`;
  const safeguard = mechanism ?? (ADEQUATE.includes(country) && "adequacy");
  return `${countryName(country)}, ${safeguard ? `under ${label(MECHANISMS, safeguard)}` : "with no safeguard named"}`;
}

export function suppliedWords(obligations) {
  const said = Object.keys(OBLIGATIONS).filter((name) => obligations?.[name] != null);
  return said.map((name) => [obligationName(name), obligationWords(name, obligations[name])]);
}

/** What other dbt projects send out of the EEA. Their own activities state the safeguards. */
export function onwardTransfers(recipients) {
  const abroad = ({ countries = [] }) => countries.filter((code) => !EEA.includes(code));
  const words = (each) => abroad(each).map((code) => `The project ${each.through} sends it on to ${countryName(code)}`);
  return [...new Set(recipients.flatMap(words))];
}
