// One review: its questions, and the means to decide them.

import { get, getBuild } from "../../api.js";
import { dataNamed, learnCategories } from "../../labels/categories.js";
import { askedBy, hasAuthor } from "../../labels/reviews.js";
import { activityName, ago, counted, moment } from "../../labels/text.js";
import { linkTo } from "../../routes.js";
import { writeDraft } from "../../session/storage.js";
import { fill, focusOn, h, named } from "../../ui/dom.js";
import { forbiddenCard } from "../../ui/forbidden.js";
import { glossary } from "../../ui/glossary.js";
import { riskBadges } from "../../ui/lists.js";
import { empty, news, notice } from "../../ui/states.js";
import { decisionPanel } from "./decision.js";
import { inheritDrafts, reviewPath, unsentTexts } from "./drafts.js";
import { evidenceCard, fetchEvidence } from "./evidence.js";
import { historyCard } from "./history.js";
import { closingForm, regularReview } from "./other-kinds.js";
import { questionList } from "./question-list.js";
import { forbiddenAmong, questionTitle, questionsOf } from "./questions.js";
import { laterActions } from "./revoke-override.js";
import { Selection } from "./selection.js";
import { sendForm } from "./sending.js";
import { reviewStatusBadges, statusNotices } from "./status.js";

export async function render({ route, me, recount }) {
  const ifMissing = (error) => (error.status === 404 ? null : Promise.reject(error));
  const first = route.id && (await get(reviewPath(route.id)).catch(ifMissing));
  if (!first) return empty("There is no such review", "The link may be incomplete. Try the inbox.", "h1");
  const evidence = fetchEvidence(first);
  learnCategories((await evidence.catch(() => null))?.categories ?? []);
  await inheritDrafts(first);
  const element = h("div.page");

  async function show(review, outcome) {
    const build = await getBuild(review.project, review.build).catch(() => null);
    const [questions, forbidden] = [questionsOf(review), forbiddenAmong(review, build)];
    const page = {
      review,
      build,
      me,
      act,
      reload,
      evidence,
      questions,
      forbidden,
      selection: new Selection(review, forbidden),
    };
    /** A form's draft is dropped only once the service has taken it. `onSaved` gives the words for that. */
    async function act(action, body, draft, onSaved) {
      const { review: updated, trouble } = await sendForm(page, action, body);
      if (!trouble) writeDraft(draft, null);
      await show(updated, news(trouble || notice("good", onSaved(updated))));
      recount();
    }
    async function reload(said) {
      await show(await get(reviewPath(review.id)), news(said));
      recount();
    }
    const columns = review.kind === "due" ? await regularReview(page) : columnsOf(page);
    const breaches = review.kind === "changes" && forbiddenCard(build, "This stops the build, whatever you decide below.");
    fill(element, heading(page), outcome, statusNotices(page), unsentTexts(page, columns), breaches, columns);
    focusOn(outcome);
  }

  await show(first);
  return element;
}

function columnsOf(page) {
  const deciding = h("div.stack.deciding", page.review.kind === "forbidden" ? closingForm(page) : decisionPanel(page), laterActions(page));
  // The style sheet lets a column that is taller than the window scroll with the page, up to its end.
  new ResizeObserver(() => deciding.style.setProperty("--height", `${deciding.offsetHeight}px`)).observe(deciding);
  return h(
    "div.review",
    h("div.stack.questions", questionList(page)),
    deciding,
    h("div.stack.background", evidenceCard(page), historyCard(page), glossary()),
  );
}

function heading({ review, questions }) {
  const { categories } = review;
  const many = `${counted(questions.length, "question")} about ${dataNamed(categories, 3)}`;
  const regular = `Regular review of “${activityName(review.activities[0])}”`;
  const isAsked = hasAuthor(review);
  const onclick = () => focusOn(document.getElementById("decision"));
  return h(
    "div.review-head",
    h("p.crumbs", h("a", { href: linkTo("") }, "Inbox"), " / ", named(review.project)),
    h("h1", review.kind === "due" ? regular : questions.length === 1 ? questionTitle(questions[0]) : many),
    h(
      "div.headline",
      reviewStatusBadges(review, questions),
      riskBadges({ isSpecial: review.is_special, categories, goesOutside: review.leaves_company }),
      h(
        "span.quiet",
        isAsked ? `Asked by ${askedBy(review)}, ` : "Opened ",
        h("time", { datetime: review.requested_at, title: moment(review.requested_at) }, ago(review.requested_at)),
        isAsked && proposal(review.build.commit),
      ),
    ),
    review.status === "pending" && review.kind !== "due" && h("button.plain.to-decision", { onclick }, "Go to the decision"),
  );
}

function proposal({ pull_request: number, pull_request_url: url }) {
  const text = number ? `pull request ${number}` : "a pull request";
  if (/^https?:\/\//.test(url)) return [", in ", h("a", { href: url, target: "_blank", rel: "noreferrer" }, text)];
  return number && `, in ${text}`;
}
