// The decisions in force with the means to revoke them, and the emergency override.

import { dataNamed } from "../../labels/categories.js";
import { suppliedWords } from "../../labels/law.js";
import { activityName, day, listing, moment, number } from "../../labels/text.js";
import { reviewLink } from "../../routes.js";
import { h } from "../../ui/dom.js";
import { actions, areFilledIn, draftDisclosure, draftForm, field, prose, select } from "../../ui/forms.js";
import { facts, inPortions, statusBadge } from "../../ui/lists.js";
import { draftName } from "./drafts.js";
import { questionsAmong } from "./questions.js";
import { idOf } from "./selection.js";

const HOURS = [
  ["4", "4 hours"],
  ["24", "1 day"],
  ["72", "3 days"],
  ["168", "7 days"],
];

export function laterActions(page) {
  const { review, me } = page;
  const canOverride = me.role === "admin" && page.selection.undecided.length && review.blocking;
  return [review.decisions.map((decision) => decisionCard(page, decision)), canOverride && overrideForm(page)];
}

function decisionCard(page, decision) {
  const { review, me } = page;
  const views = review.changes.filter((view) => view.decision_id === decision.id);
  const isOwn = decision.review_id === review.id;
  const elsewhere = h("a", { href: reviewLink(decision.review_id) }, "another review");
  const scopes = decision.standing.map((each) => `${dataNamed([each.category])} in “${activityName(each.activity)}”`);
  return h(
    "section.card.stack",
    h("h2.headline", decision.is_standing ? "Standing approval" : "Decision", statusBadge(decision.outcome)),
    review.changes.length > 1 && subjectOf(page, views),
    decision.is_standing && h("p.quiet", "It was given for other changes like these, with this reason:"),
    h("blockquote", decision.reason, h("small", `${decision.reviewer}, ${moment(decision.decided_at)}`)),
    facts([
      ...suppliedWords(decision.obligations),
      decision.compatibility !== decision.reason && ["Compatibility", decision.compatibility],
      scopes.length && ["Also covers", `Later changes like this to ${listing(scopes, 5)}`],
    ]),
    decision.replaced.map((sentence) => h("p.hint", sentence)),
    decision.lapses_at && h("p.hint", `It lapses on ${day(decision.lapses_at)} for what is not merged by then.`),
    !isOwn && h("p", "Decided on ", elsewhere, ", where it can be revoked."),
    isOwn && me.role !== "viewer" && revokeForm(page, decision, views),
  );
}

function subjectOf({ questions }, decided) {
  const line = ({ question, views }) => {
    if (views.length === question.views.length) return question.summary;
    const part = `${number(views.length)} of the ${number(question.views.length)} changes of: ${question.summary}`;
    const places = views.map(({ change }) => [change.table, change.column].filter(Boolean).join("."));
    return [part, h("small", listing(places, 6))];
  };
  const list = h("ul.decided");
  return [list, inPortions(list, questionsAmong(questions, decided), (share) => h("li", line(share)), 3)];
}

function revokeForm({ review, act, selection }, decision, views) {
  const [draft, reason, requestId] = [draftName(review, `revoke.${decision.id}`), prose("reason"), crypto.randomUUID()];
  const success = (updated) => {
    selection.expect(views);
    const isItsOwn = (view) => views.some((each) => idOf(each) === idOf(view));
    const isCovered = updated.changes.some((view) => isItsOwn(view) && view.decision_id);
    return `The decision is revoked.${isCovered ? " Another one still holds for these changes, and is shown below." : ""}`;
  };
  const send = () =>
    act("revocations", { reason: reason.value, decision_id: decision.id, request_id: requestId }, draft, success);
  const form = () =>
    draftForm(
      draft,
      field("Why revoke it?", reason, "Its changes then need a new decision."),
      actions(["button.danger", "Revoke", () => areFilledIn([reason]) && send()]),
    );
  return draftDisclosure("details.aside", "Revoke this decision", form, draft);
}

function overrideForm({ review, act }) {
  const [draft, reason, requestId] = [draftName(review, "override"), prose("reason"), crypto.randomUUID()];
  const hours = select({ name: "hours" }, HOURS, "24");
  const body = () => ({ reason: reason.value, hours: Number(hours.value), request_id: requestId });
  const send = () => act("overrides", body(), draft, () => "The override is in force.");
  const form = () =>
    draftForm(
      draft,
      h("p.quiet", "Lets the engineers go ahead for a while. It approves nothing, and the review stays open."),
      field("Why can it not wait?", reason),
      field("For", hours),
      actions(["button.danger", "Override", () => areFilledIn([reason]) && send()]),
    );
  return draftDisclosure("details.aside.override", "Emergency override", form, draft);
}
