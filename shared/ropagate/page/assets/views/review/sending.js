// Sends one of a review's forms, and finds out what came of it when the answer is a conflict, or is lost.

import { ApiError, get, post } from "../../api.js";
import { statusName } from "../../labels/reviews.js";
import { listing } from "../../labels/text.js";
import { h } from "../../ui/dom.js";
import { explain, notice } from "../../ui/states.js";
import { reviewPath } from "./drafts.js";

const ACTS = {
  decisions: ["review.decided", "decision"],
  comments: ["review.commented", "comment"],
  revocations: ["review.revoked", "revocation"],
  overrides: ["review.overridden", "override"],
};

const UNSURE = {
  message: "No answer came, so it may or may not have been saved.",
  remedy: "Press the button again: the page looks first, and saves nothing twice.",
};

// The bodies that got no answer, by their form's `request_id`.
const unanswered = new Map();

/** Gives the review as it now is, and a `trouble` to show unless the body was saved just as it is. */
export async function sendForm({ review: seen, me }, action, body) {
  const [path, [type, noun]] = [reviewPath(seen.id), ACTS[action]];
  const sent = unanswered.get(body.request_id) ?? [];

  async function findSaved() {
    if (!sent.length) return null;
    const review = await get(path);
    const isNew = (event) => !seen.history.some((each) => each.at === event.at && each.type === type);
    const own = review.history.filter((event) => event.type === type && event.actor === me.name && isNew(event));
    const saved = sent.find((each) => own.some((event) => event.reason === textOf(each)));
    if (!saved) return null;
    return { review, trouble: JSON.stringify(saved) !== JSON.stringify(body) && savedBefore(noun, saved) };
  }

  try {
    return (await findSaved()) ?? { review: await post(`${path}/${action}`, body) };
  } catch (error) {
    if (error.status === 409) return (await findSaved()) ?? overtaken(seen, await get(path), me, error);
    if (error.status !== 0 && !(error.status >= 500)) throw inPageWords(error);
    sent.push(body);
    unanswered.set(body.request_id, sent);
    return (await findSaved().catch(() => null)) ?? Promise.reject(new ApiError(error.status, UNSURE));
  }
}

const textOf = (body) => (body.reason ?? body.text).trim();

/** The service's remedy for unmet obligations names the flags of a command. */
function inPageWords(error) {
  if (!/\(--\w/.test(error.remedy)) return error;
  const remedy = "Tick “Approve on other obligations” to supply them, and decide one question at a time.";
  return new ApiError(error.status, { message: error.message, remedy });
}

const savedBefore = (noun, saved) =>
  notice(
    "warn",
    h("strong", `Your ${noun} was saved the first time, `),
    "although no answer came. What you changed afterwards was not. It reads:",
    h("blockquote", saved.outcome && `${statusName(saved.outcome)}: `, textOf(saved)),
  );

function overtaken(seen, review, me, error) {
  if (error.code === "already_yours") return { review, trouble: notice("warn", explain(error)) };
  const since = review.history.filter((event) => !seen.history.some((each) => each.at === event.at));
  const who = ({ actor }) => (actor === me.name ? "you, in another window," : actor);
  const did = (type, words) => listing(since.filter((event) => event.type === type).map(words));
  const part = review.status === "pending" ? "some of it" : "it";
  const cause = [
    review.status === "superseded" && "the engineers revised their change",
    review.status === "withdrawn" && "the engineers dropped their change",
    did("review.revoked", (event) => `${who(event)} revoked a decision`),
    did("review.decided", (event) => `${who(event)} ${event.outcome} ${part}`),
    review.version !== seen.version && "this review changed",
  ].find(Boolean);
  const trouble = notice(
    "warn",
    h("strong", "Nothing was saved. "),
    cause ? `While you were reading, ${cause}.` : explain(error),
    " The page now shows how things stand, and still has what you typed.",
  );
  return { review, trouble };
}
