// Where a review stands.

import { hasAuthor, reviewStatusName } from "../../labels/reviews.js";
import { REVIEW_STATUSES } from "../../labels/tables.js";
import { counted, distinct, label, moment } from "../../labels/text.js";
import { reviewLink } from "../../routes.js";
import { h } from "../../ui/dom.js";
import { groupBy, statusBadge } from "../../ui/lists.js";
import { notice } from "../../ui/states.js";
import { statusOf } from "./questions.js";

/** Where the answers differ, each is counted: in questions, unless one of them was decided in parts. */
export function reviewStatusBadges(review, questions) {
  const statuses = questions.map(({ views }) => distinct(views.map(statusOf)));
  if (distinct(statuses.flat()).length < 2 || ["superseded", "withdrawn"].includes(review.status)) {
    return statusBadge(review.status, reviewStatusName(review));
  }
  const isWhole = statuses.every((each) => each.length === 1);
  return countedStatuses(isWhole ? statuses.flat() : review.changes.map(statusOf), isWhole ? "question" : "change");
}

export const countedStatuses = (statuses, noun) =>
  [...groupBy(statuses, (status) => status)].map(([status, { length }]) =>
    statusBadge(status, `${counted(length, noun)} ${label(REVIEW_STATUSES, status)}`),
  );

export function statusNotices({ review, selection }) {
  const { override, superseded_by: newer } = review;
  const fresh = review.changes.filter(selection.isNew).length;
  const whileWaiting = () => [
    fresh &&
      notice(
        "info",
        `New since you first looked: ${counted(fresh, "change")}. What is new is marked, and starts unticked.`,
      ),
    !review.blocking && notice("info", "This holds nobody up. It tells you about data that is in use already."),
    review.blocking &&
      review.is_live &&
      notice("warn", "This is already live: it is on the default branch, with no approval in force."),
    review.blocking && !review.stops_builds && notice("info", "It stops no build while it waits."),
    override &&
      notice(
        "warn",
        `${override.actor} let this go ahead until ${moment(override.expires_at)}: “${override.reason}” It still needs a decision.`,
      ),
  ];
  const byStatus = {
    pending: whileWaiting,
    rejected: () =>
      review.is_live &&
      notice("bad", "Rejecting does not undo a change. It stays on the default branch until the engineers remove it."),
    withdrawn: () =>
      notice(
        "info",
        hasAuthor(review)
          ? "The engineers dropped this, so there is nothing to decide. It reopens if the change returns."
          : "This no longer needs a review.",
      ),
    superseded: () =>
      notice(
        "info",
        hasAuthor(review) ? "The engineers have revised their change. " : "A newer review asks about these flows. ",
        newer && h("a", { href: reviewLink(newer) }, "Open the newer review"),
      ),
  };
  return byStatus[review.status]?.();
}
