// One review: what would change, and the means to decide it.

import { get, post, segment } from "../../api.js";
import { dataNamed, learnCategories } from "../../labels/categories.js";
import { askedBy, changeTitle } from "../../labels/reviews.js";
import { ago, counted, moment } from "../../labels/text.js";
import { linkTo } from "../../routes.js";
import { writeDraft } from "../../session/storage.js";
import { fill, focusOn, h, named } from "../../ui/dom.js";
import { riskBadges, statusBadge } from "../../ui/lists.js";
import { empty, notice } from "../../ui/states.js";
import { changeList } from "./change-list.js";
import { decisionPanel } from "./decision.js";
import { evidenceCard, fetchEvidence } from "./evidence.js";
import { historyCard } from "./history.js";
import { laterActions } from "./revoke-override.js";
import { ChangeSelection } from "./selection.js";
import { staleNotice, standingNotices } from "./status.js";

export async function render({ route, me, recount }) {
  const path = `/api/reviews/${segment(route.id)}`;
  const first = route.id && (await get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error))));
  if (!first) return empty("There is no such review", "The link may be incomplete. Try the inbox.", "h1");
  const evidence = fetchEvidence(first);
  learnCategories((await evidence.catch(() => null))?.categories ?? []);
  const page = h("div.page");
  const filters = {};

  function show(review, news) {
    /** Sends one of the review's forms. Its draft is dropped only once the service has taken it. */
    async function act(action, body, draft, success) {
      try {
        const updated = await post(`${path}/${action}`, body);
        writeDraft(draft, null);
        show(updated, notice("good", success(updated)));
      } catch (error) {
        if (error.status !== 409) throw error;
        const current = await get(path);
        show(current, staleNotice(review, current, error, body.reason));
      }
      recount();
    }
    fill(page, parts({ review, me, act, filters, evidence, selection: new ChangeSelection(review) }, news));
    news?.setAttribute("role", "alert");
    focusOn(news);
  }

  show(first);
  return page;
}

function parts(view, news) {
  const panel = decisionPanel(view);
  return [
    heading(view.review, panel),
    news,
    standingNotices(view.review),
    h(
      "div.review",
      h("div.stack.changes", changeList(view)),
      h("div.stack.deciding", panel, laterActions(view)),
      h("div.stack.background", evidenceCard(view), historyCard(view)),
    ),
  ];
}

function heading(review, panel) {
  const { categories, changes } = review;
  const many = `${counted(changes.length, "change")} to the use of ${dataNamed(categories, 3)}`;
  return h(
    "div.review-head",
    h("p.crumbs", h("a", { href: linkTo("") }, "Inbox"), " / ", named(review.project)),
    h("h1", changes.length === 1 ? changeTitle(changes[0].change) : many),
    h(
      "div.headline",
      statusBadge(review.status),
      riskBadges({ isSpecial: review.is_special, categories, goesOutside: review.leaves_company }),
      h(
        "span.quiet",
        `Asked by ${askedBy(review)}, `,
        h("time", { datetime: review.requested_at, title: moment(review.requested_at) }, ago(review.requested_at)),
        proposal(review.build.commit),
      ),
    ),
    review.status === "pending" &&
      h("button.plain.to-decision", { onclick: () => focusOn(panel) }, "Go to the decision"),
  );
}

function proposal({ pull_request: number, pull_request_url: url }) {
  const text = number ? `pull request ${number}` : "a pull request";
  if (/^https?:\/\//.test(url)) return [", in ", h("a", { href: url, target: "_blank", rel: "noreferrer" }, text)];
  return number && `, in ${text}`;
}
