// The questions of a review, each with the changes that are its evidence.

import { dataNamed } from "../../labels/categories.js";
import { changeTitle } from "../../labels/reviews.js";
import { activityName, counted, distinct } from "../../labels/text.js";

/** Those that wait come first. A "view" is a change with its status, as the API gives it. */
export function questionsOf(review) {
  const views = new Map(review.changes.map((view) => [view.change.fingerprint, view]));
  return review.questions
    .toSorted((a, b) => !a.pending_count - !b.pending_count)
    .map((question) => ({ ...question, views: question.fingerprints.map((each) => views.get(each)) }));
}

export const statusOf = (view) => view.status;

export const isUndecided = (view) => view.status === "pending";

/** By its first kind of change, if that is about all of its data. */
export function questionTitle({ views, activities }) {
  const categoriesOf = (some) => distinct(some.flatMap(({ change }) => change.categories));
  const [{ kind }, categories] = [views[0].change, categoriesOf(views)];
  const isAboutAll = categoriesOf(views.filter(({ change }) => change.kind === kind)).length === categories.length;
  const where = kind === "existing" && activities.length === 1 ? ` in “${activityName(activities[0])}”` : "";
  return isAboutAll ? changeTitle({ kind, categories }) + where : `Changes to the use of ${dataNamed(categories, 3)}`;
}

/** The review's changes whose flows break a rule in its build. They can be rejected, but not approved. */
export function forbiddenAmong(review, build) {
  const breaches = build?.changes.filter((view) => view.status === "forbidden") ?? [];
  const flows = new Set(breaches.flatMap(({ change }) => change.flows));
  return new Set(review.changes.filter(({ change }) => change.flows.some((flow) => flows.has(flow))));
}

/** Each question that has some of these changes, with those that it has. */
export function questionsAmong(questions, views) {
  const wanted = new Set(views);
  const shares = questions.map((question) => ({ question, views: question.views.filter((view) => wanted.has(view)) }));
  return shares.filter((share) => share.views.length);
}

export const isWhole = ({ question, views }) => views.length === question.pending_count;

/** "2 questions", or "5 changes" if that leaves a part of some question undecided. */
export function amountOf(questions, views) {
  const shares = questionsAmong(questions, views);
  return shares.every(isWhole) ? counted(shares.length, "question") : counted(views.length, "change");
}
