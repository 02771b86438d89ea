// Reviews of all projects, the gravest first.

import { get, getAll, getBuild } from "../api.js";
import { dataNamed, learnCategories } from "../labels/categories.js";
import { askedBy, hasAuthor, reviewStatusName, statusName } from "../labels/reviews.js";
import { ACTIONS } from "../labels/tables.js";
import { activityName, ago, capital, capitalLabel, counted, listing, moment } from "../labels/text.js";
import { linkTo, reviewLink, setQuery } from "../routes.js";
import { h, named } from "../ui/dom.js";
import { forbiddenCard } from "../ui/forbidden.js";
import { field, lookupForm, select } from "../ui/forms.js";
import { pageHead, tabs } from "../ui/frame.js";
import { badge, inPages, inPortions, riskBadges, statusBadge } from "../ui/lists.js";
import { empty, notice, region } from "../ui/states.js";
import { reviewPath } from "./review/drafts.js";

const OUTCOMES = ["approved", "rejected"];
const ENDINGS = [...OUTCOMES, "superseded", "withdrawn"];
const MOST_QUESTIONS = 3;

export async function render(context) {
  const isClosed = [...ENDINGS, "closed"].includes(context.query.status);
  learnCategories([]);
  const links = [
    ["Waiting", linkTo(""), !isClosed],
    ["Closed", linkTo("", { status: "closed" }), isClosed],
  ];
  const held = context.projects.filter(isHeld);
  return h(
    "div.page",
    pageHead(
      context,
      "Inbox",
      "Questions about the use of personal data. Article 9 data and outside recipients come first.",
    ),
    held.map(heldNotice),
    await breaches(held),
    !isClosed && (await rejectedButLive(held)),
    tabs("Reviews by status", links),
    isClosed ? closed(context.query) : await waiting(context.projects),
  );
}

const isHeld = ({ baseline, newest, live_rejected_reviews: rejected }) =>
  rejected.length || (baseline && newest && baseline.build !== newest.build);

function heldNotice({ project, live_rejected_reviews: rejected }) {
  return notice(
    rejected.length ? "bad" : "warn",
    [
      "The default branch of ",
      named(project),
      ` has changes that ${rejected.length ? "were rejected" : "are not approved"}. `,
    ],
    h("a", { href: linkTo("record", { project }) }, "See its record"),
  );
}

/** One at a time, as an account may run only a few functions at once. */
async function breaches(projects) {
  const cards = [];
  for (const { project, newest } of projects) {
    const build = await getBuild(project, newest).catch(() => null);
    cards.push(forbiddenCard(build, "This is live on the default branch of ", named(project), "."));
  }
  return cards;
}

async function rejectedButLive(projects) {
  const ids = projects.flatMap((each) => each.live_rejected_reviews);
  const reviews = ids.length ? await getAll("/api/reviews", { status: "rejected", live: true }) : [];
  // A review that was rejected only in part has another status.
  for (const id of ids.filter((id) => !reviews.some((each) => each.id === id))) {
    const review = await get(reviewPath(id)).catch(() => null);
    if (review && review.status !== "pending") reviews.push(review);
  }
  const [title, list] = ["Rejected, but still live", h("ul.rows")];
  return (
    reviews.length &&
    h(
      "section.stack",
      { "aria-label": title },
      h("div", h("h2", title), h("p.quiet", "These stay here until the engineers remove them.")),
      h("div.card.flush", list, inPortions(list, reviews.sort(byUrgency), row, 10)),
    )
  );
}

async function waiting(projects) {
  if (!projects.length) {
    return empty("No projects yet", "Once your data team uploads a dbt project, changes to it wait here for you.");
  }
  const reviews = (await getAll("/api/reviews", { status: "pending" })).sort(byUrgency);
  if (!reviews.length) {
    const links = [
      h("a", { href: linkTo("due") }, "regular reviews"),
      ", the ",
      h("a", { href: linkTo("open-items") }, "open items"),
      " or the ",
      h("a", { href: linkTo("map") }, "data map"),
    ];
    return empty("Nothing is waiting for you", ["For what is in use already, see the ", links, "."]);
  }
  const list = h("ul.rows");
  return h("div.card.flush", list, inPortions(list, reviews, row, 100));
}

