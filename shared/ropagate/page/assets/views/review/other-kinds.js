// The two kinds of review in which no change is approved: an activity's regular review, and a broken rule.

import { get, ofProject } from "../../api.js";
import { learnCategories } from "../../labels/categories.js";
import { h } from "../../ui/dom.js";
import { actions, areFilledIn, draftForm, field, prose } from "../../ui/forms.js";
import { failure } from "../../ui/states.js";
import { activityCard, standingCard } from "../due.js";
import { draftName } from "./drafts.js";
import { historyCard } from "./history.js";
import { laterActions } from "./revoke-override.js";

export async function regularReview(page) {
  const { review, me, reload } = page;
  async function asItStands() {
    const schedule = await get(ofProject(review.project, "due"));
    const due = schedule.activities.find((each) => each.activity === review.activities[0]);
    const approvals = schedule.standing_approvals.filter((each) => each.activity === due?.activity);
    learnCategories(Object.values(schedule.categories));
    const draft = draftName(review, "decision");
    return due && [activityCard(me, schedule, due, draft, reload), standingCard(schedule, approvals)];
  }
  const asked =
    review.status === "pending"
      ? await asItStands().catch((error) => failure(error, () => reload()))
      : [h("p.card", review.title), laterActions(page)];
  return h("div.stack", asked, historyCard(page));
}

export function closingForm({ review, me, act }) {
  if (review.status !== "pending" || me.role === "viewer") return null;
  const [draft, reason, requestId] = [draftName(review, "decision"), prose("reason"), crypto.randomUUID()];
  const body = () => ({ outcome: "rejected", reason: reason.value, version: review.version, request_id: requestId });
  const send = () => areFilledIn([reason]) && act("decisions", body(), draft, () => "You rejected this.");
  return h(
    "section.card.stack",
    { id: "decision" },
    h("h2", "Nobody can approve this"),
    h("p.quiet", "Its build fails until the engineers remove it. Rejecting it takes it out of the inbox."),
    draftForm(draft, field("Reason", reason), actions(["button.danger", "Reject", send])),
  );
}
