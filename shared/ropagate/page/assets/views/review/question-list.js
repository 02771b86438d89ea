// A review's questions. The changes of each are its evidence, one step away.

import { statusName } from "../../labels/reviews.js";
import { counted, distinct, moment, number } from "../../labels/text.js";
import { disclosure, fill, h } from "../../ui/dom.js";
import { field, select } from "../../ui/forms.js";
import { badge, inPortions, riskBadges, statusBadge } from "../../ui/lists.js";
import { empty, notice } from "../../ui/states.js";
import { changeAccount, changeLine, changeStory, obligationsAmong } from "./change.js";
import { onlyThese, tick } from "./checkboxes.js";
import { isUndecided, questionTitle, questionsAmong, statusOf } from "./questions.js";
import { FILTERS, idOf } from "./selection.js";
import { countedStatuses } from "./status.js";

const MOST_IN_FULL = 2;
const MOST_UNSEARCHED = 5;

export function questionList(page) {
  const { review, selection } = page;
  const results = h("div.stack");
  const list = () => fill(results, cards(page));
  const { words, only } = selection.filter;
  const isMixed = distinct(review.changes.map(statusOf)).length > 1;
  if (review.changes.length <= MOST_UNSEARCHED && !isMixed && !words && only === "all") return list();
  const oninput = ({ target }) => {
    selection.narrow({ ...selection.filter, [target.name]: target.value });
    list();
  };
  const choices = Object.entries(FILTERS).map(([value, [text]]) => [value, text]);
  const toolbar = h(
    "div.toolbar",
    { role: "search", oninput },
    field("Search the questions and their changes", h("input", { type: "search", name: "words", value: words })),
    field("Show", select({ name: "only" }, choices, only)),
  );
  return [toolbar, list()];
}

function cards(page) {
  const { questions, selection } = page;
  const shares = questionsAmong(questions, selection.shown);
  if (!shares.length) return empty("Nothing matches", "Try fewer words, or show all.");
  const count =
    (shares.length < questions.length ? `${number(shares.length)} of ` : "") + counted(questions.length, "question");
  return [
    questions.length > 1 &&
      h(
        "div.question-head.tick-all",
        tick(page, [...selection.shown], "all that are shown"),
        h("span", { role: "status" }, count),
      ),
    shares.map(({ question, views }) => card(page, question, views)),
  ];
}

/** `views` are those of its changes that the search has left. */
function card(page, question, views) {
  const { review, questions, selection } = page;
  const isPart = views.length < question.views.length;
  const isAlone = review.changes.length === 1 && !selection.undecided.some((view) => !selection.isTicked(view));
  const title = questions.length > 1 ? questionTitle(question) : "The question";
  const head = h("div.headline", h("h2", title), badgesOf(page, views));
  return h(
    "section.card.stack.question",
    isAlone ? h("h2.unseen", title) : h("div.question-head", tick(page, views, question.summary), head),
    h("p.story", question.summary),
    isPart &&
      notice(
        "info",
        `Showing ${number(views.length)} of its ${counted(question.views.length, "change")}. A decision covers only what is shown.`,
      ),
    answers(review, views),
    evidenceOf(page, question, views, isPart),
    questions.length > 1 && onlyThese(page, views, "Decide only this question"),
  );
}

function answers(review, views) {
  const given = review.decisions.filter(({ id }) => views.some((view) => view.decision_id === id));
  const words = ({ is_standing: isStanding, outcome, reviewer, decided_at: at }) =>
    `${isStanding ? "Covered by a standing approval given" : statusName(outcome)} by ${reviewer} on ${moment(at)}.`;
  return given.length && h("p.quiet", given.map(words).join(" "));
}

function evidenceOf(page, question, views, isPart) {
  const { review, questions } = page;
  const isInFull = questions.length <= MOST_IN_FULL;
  const fold = (body, isOpen) =>
    disclosure("details.evidence", `Evidence: ${counted(views.length, "change")}`, body, {
      isOpen,
      key: `${review.id}.${question.id}`,
    });
  if (views.length === 1) return fold(() => h("div.stack", changeStory(review, views[0])), isInFull);
  const rows = () => {
    const list = h("ul.rows.boxed");
    return [list, inPortions(list, views, (view) => row(page, view), 20)];
  };
  if (isInFull)
    return [h("h3", "Its first change"), changeAccount(views[0]), obligationsAmong(review, views), fold(rows, isPart)];
  return fold(() => h("div.stack", obligationsAmong(review, views), rows()));
}

function row(page, view) {
  const [title, detail] = changeLine(view.change);
  const summary = h("div", h("div.headline", title, badgesOf(page, [view])), detail);
  const body = () => h("div.stack", changeStory(page.review, view), onlyThese(page, [view], "Decide only this change"));
  return h(
    "li.ticked",
    tick(page, [view], view.change.summary),
    disclosure("details.fold.change", summary, body, { key: `${page.review.id}.${idOf(view)}` }),
  );
}

function badgesOf({ review, forbidden, selection }, views) {
  const [statuses, fresh] = [views.map(statusOf), views.filter(selection.isNew).length];
  const [, lacksObligations] = FILTERS.missing;
  return [
    fresh && badge(fresh < views.length ? counted(fresh, "new change") : "New", "info"),
    views.some((view) => forbidden.has(view)) && statusBadge("forbidden"),
    review.own_questions.includes(views[0].question_id) && badge("Your own"),
    riskBadges({
      isSpecial: views.some((view) => view.change.is_special),
      categories: views.flatMap((view) => view.change.categories),
      goesOutside: views.some((view) => view.leaves_company),
    }),
    views.filter(isUndecided).some(lacksObligations) && badge("Obligations missing", "bad"),
    distinct(statuses).length > 1
      ? countedStatuses(statuses, "change")
      : statuses[0] !== "pending" && statusBadge(statuses[0]),
  ];
}
