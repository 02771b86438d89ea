// What has happened on a review, and the form for a comment.

import { eventName } from "../../labels/reviews.js";
import { counted, moment } from "../../labels/text.js";
import { h } from "../../ui/dom.js";
import { actions, areFilledIn, draftForm, field, prose } from "../../ui/forms.js";
import { draftName } from "./drafts.js";

export function historyCard({ review, act }) {
  const [draft, text, requestId] = [draftName(review, "comment"), prose("text"), crypto.randomUUID()];
  const send = () =>
    act("comments", { text: text.value, request_id: requestId }, draft, () => "Your comment is added.");
  return h(
    "section.card.stack",
    h("h2", "History"),
    h("ol.timeline", review.history.map((event) => entry(event, review.kind))),
    draftForm(
      draft,
      field("Comment", text, "A question or advice. It decides nothing."),
      actions(["button", "Add comment", () => areFilledIn([text]) && send()]),
    ),
  );
}

function entry(event, kind) {
  return h(
    "li",
    h("strong", eventName(event.type, event.outcome, kind)),
    event.actor && [" by ", h("bdi", event.actor)],
    event.expires_at && `, until ${moment(event.expires_at)}`,
    h("small", moment(event.at)),
    event.questions.length &&
      h(
        "small",
        event.questions[0].summary,
        event.question_count > 1 && ` (and ${counted(event.question_count - 1, "more question")})`,
      ),
    event.reason && h("blockquote", event.reason),
  );
}
