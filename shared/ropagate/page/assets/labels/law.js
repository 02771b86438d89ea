// Obligations in the words of the GDPR.

import { articleOf } from "./categories.js";
import { EEA } from "./countries.js";
import { capital, counted, spaced } from "./text.js";

export const OBLIGATIONS = {
  purpose: "Purpose",
  legal_basis: "Legal basis",
  balancing_test: "Balancing test",
  article_9_condition: "Article 9 condition",
  authorising_law: "Authorising law",
  retention_days: "Kept for",
  retention_criterion: "Kept until",
  longer_retention_reason: "Why longer than at its origin",
  transfer: "Transfer abroad",
};

export const REQUIRED = ["purpose", "legal_basis", "retention_days", "transfer"];

export const LEGAL_BASES = {
  consent: "Consent, Art. 6(1)(a)",
  contract: "Contract, Art. 6(1)(b)",
  legal_obligation: "Legal obligation, Art. 6(1)(c)",
  vital_interests: "Vital interests, Art. 6(1)(d)",
  public_task: "Public task, Art. 6(1)(e)",
  legitimate_interests: "Legitimate interests, Art. 6(1)(f)",
};

export const ARTICLE_9_CONDITIONS = {
  explicit_consent: "Explicit consent, Art. 9(2)(a)",
  employment_law: "Employment or social security law, Art. 9(2)(b)",
  vital_interests: "Vital interests, Art. 9(2)(c)",
  non_profit: "Not-for-profit body, Art. 9(2)(d)",
  made_public: "Made public by the person, Art. 9(2)(e)",
  legal_claims: "Legal claims, Art. 9(2)(f)",
  substantial_public_interest: "Substantial public interest, Art. 9(2)(g)",
  health_care: "Health or social care, Art. 9(2)(h)",
  public_health: "Public health, Art. 9(2)(i)",
  research: "Archiving, research or statistics, Art. 9(2)(j)",
};

export const MECHANISMS = {
  adequacy: "an adequacy decision",
  data_privacy_framework: "the EU-US Data Privacy Framework",
  standard_contractual_clauses: "standard contractual clauses",
  binding_corporate_rules: "binding corporate rules",
  code_of_conduct: "a code of conduct",
  certification: "a certification",
  article_49: "an Article 49 derogation",
};

export const SOURCES = {
  decision: "from a reviewer",
  column: "from the column",
  activity: "from the activity",
  origin: "from the data's origin",
  category: "default for this kind of data",
};

const regions = new Intl.DisplayNames("en-GB", { type: "region" });

export const countryName = (code) => regions.of(code);

/** What the law asks for beyond the required four. An approval can do without these, but leaves an open item. */
export function alsoExpected(categories, obligations) {
  const articles = categories.map(articleOf);
  return [
    articles.includes(9) && "article_9_condition",
    articles.includes(10) && "authorising_law",
    obligations.legal_basis === "legitimate_interests" && "balancing_test",
  ].filter(Boolean);
}

export function obligationWords(name, value) {
  if (name === "legal_basis") return LEGAL_BASES[value] ?? capital(spaced(value));
  if (name === "article_9_condition") return ARTICLE_9_CONDITIONS[value] ?? capital(spaced(value));
  if (name === "retention_days")
    return value && value % 365 === 0 ? counted(value / 365, "year") : counted(value, "day");
  return name === "transfer" ? transferWords(value) : value;
}

function transferWords(transfer) {
  if (transfer === "none") return "None, it stays in the EEA";
  const { country, mechanism } = transfer;
  if (EEA.includes(country)) return `None, as ${countryName(country)} is in the EEA`;
  const safeguard = mechanism ? `under ${MECHANISMS[mechanism] ?? spaced(mechanism)}` : "with no safeguard named";
  return `${countryName(country)}, ${safeguard}`;
}

export function suppliedWords(obligations) {
  const said = Object.keys(OBLIGATIONS).filter((name) => obligations?.[name] != null);
  return said.map((name) => [OBLIGATIONS[name], obligationWords(name, obligations[name])]);
}
