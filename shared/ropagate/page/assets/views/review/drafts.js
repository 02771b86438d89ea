// What a reviewer has typed and ticked follows them to a newer review, and stays in sight when its form goes.

import { get, segment } from "../../api.js";
import { draftNames, readDraft, writeDraft } from "../../session/storage.js";
import { focusOn, h } from "../../ui/dom.js";
import { notice } from "../../ui/states.js";

export const draftName = (review, part) => `review.${review.id}.${part}`;

export const branchOf = ({ project, build }) => [project, build.scope, build.commit.branch].join(" ");

export const reviewPath = (id) => `/api/reviews/${segment(id)}`;

/** By whichever link the newer review was reached. */
export async function inheritDrafts(review) {
  if (readDraft(draftName(review, "selection"))) return;
  const isAlike = (name) => name.endsWith(".selection") && readDraft(name).branch === branchOf(review);
  for (const id of draftNames("review.")
    .filter(isAlike)
    .map((name) => name.split(".")[1])) {
    if (!(await leadsTo(id, review.id))) continue;
    for (const name of draftNames(draftName({ id }, ""))) {
      writeDraft(name.replace(id, review.id), readDraft(name));
      writeDraft(name, null);
    }
    return;
  }
}

async function leadsTo(id, wanted) {
  const passed = new Set();
  while (id && id !== wanted && !passed.has(id)) {
    passed.add(id);
    id = (await get(reviewPath(id)).catch(() => null))?.superseded_by;
  }
  return id === wanted;
}

/** The texts whose forms are no longer within `element`. */
export function unsentTexts({ review, me }, element) {
  const inForms = [...element.querySelectorAll("form")].map((form) => form.dataset.draft);
  const isSent = (text) => review.history.some((event) => event.actor === me.name && event.reason === text);
  const unsent = (name) => {
    const text = readDraft(name).reason?.trim();
    if (!text || inForms.includes(name) || isSent(text)) return null;
    const onclick = () => {
      writeDraft(name, null);
      kept.remove();
      focusOn(document.querySelector("h1"));
    };
    const where = review.superseded_by ? "It goes with you to the newer review." : "Its form no longer applies.";
    const kept = notice(
      "info",
      `You wrote this, and it is not saved. ${where} `,
      h("button.plain", { onclick }, "Discard it"),
      h("blockquote", text),
    );
    return kept;
  };
  return draftNames(draftName(review, "")).map(unsent);
}
