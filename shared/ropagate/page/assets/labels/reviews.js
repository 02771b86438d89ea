// What reviews, their changes and their events are called.

import { dataNamed } from "./categories.js";
import { CHANGE_KINDS, EVENTS, REVIEW_STATUSES } from "./tables.js";
import { capitalLabel, listing, personName } from "./text.js";

export const statusName = (status) => capitalLabel(REVIEW_STATUSES, status);

export function changeTitle({ kind, categories }) {
  return `${capitalLabel(CHANGE_KINDS, kind)}${Object.hasOwn(CHANGE_KINDS, kind) ? "" : ":"} ${dataNamed(categories, 3)}`;
}

export const askedBy = (review) => listing(review.authors.map(personName), 3) || "an unnamed author";

/** A regular review is stored as an approval, but approves no flow. */
export const reviewStatusName = ({ kind, status }) => (kind === "due" && status === "approved" ? "Done" : statusName(status));

export function eventName(type, outcome, kind) {
  if (type === "review.decided" && kind === "due") return "Regular review done";
  return type === "review.decided" && outcome ? statusName(outcome) : capitalLabel(EVENTS, type);
}

export const hasAuthor = ({ kind }) => !["existing", "due"].includes(kind);
