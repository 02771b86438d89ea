// The questions of a review, each with the changes that are its evidence.

import { dataNamed } from "../../labels/categories.js";
import { changeTitle } from "../../labels/reviews.js";
import { counted, distinct } from "../../labels/text.js";

/** A "view" is a change with its status, as the API gives it. */
export function questionsOf(review) {
  const views = new Map(review.changes.map((view) => [view.change.fingerprint, view]));
  const questions =
    review.questions ??
    review.changes.map(({ change }) => ({
      id: change.fingerprint.slice(0, 10),
      summary: change.summary,
      fingerprints: [change.fingerprint],
    }));
  return questions.map((question) => ({ ...question, views: question.fingerprints.map((each) => views.get(each)) }));
}

export const isForbidden = (view) => view.change.action === "forbid";

export const isUndecided = (view) => view.status === "pending" && !isForbidden(view);

export const statusOf = (view) => (isForbidden(view) ? "forbidden" : view.status);

export function questionTitle({ views }) {
  const kinds = distinct(views.map(({ change }) => change.kind));
  const categories = views.flatMap(({ change }) => change.categories);
  if (kinds.length === 1) return changeTitle({ kind: kinds[0], categories });
  return `Changes to the use of ${dataNamed(categories, 3)}`;
}

/** Each question that has some of these changes, with those that it has. */
export function questionsAmong(questions, views) {
  const wanted = new Set(views);
  const shares = questions.map((question) => ({ question, views: question.views.filter((view) => wanted.has(view)) }));
  return shares.filter((share) => share.views.length);
}

/** "2 questions", or "5 changes" if that leaves a part of some question undecided. */
export function amountOf(questions, views) {
  const shares = questionsAmong(questions, views);
  const isWhole = (share) => share.views.length === share.question.views.filter(isUndecided).length;
  return shares.every(isWhole) ? counted(shares.length, "question") : counted(views.length, "change");
}
