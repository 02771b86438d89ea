// The terms on which data is used, and where each came from.

import { OBLIGATIONS, REQUIRED, SOURCES, obligationWords } from "../labels/law.js";
import { activityName } from "../labels/text.js";
import { h } from "./dom.js";
import { facts, gap } from "./lists.js";

/** `supplied` is what a decision said, which comes before what the project declares. */
export function obligationsOf(binding, expected = [], supplied = {}) {
  const row = (name) => {
    const value = supplied[name] ?? binding.obligations[name];
    if (value == null) return [...REQUIRED, ...expected].includes(name) && [OBLIGATIONS[name], gap()];
    const source = supplied[name] == null ? binding.sources[name] : "decision";
    return [OBLIGATIONS[name], [h("span", obligationWords(name, value)), sourceOf(name, source)]];
  };
  const title = binding.activity ? `Terms of the activity “${activityName(binding.activity)}”` : "Terms";
  return h(
    "div.terms",
    h("h3", title),
    !binding.activity && h("p.hint", "No processing activity accounts for this table."),
    facts(Object.keys(OBLIGATIONS).map(row)),
  );
}

function sourceOf(name, source) {
  if (name === "legal_basis" && source === "origin") {
    return h("small.caution", "Only a proposal: it is the basis on which the data was collected");
  }
  return h("small", SOURCES[source]);
}
