// Reviews of all projects, the gravest first.

import { get, getAll } from "../api.js";
import { dataNamed, learnCategories } from "../labels/categories.js";
import { askedBy } from "../labels/reviews.js";
import { ago, capital, counted, number } from "../labels/text.js";
import { linkTo, reviewLink } from "../routes.js";
import { h, named } from "../ui/dom.js";
import { pageHead, tabs } from "../ui/frame.js";
import { badge, inPages, inPortions, riskBadges } from "../ui/lists.js";
import { empty, notice } from "../ui/states.js";

const TABS = {
  pending: "Waiting",
  approved: "Approved",
  rejected: "Rejected",
  superseded: "Replaced",
  withdrawn: "Withdrawn",
};

export async function render(context) {
  const status = Object.hasOwn(TABS, context.query.status) ? context.query.status : "pending";
  learnCategories([]);
  const links = Object.entries(TABS).map(([each, label]) => [label, linkTo("", { status: each }), each === status]);
  return h(
    "div.page",
    pageHead(
      context,
      "Inbox",
      "Changes to how personal data is used. Article 9 data and outside recipients come first.",
    ),
    context.projects.filter(isHeld).map(heldNotice),
    tabs("Reviews by status", links),
    await (status === "pending" ? waiting(context.projects) : closed(status)),
  );
}

const isHeld = ({ baseline, newest }) => baseline && newest && baseline.build !== newest.build;

const heldNotice = ({ project }) =>
  notice(
    "warn",
    ["The default branch of ", named(project), " has changes that are undecided or were rejected. "],
    h("a", { href: linkTo("record", { project }) }, "See its record"),
  );

async function waiting(projects) {
  if (!projects.length) {
    return empty("No projects yet", "Once your data team uploads a dbt project, changes to it wait here for you.");
  }
  const reviews = (await getAll("/api/reviews", { status: "pending" })).sort(byUrgency);
  if (!reviews.length) {
    const links = [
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

async function closed(status) {
  const pageAt = (cursor) => get("/api/reviews", { status, cursor });
  const [page, list] = [await pageAt(), h("ul.rows")];
  if (!page.items.length) return empty(`No ${TABS[status].toLowerCase()} reviews`, "They will be kept here.");
  return h("div.card.flush", list, inPages(list, page, pageAt, row));
}

function row(review) {
  const { categories, change_count: all, pending_count: left } = review;
  const isPending = review.status === "pending";
  const size = isPending && left < all ? `${number(left)} of ${number(all)} changes left` : counted(all, "change");
  const about = [
    review.project,
    `asked by ${askedBy(review)}`,
    size,
    ago(isPending ? review.requested_at : review.updated_at),
  ];
  return h(
    "li",
    h(
      "a.review-row",
      { href: reviewLink(review.id) },
      h(
        "div.headline",
        h("strong", capital(dataNamed(categories))),
        riskBadges({ isSpecial: review.is_special, categories, goesOutside: review.leaves_company }),
        isPending && review.build.scope === "default" && review.blocking && badge("Already live", "bad"),
        !review.blocking && badge("Holds nobody up"),
      ),
      h("p", review.title),
      h("small", about.join(" · ")),
    ),
  );
}
