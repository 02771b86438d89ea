// The questions of a build that break a rule of the policy. They belong to no review, as nobody can approve them.

import { h } from "./dom.js";
import { lines, statusBadge } from "./lists.js";

/** `lead` says which build it is. */
export function forbiddenCard(build, ...lead) {
  const questions = build?.questions.filter((question) => question.status === "forbidden") ?? [];
  return (
    questions.length &&
    h(
      "section.card.stack.forbidden",
      h("div.headline", h("h2", "A rule of the policy is broken"), statusBadge("forbidden")),
      lines(questions.map((question) => question.summary)),
      h("p.quiet", lead, " Nobody can approve it, and no override lifts it: the engineers have to remove it."),
    )
  );
}
