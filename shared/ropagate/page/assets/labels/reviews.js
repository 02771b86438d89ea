// What reviews, their changes and their events are called.

import { dataNamed } from "./categories.js";
import { listing, personName } from "./text.js";

export const STATUSES = {
  pending: ["Waiting for a decision", "info"],
  approved: ["Approved", "good"],
  rejected: ["Rejected", "bad"],
  superseded: ["Replaced by a newer review", "plain"],
  withdrawn: ["Withdrawn", "plain"],
  recorded: ["Needs no decision", "plain"],
};

// Each is followed by the data that the change is about.
export const KINDS = {
  flow_added: "A new use of",
  rule_broken: "A forbidden use of",
  flow_removed: "An end to a use of",
  form_widened: "A more revealing form of",
  form_narrowed: "A less revealing form of",
  logic_changed: "A new calculation from",
  renamed: "A new name for a table or column with",
  mark_added: "A column newly marked as holding",
  mark_removed: "A column no longer marked as holding",
  claim_added: "A claim to have anonymised",
  shaping_added: "People singled out by",
  condition_changed: "A changed filter on",
  recipient_added: "A new recipient of",
  recipient_removed: "One recipient fewer of",
  storage_added: "A new stored copy of",
  blind_spot: "Code that cannot be traced reads",
  obligation_changed: "Changed terms for",
  obligation_filled: "Newly stated terms for",
  policy_loosened: "Looser rules for",
  unmarked_column: "A new column that may hold",
};

export const changeTitle = (change) => `${KINDS[change.kind] ?? "A change to"} ${dataNamed(change.categories, 3)}`;

export const askedBy = (review) => listing(review.authors.map(personName), 3) || "an unnamed author";

export const EVENTS = {
  "review.requested": "Review requested",
  "review.superseded": "Replaced by a newer review",
  "review.withdrawn": "Withdrawn: the engineers dropped the change",
  "review.commented": "Comment",
  "review.revoked": "Decision revoked",
  "review.overridden": "Emergency override",
  "review.reminder": "Reminder sent",
  "baseline.held": "A rejected change is in the live project",
  "baseline.moved": "Version taken as the reference for later changes",
  "build.accepted": "Version of the project checked",
  "build.rejected": "Upload could not be used",
  "build.unusable": "The live project's upload could not be checked",
  "build.failed": "Upload could not be checked",
  "open_items.answered": "Open item answered",
  "project.quiet": "No upload for two weeks",
};

export function eventName(type, outcome) {
  return type === "review.decided" ? (STATUSES[outcome]?.[0] ?? "Decided") : (EVENTS[type] ?? type);
}
