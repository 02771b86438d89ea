// What the views of a project's default branch share.

import { ALL_PROJECTS } from "../../api.js";
import { categoryName, dataNamed, gravestFirst } from "../../labels/categories.js";
import { FLOW_STATUSES } from "../../labels/tables.js";
import { capital, counted, day, listing } from "../../labels/text.js";
import { versionWords } from "../../labels/warehouse.js";
import { linkTo } from "../../routes.js";
import { h, named } from "../../ui/dom.js";
import { pageHead, tabs } from "../../ui/frame.js";
import { flowBadge, lines } from "../../ui/lists.js";
import { empty, notice } from "../../ui/states.js";

const TABS = {
  map: "Tables",
  where: "Where is this data?",
  request: "One person's request",
  held: "What did this hold?",
};

export function mapPage(context, ...children) {
  const { project, route } = context;
  const links = Object.entries(TABS).map(([name, label]) => [label, linkTo(name, { project }), name === route.name]);
  const lead = "Where personal data is on the default branch, and how it gets there.";
  return h("div.page", pageHead(context, "Data map", lead), tabs("Data map", links), children);
}

/** The state to show in place of a view, if the project has no default-branch build. */
export function withoutDefaultBranch({ project, projects }) {
  const found =
    project === ALL_PROJECTS
      ? { newest: projects.some((each) => each.newest) }
      : projects.find((each) => each.project === project);
  if (!found) return empty("There is no such project", "Choose one from the list.");
  return (
    !found.newest && empty("Nothing to show yet", "This appears once the project's default branch has been uploaded.")
  );
}

export const leftBehind = () =>
  notice("warn", h("strong", "Left behind. "), "The project no longer manages this table, and it may still exist.");

export function ifTooEarly(error) {
  if (error.status !== 404) throw error;
  return empty("Nothing is known about that date", "The project's first upload came later.");
}

export function categoryChoices(map) {
  const ids = map.categories.map((each) => each.id).sort((a, b) => categoryName(a).localeCompare(categoryName(b)));
  return gravestFirst(ids).map((id) => [id, capital(categoryName(id))]);
}

export const columnName = (name) =>
  name === "*" ? "Columns that could not be listed" : name ? named(name) : "The rows themselves";

/** `counts` are flows by status. */
export function reviewBadges(counts) {
  const present = Object.keys(FLOW_STATUSES).filter((status) => counts[status]);
  const counting = (status) => flowBadge(status, `${counted(counts[status], "flow")} ${FLOW_STATUSES[status]}`);
  return h("span.headline", present.length > 1 ? present.map(counting) : present.map((status) => flowBadge(status)));
}

/** For an answer about one project, or about all. */
export function provenance({ build, builds, as_of: asOf, behind = [] }) {
  const source = build ? versionWords(build) : `the default branch of ${counted(Object.keys(builds).length, "project")}`;
  const late = behind.length ? ` Still following another project's merge: ${listing(behind)}.` : "";
  return h("p.hint", `From ${source}${asOf ? `, the last by the end of ${day(asOf)}` : ""}.${late}`);
}

/** Only an answer about all projects says whose each table is. */
export const inProject = ({ project }, name) => (project ? `${project}: ${name}` : name);

export function caveats({ blind_spots: spots, claimed_anonymous: anonymous, claimed_not_personal: denied = [] }) {
  const claim = (each) => [
    named(inProject(each, `${each.table}.${each.column}`)),
    `, made from ${dataNamed(each.categories)}: “${each.reason}”`,
  ];
  const claims = (title, all) =>
    all.length && notice("info", h("strong", title), " and so not listed:", lines(all.map(claim)));
  return [
    spots.length &&
      notice(
        "warn",
        h("strong", "Blind spots."),
        " This code could not be followed, so the list may be incomplete.",
        lines(spots.map((spot) => [named(inProject(spot, spot.table)), `: ${spot.reason}`])),
      ),
    claims("Claimed to be anonymous,", anonymous),
    claims("Claimed not to be personal data,", denied),
  ];
}
