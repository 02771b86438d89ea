// The changes that the next decision is about.

import { readDraft, writeDraft } from "../../session/storage.js";

// Long enough to be unique, and short enough for thousands to fit in one request.
export const idOf = (view) => view.change.fingerprint.slice(0, 16);

/** It starts as all that are undecided. Once narrowed it never widens by itself, not even across a sign-in. */
export class ChangeSelection extends EventTarget {
  #ids;
  #draft;

  constructor(review) {
    super();
    this.#draft = `selection.${review.id}`;
    this.undecided = review.status === "pending" ? review.changes.filter((each) => each.status === "pending") : [];
    this.#ids = new Set(readDraft(this.#draft) ?? this.undecided.map(idOf));
  }

  get changes() {
    return this.undecided.filter((each) => this.has(each));
  }

  has(view) {
    return this.#ids.has(idOf(view));
  }

  set(views, isSelected) {
    for (const view of views) this.#ids[isSelected ? "add" : "delete"](idOf(view));
    writeDraft(this.#draft, [...this.#ids]);
    this.dispatchEvent(new Event("change"));
  }

  only(views) {
    this.#ids.clear();
    this.set(views, true);
  }

  /** Runs the listener now, and after every change. */
  watch(listener) {
    this.addEventListener("change", listener);
    listener();
  }
}
