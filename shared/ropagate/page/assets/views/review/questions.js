// The questions of a review, each with the changes that are its evidence.

import { dataNamed } from "../../labels/categories.js";
import { changeTitle } from "../../labels/reviews.js";
import { counted, distinct } from "../../labels/text.js";

/** A "view" is a change with its status, as the API gives it. */
export function questionsOf(review) {
  const views = new Map(review.changes.map((view) => [view.change.fingerprint, view]));
  return review.questions.map((question) => ({
    ...question,
    views: question.fingerprints.map((each) => views.get(each)),
  }));
}

export const statusOf = (view) => view.status;

export const isForbidden = (view) => view.status === "forbidden";

export const isUndecided = (view) => view.status === "pending";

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

export const isWhole = ({ question, views }) => views.length === question.pending_count;

/** "2 questions", or "5 changes" if that leaves a part of some question undecided. */
export function amountOf(questions, views) {
  const shares = questionsAmong(questions, views);
  return shares.every(isWhole) ? counted(shares.length, "question") : counted(views.length, "change");
}
