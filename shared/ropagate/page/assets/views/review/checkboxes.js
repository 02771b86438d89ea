// The controls with which a reviewer picks changes to decide.

import { h } from "../../ui/dom.js";
import { selectButton } from "./coverage.js";

function choosable({ me, selection }, views) {
  return me.role === "viewer" || !selection.undecided.length ? [] : views.filter((view) => view.status === "pending");
}

export function tick(page, views, label) {
  const [{ selection }, open] = [page, choosable(page, views)];
  if (!open.length) return null;
  const onchange = () => selection.set(open, input.checked);
  const input = h("input", { type: "checkbox", "aria-label": `Select ${label}`, onchange });
  selection.watch(() => {
    const count = open.filter((view) => selection.has(view)).length;
    input.checked = count === open.length;
    input.indeterminate = count > 0 && count < open.length;
  });
  return input;
}

export function onlyThese(page, views, label) {
  const open = choosable(page, views);
  return open.length && selectButton(page.selection, label, open);
}