const byUrgency = (a, b) =>
  b.is_special - a.is_special ||
  b.leaves_company - a.leaves_company ||
  b.blocking - a.blocking ||
  new Date(a.requested_at) - new Date(b.requested_at);

function closed(query) {
  const results = region();
  const ask = ({ q, status }) => {
    setQuery({ q, status });
    results.load(() => closedReviews(q, status));
  };
  ask(query);
  const choices = [["closed", "Any"], ...ENDINGS.map((status) => [status, statusName(status)])];
  const form = lookupForm(
    ask,
    field("Project, table, person or #pull request", h("input", { type: "search", name: "q", value: query.q })),
    field("Outcome", select({ name: "status" }, choices, query.status)),
    h("button", "Search"),
  );
  return [form, results.element];
}

/** A review with both outcomes is found under each. */
async function closedReviews(q, status) {
  const ending = OUTCOMES.includes(status) ? { outcome: status } : { status: ENDINGS.includes(status) && status };
  async function pageAt(cursor) {
    const page = await get("/api/reviews", { closed: true, order: "date", q, ...ending, cursor });
    return page.items.length || !page.next_cursor ? page : pageAt(page.next_cursor);
  }
  const [page, list] = [await pageAt(), h("ul.rows")];
  if (!page.items.length) return empty("No closed review matches", "Decided reviews are kept here, the latest first.");
  return h("div.card.flush", list, inPages(list, page, pageAt, row));
}

function row(review) {
  // Those that wait come first, so if a decided one is listed, all that wait are.
  const questions = review.questions.filter((each) => review.status !== "pending" || !OUTCOMES.includes(each.status));
  const count = questions.length < review.questions.length ? questions.length : review.question_count;
  const summaries = questions.length ? questions.slice(0, MOST_QUESTIONS).map((each) => each.summary) : [review.title];
  return h(
    "li",
    h(
      "a.review-row",
      { href: reviewLink(review.id) },
      h("div.headline", h("strong", titleOf(review)), badgesOf(review)),
      summaries.map((summary) => h("p", summary)),
      count > MOST_QUESTIONS && h("p.quiet", `And ${counted(count - MOST_QUESTIONS, "more question")}.`),
      h("small", about(review).filter(Boolean).join(" · ")),
    ),
  );
}

function titleOf({ kind, activities, categories }) {
  if (kind === "due") return `Regular review of “${activityName(activities[0])}”`;
  return kind === "existing" ? `Existing uses of ${dataNamed(categories)}` : capital(dataNamed(categories));
}

function badgesOf(review) {
  const { categories, status, last_override: override } = review;
  const counts = OUTCOMES.map((outcome) => [outcome, review[`${outcome}_count`]]).filter(([, count]) => count);
  const isMixed = counts.some(([outcome]) => outcome !== status);
  const isOverridden = status === "pending" && new Date(override?.expires_at) > Date.now();
  return [
    status !== "pending" && !(isMixed && OUTCOMES.includes(status)) && statusBadge(status, reviewStatusName(review)),
    isMixed && counts.map(([outcome, count]) => statusBadge(outcome, `${counted(count, "change")} ${outcome}`)),
    review.kind === "forbidden" && statusBadge("forbidden"),
    riskBadges({ isSpecial: review.is_special, categories, goesOutside: review.leaves_company }),
    review.is_live && review.blocking && badge("Already live", "bad"),
    override && badge(isOverridden ? `Overridden until ${moment(override.expires_at)}` : "Was overridden", "warn"),
    !review.blocking && badge(capitalLabel(ACTIONS, "notify")),
  ];
}

function about(review) {
  const { pull_request: pullRequest } = review.build.commit;
  return [
    review.project,
    hasAuthor(review) && pullRequest && `pull request ${pullRequest}`,
    hasAuthor(review) && `asked by ${askedBy(review)}`,
    review.decided_by.length && `decided by ${listing(review.decided_by, 3)}`,
    review.status === "pending" ? ago(review.requested_at) : moment(review.closed_at ?? review.updated_at),
  ];
}
