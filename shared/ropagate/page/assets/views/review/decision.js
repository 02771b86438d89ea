// The form with which a reviewer approves or rejects the selected changes.

import { OBLIGATIONS } from "../../labels/tables.js";
import { counted, distinct, number } from "../../labels/text.js";
import { advisable, unmet } from "../../requirements.js";
import { fill, h } from "../../ui/dom.js";
import { actions, areFilledIn, checkbox, draftForm, field, prose } from "../../ui/forms.js";
import { obligationFields } from "../../ui/obligation-fields.js";
import { notice } from "../../ui/states.js";
import { missingAdvice, scopeWords } from "./coverage.js";
import { idOf } from "./selection.js";

const OPEN_TO_STANDING = ["flow_added", "form_widened", "logic_changed"];

export const decisionDraft = (reviewId) => `decision.${reviewId}`;

export function decisionPanel(page) {
  const { review, me } = page;
  if (review.status !== "pending") return null;
  const viewing = h(
    "p.quiet",
    "As a viewer you can read and comment. Deciding takes a reviewer; an admin can make you one.",
  );
  const isViewer = me.role === "viewer";
  return h(
    "section.card.stack",
    { id: "decision", "aria-labelledby": "decision-title" },
    h("h2", { id: "decision-title" }, isViewer ? "Waiting for a reviewer" : "Your decision"),
    isViewer ? viewing : decisionForm(page),
  );
}

function decisionForm(page) {
  const { review, me, selection } = page;
  const isAuthor = review.authors.some((author) => addressOf(author) === me.name.toLowerCase());
  const [terms, reason] = [obligationFields(), prose("reason")];
  const [scope, advice] = [h("div", { role: "status" }), h("div.stack")];
  const ownTerms = checkbox({ name: "own_terms" }, "Approve on other terms");
  const standing = checkbox(
    { name: "standing" },
    "Also approve later changes like this",
    h("small", "A standing approval: same activity, kind of data and recipients, in a form that reveals no more."),
  );
  const requestId = crypto.randomUUID();

  function send(outcome) {
    const isApproval = outcome === "approved";
    if (!areFilledIn(isApproval ? form.elements : [reason])) return null;
    const changes = selection.changes.map(idOf);
    const approval = { obligations: terms.values(), standing: !standing.hidden && standing.control.checked };
    const body = { outcome, reason: reason.value, version: review.version, changes, request_id: requestId };
    const success = (updated) => outcomeWords(outcome, changes.length, updated);
    return page.act("decisions", { ...body, ...(isApproval && approval) }, decisionDraft(review.id), success);
  }

  const buttons = actions(
    ["button.primary", "Approve", () => send("approved")],
    ["button.danger", "Reject", () => send("rejected")],
  );
  const form = draftForm(
    decisionDraft(review.id),
    review.changes.length > 1 && scope,
    isAuthor && notice("info", "This is your own change, so another reviewer has to approve it."),
    advice,
    terms.element,
    field("Reason", reason, "The engineers can read it, and it stays in the audit log."),
    ownTerms,
    standing,
    buttons,
  );

  function update() {
    const chosen = selection.changes;
    const required = distinct(chosen.flatMap(({ change }) => change.bindings.flatMap(unmet)));
    const shown = ownTerms.control.checked ? Object.keys(OBLIGATIONS) : [...required, ...chosen.flatMap(lacking)];
    terms.arrange({ shown, required });
    fill(scope, scopeWords(selection));
    fill(advice, required.length && missingAdvice(selection, required));
    standing.hidden = !chosen.some(canStand);
    const [approve, reject] = buttons.querySelectorAll("button");
    const count = review.changes.length > 1 && chosen.length ? ` ${number(chosen.length)}` : "";
    fill(approve, `Approve${count}`).disabled = isAuthor || !chosen.length;
    fill(reject, `Reject${count}`).disabled = !chosen.length;
  }
  form.addEventListener("input", update);
  selection.watch(update);
  return form;
}

const addressOf = (author) => (author.match(/<([^<>]+)>/)?.[1] ?? author).toLowerCase();

const lacking = ({ change }) => change.bindings.flatMap(advisable);

const canStand = ({ change }) =>
  OPEN_TO_STANDING.includes(change.kind) && change.form !== "assumed" && change.bindings.some((each) => each.activity);

function outcomeWords(outcome, count, review) {
  const done = `You ${outcome} ${review.changes.length > 1 ? counted(count, "change") : "this change"}.`;
  return review.pending_count ? `${done} Still to decide: ${number(review.pending_count)}.` : done;
}
