// The warehouse's terms, for a reader who knows no SQL.

import { capital, moment, spaced } from "./text.js";

export const FORMS = {
  assumed: {
    word: "not traced",
    phrase: "by a route that could not be traced",
    meaning: "the code could not be followed, so the data is taken to be there in full.",
  },
  raw: { word: "in the clear", phrase: "in the clear", meaning: "anyone with access reads it as it was collected." },
  derived: {
    word: "derived",
    phrase: "as a derived value",
    meaning: "it is worked out from the original, or is a part of it. That is still personal data.",
  },
  pseudonymised: {
    word: "pseudonymised",
    phrase: "in pseudonymised form",
    meaning: "it is hashed or encrypted. That is still personal data, and not anonymous.",
  },
  aggregated: {
    word: "a statistic",
    phrase: "as a statistic",
    meaning: "it is counted or summed over groups of people. A small group can still identify someone.",
  },
  shaped: {
    word: "implied",
    phrase: "implied by its rows",
    meaning: "no column shows it, but the rows were picked, grouped or ordered by it.",
  },
};

// The label, tone and meaning of a flow's review.
export const FLOW_STATUSES = {
  rejected: ["Rejected", "bad", "a reviewer refused it, and it is in the project all the same."],
  pending: ["Undecided", "warn", "it is in the project, and waits for a reviewer."],
  not_reviewed: ["Not reviewed", "plain", "it was there before reviews began, or needed none. Nobody approved it."],
  approved: ["Approved", "good", "a named reviewer approved it."],
};

const STORAGE = new Map([
  ["source", "source table"],
  ["seed", "file in the project"],
  ["snapshot", "history table"],
  ["stored_failures", "rows that failed a test"],
  ["test", "rows that failed a test"],
  ["incremental", "table that grows"],
  ["view", "view, stores nothing"],
  ["ephemeral", "step, stores nothing"],
  ["model", "table"],
  ["exposure", "report or application"],
]);

export const storageWords = (storage) => capital(STORAGE.get(storage) ?? spaced(storage));

export function recipientKind({ kind, outside }) {
  if (outside) return "outside the organisation";
  return { exposure: "report or application", grantee: "warehouse role", party: "inside the organisation" }[kind];
}

export const recipientWords = (recipient) => `${recipient.name} (${recipientKind(recipient)})`;

/** Each once, those outside the organisation last, as they are furthest away. */
export function recipientsOf(bindings) {
  const all = bindings.flatMap((binding) => binding.recipients);
  const each = new Map(all.map((recipient) => [recipientWords(recipient), recipient]));
  return [...each.values()].sort((a, b) => a.outside - b.outside);
}

export const versionWords = (build) => `the project as uploaded on ${moment(build.uploaded_at)}`;
