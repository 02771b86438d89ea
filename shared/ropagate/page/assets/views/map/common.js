// What the views of a project's live version share.

import { linkTo } from "../../routes.js";
import { disclosure, h, named } from "../../ui/dom.js";
import { pageHead, tabs } from "../../ui/frame.js";
import { badge, facts, lines } from "../../ui/lists.js";
import { empty, notice } from "../../ui/states.js";
import { categoryName, dataNamed, gravestFirst } from "../../labels/categories.js";
import { capital, counted, day } from "../../labels/text.js";
import { FLOW_STATUSES, FORMS, versionWords } from "../../labels/warehouse.js";

const TABS = { map: "Tables", where: "Where is this data?", held: "What did this hold?" };

export function mapPage(context, ...children) {
  const { project, route } = context;
  const links = Object.entries(TABS).map(([name, label]) => [label, linkTo(name, { project }), name === route.name]);
  const lead = "Where personal data is in the live project, and how it gets there.";
  return h("div.page", pageHead(context, "Data map", lead), tabs("Data map", links), children);
}

/** The state to show in place of a view, if the project has no live version. */
export function withoutLiveVersion({ project, projects }) {
  const found = projects.find((each) => each.project === project);
  if (!found) return empty("There is no such project", "Choose one from the list.");
  return (
    !found.newest && empty("Nothing to show yet", "This appears once the project's main branch has been uploaded.")
  );
}

export function ifTooEarly(error) {
  if (error.status !== 404) throw error;
  return empty("Nothing is known about that date", "The project's first upload came later.");
}

export function categoryChoices(map) {
  const ids = map.categories.map((each) => each.id).sort((a, b) => categoryName(a).localeCompare(categoryName(b)));
  return gravestFirst(ids).map((id) => [id, capital(categoryName(id))]);
}

export const formWord = (form) => FORMS[form].word;

export function glossary() {
  const forms = Object.values(FORMS).map(({ word, meaning }) => [capital(word), capital(meaning)]);
  const statuses = Object.values(FLOW_STATUSES).map(([label, , meaning]) => [label, capital(meaning)]);
  const flow = ["Flow", "One kind of data, from one origin, in one column of a table."];
  return disclosure("details.aside", "What the words mean", () => facts([...forms, flow, ...statuses]));
}

export const columnName = (name) =>
  name === "*" ? "Columns that could not be listed" : name ? named(name) : "The rows themselves";

/** `counts` are flows by status. */
export function reviewBadges(counts) {
  const present = Object.entries(FLOW_STATUSES).filter(([status]) => counts[status]);
  const text = (status, label) =>
    present.length > 1 ? `${counted(counts[status], "flow")} ${label.toLowerCase()}` : label;
  return h(
    "span.headline",
    present.map(([status, [label, tone]]) => badge(text(status, label), tone)),
  );
}

export const provenance = (build, asOf) =>
  h("p.hint", `From ${versionWords(build)}${asOf ? `, the last by the end of ${day(asOf)}` : ""}.`);

export function caveats({ blind_spots: spots, claimed_anonymous: claims }) {
  const claim = (each) => [
    named(`${each.table}.${each.column}`),
    `, made from ${dataNamed(each.categories)}: “${each.reason}”`,
  ];
  return [
    spots.length &&
      notice(
        "warn",
        h("strong", "Blind spots."),
        " This code could not be followed, so the list may be incomplete.",
        lines(spots.map((spot) => [named(spot.table), `: ${spot.reason}`])),
      ),
    claims.length &&
      notice("info", h("strong", "Claimed to be anonymous,"), " and so not listed:", lines(claims.map(claim))),
  ];
}
