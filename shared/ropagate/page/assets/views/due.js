// Progress towards "all reviewed", each activity's regular review, and the standing approvals.

import { get, ofProject, post } from "../api.js";
import { dataNamed, learnCategories } from "../labels/categories.js";
import { activityName, capital, counted, day, distinct, listing, number } from "../labels/text.js";
import { formWord } from "../labels/warehouse.js";
import { linkTo, reviewLink } from "../routes.js";
import { writeDraft } from "../session/storage.js";
import { fill, focusOn, h } from "../ui/dom.js";
import { actions, areFilledIn, checkbox, draftDisclosure, draftForm, field, prose } from "../ui/forms.js";
import { pageHead } from "../ui/frame.js";
import { badge, facts, gap, inPortions, lines, table } from "../ui/lists.js";
import { explain, news, notice } from "../ui/states.js";
import { withoutDefaultBranch } from "./map/common.js";

export async function render(context) {
  const { project, me, recount } = context;
  const head = pageHead(context, "Regular reviews", "The first review and those after it. They hold nobody up.");
  const nothing = withoutDefaultBranch(context);
  if (nothing) return h("div.page", head, nothing);
  const page = h("div.page");

  function show(schedule, outcome) {
    const onDone = (said, updated) => {
      show(updated, news(said));
      recount();
    };
    learnCategories(Object.values(schedule.categories));
    const cards = schedule.activities.map((due) =>
      activityCard(me, schedule, due, `due.${project}.${due.activity}`, onDone),
    );
    fill(page, head, outcome, progressCard(me, schedule), cards, standingCard(schedule, schedule.standing_approvals));
    focusOn(outcome);
  }

  show(await get(ofProject(project, "due")));
  return page;
}

const isComplete = (progress) => progress.reviewed + progress.linked_reviewed === progress.flows + progress.linked_tables;

export function progressWords(progress) {
  if (isComplete(progress)) return progress.flows + progress.linked_tables ? "All reviewed" : "No flows";
  const linked = `, and ${number(progress.linked_reviewed)} of ${counted(progress.linked_tables, "linked table")}`;
  return `${number(progress.reviewed)} of ${counted(progress.flows, "flow")} reviewed${progress.linked_tables ? linked : ""}`;
}

function progressCard(me, { project, progress }) {
  const [value, max] = [progress.reviewed + progress.linked_reviewed, progress.flows + progress.linked_tables];
  return h(
    "section.card.stack",
    h("h2", progressWords(progress)),
    max && h("progress", { value, max, "aria-label": "Reviewed so far" }),
    !isComplete(progress) && [
      h("p.quiet", "Flows that were there before reviews began are asked by activity, the riskiest first."),
      me.role !== "viewer" && existingButton(project, [], "button.primary", "Review existing flows"),
    ],
  );
}

function existingButton(project, activities, spec, label) {
  const hint = news();
  async function open() {
    const { review } = await post(ofProject(project, "existing-reviews"), { activities });
    if (review) location.assign(reviewLink(review.id));
    else fill(hint, notice("info", "What is left waits in another review, was rejected, or breaks a rule."));
  }
  return [actions([spec, label, open]), hint];
}

/** `onDone` gets a notice of what came of the form, and the new schedule. */
export function activityCard(me, schedule, due, draft, onDone) {
  const { project } = schedule;
  const [title, isDue] = [activityName(due.activity), due.status === "due"];
  const form = () => reviewForm(schedule, due, draft, onDone);
  const changes = due.changes && (due.changes.length ? lines(due.changes) : "Nothing");
  const isPart = schedule.activities.length > 1 && !isComplete(due.progress);
  return h(
    "section.card.stack",
    { "aria-label": title },
    h("div.headline", h("h2", title), isDue && badge("Due", "warn")),
    facts([
      ["Next review", due.due_at && (isDue ? gap(`Due since ${day(due.due_at)}`) : day(due.due_at))],
      ["Last reviewed", due.reviewed_at ? `${day(due.reviewed_at)}, by ${due.reviewer}` : "Never as a whole"],
      ["Changed since", changes],
      ["Flows", [progressWords(due.progress), " · ", h("a", { href: linkTo("record", { project }) }, "See the record")]],
    ]),
    me.role !== "viewer" && [
      isPart && existingButton(project, [due.activity], "button", "Review its existing flows"),
      isDue ? h("div.answer", h("div.disclosed", form())) : draftDisclosure("details.answer", "Review it early", form, draft),
    ],
  );
}

function reviewForm({ project, versions, standing_approvals: approvals }, due, draft, onDone) {
  const { activity } = due;
  const dueIn = (schedule) => schedule.activities.find((each) => each.activity === activity);
  const [reason, requestId] = [prose("reason"), crypto.randomUUID()];
  const own = approvals.filter((each) => each.activity === activity);
  const ids = distinct(own.map((each) => each.decision));
  const ticks = ids.map((id) => {
    const scopes = own.filter((each) => each.decision === id);
    const words = `Renew the standing approval for ${dataNamed(scopes.map((each) => each.category))}`;
    const end = `${scopes[0].has_ended ? "It ended" : "Otherwise it ends"} on ${day(scopes[0].ends_at)}.`;
    return checkbox({ name: `renew.${id}` }, words, h("small", end));
  });
  async function send() {
    if (!areFilledIn([reason])) return;
    const renews = ids.filter((_, at) => ticks[at].control.checked);
    const body = { activity, reason: reason.value, renews, version: versions[activity], request_id: requestId };
    let updated;
    try {
      updated = await post(ofProject(project, "activity-reviews"), body);
    } catch (error) {
      if (error.status !== 409) throw error;
      const words = `${explain(error)} The page still has what you typed.`;
      return onDone(notice("warn", words), await get(ofProject(project, "due")));
    }
    const words = `You reviewed “${activityName(activity)}”. It is next due on ${day(dueIn(updated).due_at)}.`;
    writeDraft(draft, null);
    await onDone(notice("good", words), updated);
  }
  return draftForm(
    draft,
    field("What you checked", reason, "It stays in the audit log. It approves no flow."),
    ticks,
    actions(["button.primary", "Mark as reviewed", send]),
  );
}

export function standingCard({ standing_reviews: reviews }, approvals) {
  const recipient = (coded) => coded.replace(/^\w+:/, "").replace(/:outside$/, " (outside the organisation)");
  const cells = (each) => [
    [
      `${capital(dataNamed([each.category]))} in “${activityName(each.activity)}”`,
      h("small", `${capital(formWord(each.form))}, or less revealing`),
      h("small", `Recipients: ${listing(each.recipients.map(recipient)) || "none"}`),
    ],
    [h("a", { href: reviewLink(reviews[each.decision]) }, `${each.reviewer}, ${day(each.decided_at)}`), h("small", each.reason)],
    each.passed.length ? passedList(each.passed) : "Nothing yet",
    each.has_ended ? gap(`Ended on ${day(each.ends_at)}`) : day(each.ends_at),
  ];
  return h(
    "section.card.stack",
    h("h2", "Standing approvals"),
    approvals.length
      ? table("Standing approvals", ["Covers", "Given by", "Has passed", "Ends"], approvals, cells)
      : h("p.quiet", "There are none."),
  );
}

function passedList(sentences) {
  const list = h("ul.decided");
  return [list, inPortions(list, sentences, (each) => h("li", each), 5)];
}
