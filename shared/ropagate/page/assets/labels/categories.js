// What each category of personal data is called.

import { listing, spaced } from "./text.js";

export const BUILT_IN = {
  name: { label: "names" },
  email: { label: "e-mail addresses" },
  phone: { label: "phone numbers" },
  address: { label: "postal addresses" },
  national_id: { label: "official identity numbers" },
  person_id: { label: "person identifiers" },
  online_id: { label: "online identifiers" },
  device_id: { label: "device identifiers" },
  ip_address: { label: "IP addresses" },
  bank_account: { label: "bank account numbers" },
  payment_card: { label: "payment card numbers" },
  vehicle: { label: "vehicle identifiers" },
  birth_date: { label: "birth dates" },
  location: { label: "location data" },
  financial: { label: "financial data" },
  demographic: { label: "demographic data" },
  employment: { label: "employment and education data" },
  image: { label: "pictures and recordings" },
  credentials: { label: "credentials" },
  behaviour: { label: "behavioural data" },
  free_text: { label: "free text" },
  consent: { label: "consent records" },
  unspecified: { label: "unspecified personal data" },
  ethnicity: { label: "data on racial or ethnic origin", article: 9 },
  political_opinion: { label: "political opinions", article: 9 },
  religion: { label: "religious or philosophical beliefs", article: 9 },
  trade_union: { label: "trade union membership", article: 9 },
  genetic: { label: "genetic data", article: 9 },
  biometric: { label: "biometric data", article: 9 },
  health: { label: "health data", article: 9 },
  sex_life: { label: "data on sex life or orientation", article: 9 },
  special_category: { label: "unspecified special category data", article: 9 },
  criminal: { label: "data on offences and convictions", article: 10 },
};

let known = new Map(Object.entries(BUILT_IN));

/** A project may add categories, or rename them. Replies that list them teach the page those of that project. */
export function learnCategories(categories) {
  known = new Map([...Object.entries(BUILT_IN), ...categories.map((each) => [each.id, each])]);
}

export const categoryName = (id) => known.get(id)?.label ?? `${spaced(id).replace(/ data$/, "")} data`;

export const articleOf = (id) => known.get(id)?.article;

export const gravestFirst = (ids) => ids.toSorted((a, b) => !articleOf(a) - !articleOf(b));

export function dataNamed(ids, most = 4) {
  const names = gravestFirst([...new Set(ids)]).map(categoryName);
  if (names.length > most) names.splice(most - 1, Infinity, `${names.length - most + 1} other kinds of data`);
  return listing(names) || "personal data";
}
