// Labelled fields, and forms that keep what was typed until it has been sent.

import { readDraft, writeDraft } from "../session/storage.js";
import { fill, h } from "./dom.js";
import { explain, notice } from "./states.js";

let fields = 0;

export function field(label, control, hint) {
  control.id = `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("p.hint", { id: `${control.id}-hint` }, hint);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}

/** `choices` are `[value, label]`. */
export function select(attributes, choices, chosen) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, options);
}

export const prose = (name) => h("textarea", { name, rows: 3, required: true, maxlength: 4000 });

export const checkbox = (attributes, ...label) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), h("span", label));

/** Enter in a field sends nothing: a decision takes a press of its own button. */
export function draftForm(draftName, ...children) {
  const form = h("form.stack", { onsubmit: (event) => event.preventDefault() }, children);
  const controls = [...form.elements].filter((control) => control.name);
  const slot = (control) => (control.type === "checkbox" ? "checked" : "value");
  const draft = readDraft(draftName) ?? {};
  for (const control of controls) if (control.name in draft) control[slot(control)] = draft[control.name];
  form.addEventListener("input", () => {
    writeDraft(draftName, Object.fromEntries(controls.map((control) => [control.name, control[slot(control)]])));
  });
  return form;
}

/** Points at the first control that is not filled in as it must be. Blanks count as nothing. */
export function areFilledIn(controls) {
  return [...controls].every((control) => {
    if (control.required && !control.value.trim()) control.value = "";
    return control.reportValidity();
  });
}

/** Buttons, `[spec, label, action]`, that run one action at a time and say beneath them why it failed. */
export function actions(...buttons) {
  const outcome = h("div", { role: "alert" });
  const row = h("div.buttons");
  async function run(action) {
    if (row.ariaBusy) return;
    row.ariaBusy = "true";
    fill(outcome);
    try {
      await action();
    } catch (error) {
      if (!error.remedy) console.error(error);
      fill(outcome, notice("bad", explain(error))).scrollIntoView({ block: "nearest" });
    }
    row.ariaBusy = null;
  }
  const button = ([spec, label, action]) => h(spec, { type: "button", onclick: () => run(action) }, label);
  return h("div.actions", fill(row, buttons.map(button)), outcome);
}

export function dateField(label, value, hint) {
  return field(label, h("input", { type: "date", name: "as_of", value, min: "2000-01-01", max: "2999-12-31" }), hint);
}

/** A row of fields that hands over their values when it is sent, or a choice in it changes. */
export function question(onAsk, ...children) {
  const ask = () => onAsk(Object.fromEntries(new FormData(form)));
  const onsubmit = (event) => {
    event.preventDefault();
    ask();
  };
  const onchange = ({ target }) => target.matches("select, [type=date]") && form.checkValidity() && ask();
  const form = h("form.toolbar", { role: "search", onsubmit, onchange }, children);
  return form;
}
