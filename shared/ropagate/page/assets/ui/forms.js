// Labelled fields, and forms that keep what was typed until it has been sent.

import { counted, number } from "../labels/text.js";
import { readDraft, writeDraft } from "../session/storage.js";
import { disclosure, fill, h } from "./dom.js";
import { explain, notice } from "./states.js";

let fields = 0;

export function field(caption, control, hint) {
  const id = (control.id = `field-${++fields}`);
  control.setAttribute("aria-describedby", `${id}-help`);
  const help = h("div.help", { id: `${id}-help` }, h("p.hint.gap", { role: "status" }), hint && h("p.hint", hint));
  return h("div.field", h("label", { for: id }, caption), control, help);
}

/** Says beneath a field what is wrong with its value, and keeps its form from being sent. */
export function setFault(control, message) {
  control.setCustomValidity(message || "");
  fill(control.parentElement.querySelector(".help > .gap"), message);
}

/** `choices` are `[value, label]`. */
export function select(attributes, choices, chosen) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, options);
}

/** `maxlength` would cut a pasted text in silence. */
export function limited(control, most) {
  control.addEventListener("input", () => {
    const over = [...control.value.trim()].length - most;
    setFault(control, over > 0 && `This is ${counted(over, "character")} over the limit of ${number(most)}.`);
  });
  return control;
}

export const prose = (name) => limited(h("textarea", { name, rows: 3, required: true }), 4000);

export const checkbox = (attributes, ...caption) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), h("span", caption));

/** Enter in a field sends nothing: a decision takes a press of its own button. */
export function draftForm(draftName, ...children) {
  const form = h("form.stack", { "data-draft": draftName, onsubmit: (event) => event.preventDefault() }, children);
  const controls = [...form.elements].filter((control) => control.name);
  const slot = (control) => (control.type === "checkbox" ? "checked" : "value");
  const draft = readDraft(draftName) ?? {};
  for (const control of controls.filter(({ name }) => name in draft)) {
    control[slot(control)] = draft[control.name];
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.addEventListener("input", () => {
    writeDraft(draftName, Object.fromEntries(controls.map((control) => [control.name, control[slot(control)]])));
  });
  return form;
}

/** For a form that is seldom needed. What was typed in it is never folded away when it is made anew. */
export const draftDisclosure = (spec, summary, makeForm, draftName) =>
  disclosure(spec, summary, makeForm, readDraft(draftName) ? { isOpen: true } : { key: draftName });

/** Warnings that have to be confirmed before their form is sent, and again whenever they change. */
export function cautions() {
  const element = h("div.cautions", { role: "status" });
  let shown = "";
  function show(sentences) {
    if (String(sentences) === shown) return;
    shown = String(sentences);
    const confirmation = checkbox({ required: true }, "I have read this, and mean it");
    fill(
      element,
      sentences.length &&
        notice(
          "warn",
          sentences.map((each) => h("p", each)),
          confirmation,
        ),
    );
  }
  return { element, show };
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
  const outcome = h("div.outcome", { role: "alert" });
  const row = h("div.buttons");
  async function run(action) {
    if (row.ariaBusy) return;
    row.ariaBusy = "true";
    // What came of an earlier act must not pass for news of this one.
    for (const earlier of document.querySelectorAll(".outcome")) fill(earlier);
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

export function dateField(caption, value) {
  return field(caption, h("input", { type: "date", name: "as_of", value, min: "2000-01-01", max: "2999-12-31" }));
}

/** A row of fields that hands over their values when it is sent, or a choice in it changes. */
export function lookupForm(onAsk, ...children) {
  const ask = () => onAsk(Object.fromEntries(new FormData(form)));
  const onsubmit = (event) => {
    event.preventDefault();
    ask();
  };
  const onchange = ({ target }) => target.matches("select, [type=date]") && form.checkValidity() && ask();
  const form = h("form.toolbar", { role: "search", onsubmit, onchange }, children);
  return form;
}
