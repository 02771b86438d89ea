// All projects side by side: what each one waits for, lacks and has due.

import { ALL_PROJECTS, getAll } from "../api.js";
import { activityName, counted, day, joined, listing, number } from "../labels/text.js";
import { linkTo } from "../routes.js";
import { h, named } from "../ui/dom.js";
import { pageHead } from "../ui/frame.js";
import { badge, lines, table } from "../ui/lists.js";
import { empty, lazily, notice } from "../ui/states.js";
import { progressWords } from "./due.js";

const HEADINGS = ["Project", "Open questions", "Gaps in the record", "Reviews due", "Reviewed"];
const ACROSS = {
  record: "Record",
  map: "Data map",
  where: "Where is this data?",
  held: "What did this hold?",
  request: "One person's request",
};

export function render(context) {
  const head = pageHead(context, "Organisation", "Every dbt project, and what each still needs from you.");
  if (!context.projects.length)
    return h("div.page", head, empty("No projects yet", "A project appears with its first upload."));
  const link = ([name, label]) => h("a", { href: linkTo(name, { project: ALL_PROJECTS }) }, label);
  return h(
    "div.page",
    head,
    lazily(async () => overview(await getAll("/api/overview")), "div.stack"),
    h(
      "section.card.stack",
      h("h2", "Across all projects"),
      h("p.quiet", "Personal data is followed from the project that marks it into those that read its tables."),
      h("nav.across", { "aria-label": "Across all projects" }, Object.entries(ACROSS).map(link)),
    ),
  );
}

function overview(projects) {
  const claims = projects.flatMap((each) => each.standing?.ambiguous.map((text) => [named(each.project), `: ${text}`]) ?? []);
  return [
    claims.length && notice("warn", h("strong", "Several projects claim the same table."), lines(claims)),
    h("div.card.flush", table("Projects", HEADINGS, projects, cells)),
  ];
}

function cells({ project, standing, live_rejected_reviews: rejected, is_behind: isBehind, ...line }) {
  const [questions, existing] = [line.open_questions + line.existing_questions, line.existing_questions];
  const to = (view, ...content) => h("a", { href: linkTo(view, { project }) }, content);
  const name = [
    h("strong", named(project)),
    standing?.reads.length && h("small", "Reads from ", joined(standing.reads.map(named))),
    isBehind && h("small", "Still following another project's merge"),
  ];
  const waiting = [
    questions ? h("a", { href: linkTo("") }, counted(questions, "question")) : "None",
    existing && h("small", `${number(existing)} about existing flows`),
    rejected.length && h("div", badge("Rejected changes are live", "bad")),
  ];
  if (!standing) return [name, waiting, "No default-branch build yet", "None", "No flows"];
  const { gaps, open_items: items, due, next_due_at: next, progress } = standing;
  return [
    name,
    waiting,
    [
      gaps ? to("record", counted(gaps, "gap")) : "None",
      items && h("small", to("open-items", "See the open items")),
    ],
    [due.length ? to("due", listing(due.map(activityName))) : "None", next && h("small", `Next on ${day(next)}`)],
    to("due", progressWords(progress)),
  ];
}
