// The obligations on which data is used, and where each came from.

import { obligationName, obligationWords, onwardTransfers } from "../labels/law.js";
import { OBLIGATIONS, STATED_BY } from "../labels/tables.js";
import { activityName, label, period } from "../labels/text.js";
import { advisable, lacks, transferFault, unmet } from "../requirements.js";
import { h } from "./dom.js";
import { facts, gap } from "./lists.js";

/** `supplied` is what a decision said, which comes before what the project declares. */
export function obligationsOf(declared, supplied = {}) {
  const binding = decided(declared, supplied);
  const { activity, obligations, collected_for: purposes } = binding;
  const open = [...unmet(binding), ...advisable(binding)];
  const row = (name) => {
    if (obligations[name] == null) return open.includes(name) && [obligationName(name), gap()];
    const fault = open.includes(name) && h("small.gap", faultOf(name, binding));
    return [
      obligationName(name),
      [h("span", obligationWords(name, obligations[name])), sourceOf(name, binding), fault],
    ];
  };
  return h(
    "div.stated",
    h("h3", activity ? `Obligations of the activity “${activityName(activity)}”` : "Obligations"),
    !activity && h("p.hint", "No activity accounts for this table."),
    binding.as_processor && h("p.hint", "It is carried out for another controller, who answers for its purpose."),
    facts([
      ...Object.keys(OBLIGATIONS).map(row),
      ["Further transfer", onwardTransfers(binding.recipients).join("; ")],
      ["Collected for", purposes.join("; ")],
    ]),
  );
}

function decided(binding, supplied) {
  const [obligations, sources] = [{ ...binding.obligations }, { ...binding.sources }];
  for (const name of Object.keys(supplied).filter((each) => !lacks(supplied, each))) {
    [obligations[name], sources[name]] = [supplied[name], "decision"];
  }
  return { ...binding, obligations, sources };
}

function faultOf(name, { obligations, limits }) {
  if (name === "transfer") return transferFault(obligations.transfer, limits.adequacy);
  return `The policy allows at most ${period(limits.max_retention_days)}.`;
}

function sourceOf(name, { sources, is_approved: isApproved }) {
  if (name === "legal_basis" && sources[name] === "origin" && !isApproved) {
    return h("small.caution", "Only a proposal: it is the basis on which the data was collected");
  }
  return sources[name] && h("small", `from ${label(STATED_BY, sources[name])}`);
}
