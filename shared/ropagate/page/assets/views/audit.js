// Everything that happened in a project, newest first.

import { download, get, ofProject } from "../api.js";
import { categoryName, learnCategories } from "../labels/categories.js";
import { suppliedWords } from "../labels/law.js";
import { eventName } from "../labels/reviews.js";
import { activityName, capital, counted, listing, moment, personName } from "../labels/text.js";
import { reviewLink } from "../routes.js";
import { h } from "../ui/dom.js";
import { actions } from "../ui/forms.js";
import { pageHead } from "../ui/frame.js";
import { inPages } from "../ui/lists.js";
import { empty } from "../ui/states.js";

const SERVICE = "ropagate";

export async function render(context) {
  const { project } = context;
  learnCategories([]);
  const pageAt = (cursor) => get(ofProject(project, "audit"), { newest_first: true, cursor });
  const [page, list] = [await pageAt(), h("ol.rows")];
  const head = pageHead(
    context,
    "Audit log",
    "Who did what, when and why. Each entry is chained to the one before, so that an edit shows.",
  );
  if (!page.items.length)
    return h("div.page", head, empty("Nothing has happened yet", "The first upload starts the log."));
  const save = () => download(ofProject(project, "audit/export"), {}, `${project}-audit.jsonl`);
  return h(
    "div.page",
    head,
    actions(["button", "Download the whole log", save]),
    h("div.card.flush", list, inPages(list, page, pageAt, entry)),
    h(
      "p.hint",
      "An auditor checks the download with ",
      h("code", "ropagate audit verify"),
      ". Keep the newest entry's hash elsewhere, to show later that nothing was rewritten: ",
      h("code", page.items[0].hash),
    ),
  );
}

function entry({ sequence, at, type, actor, reason, details }) {
  return h(
    "li.audit-row",
    h("div", h("time", { datetime: at }, moment(at)), h("small", `Entry ${sequence}`)),
    h(
      "div",
      h("strong", eventName(type, details.outcome, details.review_kind)),
      actor !== SERVICE && [" by ", h("bdi", actor)],
      reason && (actor === SERVICE ? h("p", reason) : h("blockquote", reason)),
      h("small", about(details).filter(Boolean).join(" · ")),
      details.digest && h("small", "Its digest: ", h("code", details.digest)),
      suppliedWords(details.obligations).map((pair) => h("small", pair.join(": "))),
    ),
    details.review_id &&
      h(
        "a",
        { href: reviewLink(details.review_id), "aria-label": `Open the review of entry ${sequence}` },
        "Open the review",
      ),
  );
}

function about(details) {
  const { build, changes, category, activity, standing, renews, reviewed_activities: whole, expires_at: until } = details;
  const { author, branch, pull_request: pullRequest } = build?.commit ?? {};
  return [
    build &&
      (build.scope === "default"
        ? "Default branch"
        : pullRequest
          ? `Pull request ${pullRequest}`
          : branch
            ? `Branch “${branch}”`
            : "A branch"),
    author && `written by ${personName(author)}`,
    changes && details.review_kind !== "due" && counted(changes.count, "change"),
    category && `${capital(categoryName(category))} · ${activityName(activity)}`,
    standing?.length && "also covers later changes like this",
    whole?.length && `reviews ${listing(whole.map((name) => `“${activityName(name)}”`), 5)} as a whole`,
    renews?.length && `renews ${counted(renews.length, "standing approval")}`,
    until && `until ${moment(until)}`,
  ];
}
