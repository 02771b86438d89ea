// What the next decision covers: the undecided changes that are both ticked and shown.

import { categoryName } from "../../labels/categories.js";
import { activityName, searchable } from "../../labels/text.js";
import { recipientsOf } from "../../labels/warehouse.js";
import { unmet } from "../../requirements.js";
import { readDraft, writeDraft } from "../../session/storage.js";
import { branchOf, draftName } from "./drafts.js";
import { isUndecided } from "./questions.js";

export const FILTERS = {
  all: ["All", () => true],
  pending: ["Waiting", isUndecided],
  approved: ["Approved", (view) => view.status === "approved"],
  rejected: ["Rejected", (view) => view.status === "rejected"],
  special: ["Article 9 or 10 data", (view) => view.change.is_special],
  outside: ["Leaves the organisation", (view) => view.leaves_company],
  missing: ["Obligations missing", ({ change }) => change.bindings.some((binding) => unmet(binding).length)],
  untraced: ["Blind spots", ({ change }) => change.form === "assumed" || change.kind === "blind_spot"],
};

// Long enough to be unique, and short enough for thousands to fit in one request.
export const idOf = (view) => view.change.fingerprint.slice(0, 16);

/** A revision can keep a change's fingerprint and widen its use. That is not what was ticked. */
function keyOf(view) {
  const hash = [...JSON.stringify(view.change.parts)].reduce((sum, each) => (31 * sum + each.codePointAt(0)) | 0, 0);
  return `${idOf(view)}.${hash}`;
}

function textOf({ change }) {
  const activities = change.bindings.map((binding) => activityName(binding.activity));
  const recipients = recipientsOf(change.bindings).map((each) => each.name);
  const data = change.categories.flatMap((id) => [id, `${id}s`, categoryName(id)]);
  return searchable([change.summary, change.cause?.summary, ...data, ...activities, ...recipients].join(" "));
}

/** At first sight all that can be approved is ticked. What turns up later, in this review or one that replaces it, is new and is not. */
export class Selection extends EventTarget {
  #review;
  #keys;
  #seen;
  #ticked;

  constructor(review, forbidden) {
    super();
    this.#review = review;
    this.#keys = new Map(review.changes.map((view) => [view, keyOf(view)]));
    this.undecided = review.status === "pending" ? review.changes.filter(isUndecided) : [];
    const open = new Set(this.undecided.map((view) => this.#keys.get(view)));
    const saved = readDraft(draftName(review, "selection"));
    const approvable = this.undecided.filter((view) => !forbidden.has(view)).map((view) => this.#keys.get(view));
    const stillOpen = (keys) => new Set([...keys].filter((key) => open.has(key)));
    [this.#seen, this.#ticked] = [stillOpen(saved?.seen ?? open), stillOpen(saved?.ticked ?? approvable)];
    this.narrow(saved?.filter ?? { words: "", only: "all" });
  }

  get chosen() {
    return this.undecided.filter((view) => this.isTicked(view) && this.isShown(view));
  }

  isTicked = (view) => this.#ticked.has(this.#keys.get(view));

  isNew = (view) => this.#review.status === "pending" && isUndecided(view) && !this.#seen.has(this.#keys.get(view));

  isShown = (view) => this.shown.has(view);

  narrow(filter) {
    const [words, [, passes]] = [searchable(filter.words).split(/\s+/).filter(Boolean), FILTERS[filter.only]];
    const matches = (view) => passes(view) && words.every((word) => textOf(view).includes(word));
    [this.filter, this.shown] = [filter, new Set(this.#review.changes.filter(matches))];
    this.#changed();
  }

  set(views, isTicked) {
    for (const view of views) this.#ticked[isTicked ? "add" : "delete"](this.#keys.get(view));
    this.#changed();
  }

  only(views) {
    this.#ticked.clear();
    this.set(views, true);
  }

  /** For the changes that the reviewer's own revocation reopens. */
  expect(views) {
    for (const view of views) this.#seen.add(this.#keys.get(view));
    this.set(views, true);
  }

  /** Runs the listener now, and after every change. */
  watch(listener) {
    this.addEventListener("change", listener);
    listener();
  }

  #changed() {
    const state = {
      branch: branchOf(this.#review),
      filter: this.filter,
      seen: [...this.#seen],
      ticked: [...this.#ticked],
    };
    // These have nothing undecided, and what was saved for them is wanted again.
    if (!["superseded", "withdrawn"].includes(this.#review.status))
      writeDraft(draftName(this.#review, "selection"), state);
    this.dispatchEvent(new Event("change"));
  }
}
