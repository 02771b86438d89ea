// Where a review stands, and what happened to it while someone was deciding.

import { listing, moment } from "../../labels/text.js";
import { reviewLink } from "../../routes.js";
import { readDraft, writeDraft } from "../../session/storage.js";
import { h } from "../../ui/dom.js";
import { explain, notice } from "../../ui/states.js";
import { decisionDraft } from "./decision.js";

export function standingNotices(review) {
  const isLive = review.build.scope === "default";
  const { override } = review;
  const whileWaiting = () => [
    !review.blocking && notice("info", "This holds nobody up. It tells you about data that is in use already."),
    review.blocking &&
      isLive &&
      notice("warn", "This is already on the default branch: it went in ahead of a decision."),
    override &&
      notice(
        "warn",
        `${override.actor} let this go ahead until ${moment(override.expires_at)}: “${override.reason}” It still needs a decision.`,
      ),
  ];
  const byStatus = {
    pending: whileWaiting,
    rejected: () =>
      isLive &&
      notice("bad", "Rejecting does not undo a change. It stays on the default branch until the engineers remove it."),
    withdrawn: () =>
      notice("info", "The engineers dropped this, so there is nothing to decide. It reopens if the change returns."),
    superseded: () => notice("info", "The engineers have revised their change. ", newerLink(review)),
  };
  return byStatus[review.status]?.();
}

function newerLink({ id, superseded_by: newer }) {
  const onclick = () =>
    writeDraft(decisionDraft(newer), readDraft(decisionDraft(newer)) ?? readDraft(decisionDraft(id)));
  return newer && h("a", { href: reviewLink(newer), onclick }, "Open the newer review");
}

export function staleNotice(seen, current, error, typed) {
  const isNew = (decision) => !seen.decisions.some((each) => each.id === decision.id);
  const deciders = current.decisions.filter(isNew).map((each) => `${each.reviewer} ${each.outcome}`);
  const isOpen = current.status === "pending";
  const causes = [
    [
      current.status === "superseded",
      "the engineers revised their change. What you typed goes with you to the newer review.",
    ],
    [current.status === "withdrawn", "the engineers dropped their change."],
    [deciders.length, `${listing(deciders)} ${isOpen ? "some of these changes" : "it"}.`],
    [current.version !== seen.version, "this review changed."],
  ];
  const cause = causes.find(([applies]) => applies)?.[1];
  return notice(
    "warn",
    h("strong", "Nothing was saved. "),
    cause ? `While you were reading, ${cause}` : explain(error),
    isOpen
      ? " The page now shows how things stand, and what you typed is still in its form."
      : h("blockquote", h("small", "You wrote"), typed),
  );
}
