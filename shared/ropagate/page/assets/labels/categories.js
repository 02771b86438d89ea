// What each category of personal data is called.

import { CATEGORIES } from "./tables.js";
import { listing, spaced } from "./text.js";

const byId = (categories) => new Map(categories.map((each) => [each.id, each]));

let known = byId(CATEGORIES);

/** A project may add categories, or rename them. Replies that list them teach the page those of that project. */
export function learnCategories(categories) {
  known = byId([...CATEGORIES, ...categories]);
}

export const categoryName = (id) => known.get(id)?.label ?? `${spaced(id).replace(/ data$/, "")} data`;

export const articleOf = (id) => known.get(id)?.article;

export const gravestFirst = (ids) => ids.toSorted((a, b) => !articleOf(a) - !articleOf(b));

export function dataNamed(ids, most = 4) {
  const names = gravestFirst([...new Set(ids)]).map(categoryName);
  if (names.length > most) names.splice(most - 1, Infinity, `${names.length - most + 1} other categories`);
  return listing(names) || "personal data";
}
