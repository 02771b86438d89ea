// The warehouse's terms, for a reader who knows no SQL.

import { FLOW_STATUSES, FORMS, RECIPIENT_KINDS, TABLE_KINDS } from "./tables.js";
import { capitalLabel, label, moment } from "./text.js";

export const formWord = (form) => label(FORMS, form);

export const flowStatusName = (status) => capitalLabel(FLOW_STATUSES, status);

export const storageWords = (storage) => capitalLabel(TABLE_KINDS, storage);

export function recipientKind({ name, kind, outside, through }) {
  if (outside || !through) return label(RECIPIENT_KINDS, outside ? "outside" : kind);
  return name === `the project ${through}` ? "another dbt project" : `through the project ${through}`;
}

export const recipientWords = (recipient) => `${recipient.name} (${recipientKind(recipient)})`;

/** Each once, those outside the organisation last, as they are furthest away. */
export function recipientsOf(bindings) {
  const all = bindings.flatMap((binding) => binding.recipients);
  const each = new Map(all.map((recipient) => [recipientWords(recipient), recipient]));
  return [...each.values()].sort((a, b) => a.outside - b.outside);
}

/** A build's place in history is its commit's time, which may be long before its upload. */
export function versionWords({ commit, uploaded_at: uploaded }) {
  const isEarlier = commit.commit_time && new Date(commit.commit_time) < new Date(uploaded);
  return `the project as ${isEarlier ? `committed on ${moment(commit.commit_time)}, and ` : ""}uploaded on ${moment(uploaded)}`;
}
