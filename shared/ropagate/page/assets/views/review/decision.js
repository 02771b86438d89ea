// The form with which a reviewer approves or rejects what is selected.

import { counted, number } from "../../labels/text.js";
import { fill, h } from "../../ui/dom.js";
import { actions, areFilledIn, checkbox, draftForm, field, prose } from "../../ui/forms.js";
import { notice } from "../../ui/states.js";
import { approvalFields } from "./approval.js";
import { draftName } from "./drafts.js";
import { amountOf, isUndecided, isWhole, questionsAmong, questionsOf } from "./questions.js";
import { idOf } from "./selection.js";

const OPEN_TO_STANDING = ["flow_added", "form_widened", "logic_changed"];

export function decisionPanel(page) {
  const { me, selection } = page;
  if (!selection.undecided.length) return null;
  const viewing = "As a viewer you can read and comment. Deciding takes a reviewer; an admin can make you one.";
  const isViewer = me.role === "viewer";
  return h(
    "section.card.stack",
    { id: "decision", "aria-labelledby": "decision-title" },
    h("h2", { id: "decision-title" }, isViewer ? "Waiting for a reviewer" : "Your decision"),
    isViewer ? h("p.quiet", viewing) : decisionForm(page),
  );
}

function decisionForm(page) {
  const { review, questions, selection } = page;
  const [draft, requestId, reason] = [draftName(review, "decision"), crypto.randomUUID(), prose("reason")];
  const [scope, obligations] = [h("p", { role: "status" }), approvalFields()];
  const obstacle = notice("info");
  const standing = checkbox(
    { name: "standing" },
    "Also approve later changes like this",
    h("small", "A standing approval: same activity, category and recipients, in a form that reveals no more."),
  );

  function send(outcome) {
    const isApproval = outcome === "approved";
    if (!areFilledIn(isApproval ? form.elements : [reason])) return null;
    const { chosen } = selection;
    const approval = { ...obligations.values(), standing: !standing.hidden && standing.control.checked };
    const body = {
      outcome,
      reason: reason.value,
      version: review.version,
      ...naming(questionsAmong(questions, chosen)),
      request_id: requestId,
    };
    const onSaved = (updated) =>
      `You ${outcome} ${review.changes.length > 1 ? amountOf(questions, chosen) : "this change"}.${restOf(updated)}${sequel(review, isApproval)}`;
    return page.act("decisions", { ...body, ...(isApproval && approval) }, draft, onSaved);
  }

  const buttons = actions(
    ["button.primary", "Approve", () => send("approved")],
    ["button.danger", "Reject", () => send("rejected")],
  );
  const form = draftForm(
    draft,
    scope,
    obstacle,
    field("Reason", reason, "The engineers can read it, and it stays in the audit log."),
    obligations.elements,
    standing,
    buttons,
  );

  function update() {
    const { chosen } = selection;
    obligations.arrange(chosen.flatMap(({ change }) => change.bindings));
    fill(obstacle, whyNotApprove(page)).hidden = !obstacle.firstChild;
    standing.hidden = !chosen.some(canStand);
    const [approve, reject] = buttons.querySelectorAll("button");
    const amount = review.changes.length > 1 && chosen.length ? ` ${amountOf(questions, chosen)}` : "";
    fill(approve, `Approve${amount}`).disabled = !obstacle.hidden || !chosen.length;
    fill(reject, `Reject${amount}`).disabled = !chosen.length;
  }
  form.addEventListener("input", update);
  selection.watch(update);
  selection.watch(() => (fill(scope, scopeWords(page)).hidden = !scope.firstChild));
  return form;
}

function whyNotApprove({ review, forbidden, selection: { chosen } }) {
  if (chosen.some((view) => forbidden.has(view)))
    return "You have selected something forbidden, which can only be rejected.";
  const isOwn = chosen.some((view) => review.own_questions.includes(view.question_id));
  return isOwn && "You have selected a change of your own, which another reviewer has to approve.";
}

const naming = (shares) => ({
  questions: shares.filter(isWhole).map(({ question }) => question.id),
  changes: shares.flatMap((share) => (isWhole(share) ? [] : share.views.map(idOf))),
});

function scopeWords({ review, questions, selection }) {
  const { chosen, undecided } = selection;
  const hidden = undecided.filter((view) => selection.isTicked(view) && !selection.isShown(view)).length;
  if (!chosen.length) return hidden ? "The search hides all that is ticked." : "Tick what you want to decide.";
  if (review.changes.length === 1) return null;
  const [some, all] = [chosen, undecided].map((views) => questionsAmong(questions, views).length);
  const share = (some < all ? `${number(some)} of ` : "") + counted(all, "waiting question");
  return [
    `It covers ${counted(chosen.length, "change")}, in ${share}.`,
    hidden && ` It leaves out ${counted(hidden, "change")} that the search hides.`,
  ];
}

const canStand = ({ change }) =>
  OPEN_TO_STANDING.includes(change.kind) && change.form !== "assumed" && change.bindings.some((each) => each.activity);

function sequel({ kind, is_live: isLive }, isApproval) {
  if (isApproval) return kind === "changes" && !isLive ? " The record shows it once the engineers merge their change." : "";
  return kind === "existing" ? " Rejecting stops nothing by itself: ask the engineers to remove this use." : "";
}

function restOf(review) {
  const left = review.changes.filter(isUndecided);
  return left.length ? ` Still to decide: ${amountOf(questionsOf(review), left)}.` : "";
}
