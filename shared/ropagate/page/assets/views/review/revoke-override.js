// The decisions in force with the means to revoke them, and the emergency override.

import { dataNamed } from "../../labels/categories.js";
import { suppliedWords } from "../../labels/law.js";
import { activityName, counted, listing, moment } from "../../labels/text.js";
import { readDraft, writeDraft } from "../../session/storage.js";
import { disclosure, h } from "../../ui/dom.js";
import { actions, areFilledIn, draftForm, field, prose, select } from "../../ui/forms.js";
import { facts, statusBadge } from "../../ui/lists.js";

const HOURS = [
  ["4", "4 hours"],
  ["24", "1 day"],
  ["72", "3 days"],
  ["168", "7 days"],
];

export function laterActions(page) {
  const { review, me } = page;
  const canOverride = me.role === "admin" && review.status === "pending" && review.blocking;
  return [review.decisions.map((decision) => decisionCard(page, decision)), canOverride && overrideForm(page)];
}

function decisionCard(page, decision) {
  const { review, me } = page;
  const count = review.changes.filter((view) => view.decision_id === decision.id).length;
  const isOwn = review.history.some((event) => event.decision_id === decision.id);
  const scopes = decision.standing.map((each) => `${dataNamed([each.category])} in “${activityName(each.activity)}”`);
  return h(
    "section.card.stack",
    h(
      "h2.headline",
      review.changes.length > 1 ? `Decision on ${counted(count, "change")}` : "Decision",
      statusBadge(decision.outcome),
    ),
    h("blockquote", decision.reason, h("small", `${decision.reviewer}, ${moment(decision.decided_at)}`)),
    facts([
      ...suppliedWords(decision.obligations),
      scopes.length && ["Also covers", `Later changes like this to ${listing(scopes, 5)}`],
    ]),
    !isOwn && h("p.hint", "This was decided on another review, and can be revoked there."),
    isOwn && me.role !== "viewer" && revokeForm(page, decision),
  );
}

function revokeForm({ review, act }, decision) {
  const [draft, reason, requestId] = [`revoke.${decision.id}`, prose("reason"), crypto.randomUUID()];
  const success = () => {
    writeDraft(`selection.${review.id}`, null);
    return "The decision is revoked.";
  };
  const send = () =>
    act("revocations", { reason: reason.value, decision_id: decision.id, request_id: requestId }, draft, success);
  const form = () =>
    draftForm(
      draft,
      field("Why revoke it?", reason, "Its changes then need a new decision."),
      actions(["button.danger", "Revoke", () => areFilledIn([reason]) && send()]),
    );
  return disclosure("details.aside", "Revoke this decision", form, { isOpen: Boolean(readDraft(draft)) });
}

function overrideForm({ review, act }) {
  const [draft, reason, requestId] = [`override.${review.id}`, prose("reason"), crypto.randomUUID()];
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
  return disclosure("details.aside.override", "Emergency override", form, { isOpen: Boolean(readDraft(draft)) });
}
