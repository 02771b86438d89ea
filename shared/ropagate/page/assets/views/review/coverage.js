// Tells a reviewer what their decision is about to cover.

import { counted, number } from "../../labels/text.js";
import { focusOn, h } from "../../ui/dom.js";
import { notice } from "../../ui/states.js";

/** The focus moves to the decision, as the button may be gone once the selection has changed. */
export function selectButton(selection, label, views) {
  const onclick = () => {
    selection.only(views);
    focusOn(document.getElementById("decision"));
  };
  return h("button.plain.only", { type: "button", onclick }, label);
}

export function scopeWords(selection) {
  const [chosen, all] = [selection.changes.length, selection.undecided.length];
  return h(
    "p.scope",
    h("span", h("strong", number(chosen)), ` of ${number(all)} selected`),
    chosen < all
      ? selectButton(selection, "Select all", selection.undecided)
      : selectButton(selection, "Select none", []),
  );
}

/** What a decision supplies holds for all of its changes, also for those that declare something else. */
export function missingAdvice(selection, required) {
  const declares = (view) => view.change.bindings.length && required.some((name) => !view.missing.includes(name));
  const others = selection.changes.filter(declares).length;
  if (!others) return h("p.quiet", "To approve, fill in the terms that are missing.");
  const withGaps = selection.changes.filter((view) => view.missing.length);
  const alike = withGaps.filter((view) => String(view.missing) === String(withGaps[0].missing));
  const label = `Select only the ${counted(alike.length, "change")} with the same gaps`;
  return notice(
    "warn",
    `What you fill in would also replace the terms already stated for ${counted(others, "selected change")}. `,
    selectButton(selection, label, alike),
  );
}
