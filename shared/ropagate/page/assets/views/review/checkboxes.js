// The controls with which a reviewer picks what to decide.

import { focusOn, h } from "../../ui/dom.js";
import { isUndecided } from "./questions.js";

const choosable = ({ me, selection }, views) =>
  me.role === "viewer" || !selection.undecided.length ? [] : views.filter(isUndecided);

export function tick(page, views, name) {
  const [{ selection }, open] = [page, choosable(page, views)];
  if (!open.length) return null;
  const onchange = () => selection.set(open, input.checked);
  const input = h("input", { type: "checkbox", "aria-label": `Select ${name}`, onchange });
  selection.watch(() => {
    const count = open.filter(selection.isTicked).length;
    input.checked = count === open.length;
    input.indeterminate = count > 0 && count < open.length;
  });
  return input;
}

export function onlyThese(page, views, text) {
  const open = choosable(page, views);
  const onclick = () => {
    page.selection.only(open);
    focusOn(document.getElementById("decision"));
  };
  const isAll = open.length === page.selection.undecided.length;
  return open.length && !isAll && h("button.plain.only", { type: "button", onclick }, text);
}
