// For a breach: what a table or exposure held on a date, and who had approved that.

import { get, ofProject } from "../../api.js";
import { learnCategories } from "../../labels/categories.js";
import { FORMS } from "../../labels/tables.js";
import { capital, counted, day, joined, listing, moment } from "../../labels/text.js";
import { formWord, recipientWords } from "../../labels/warehouse.js";
import { setQuery } from "../../routes.js";
import { h, named } from "../../ui/dom.js";
import { dateField, field, lookupForm } from "../../ui/forms.js";
import { glossary } from "../../ui/glossary.js";
import { category, facts, flowBadge, gap, lines, table } from "../../ui/lists.js";
import { empty, notice, region } from "../../ui/states.js";
import {
  caveats,
  columnName,
  ifTooEarly,
  inProject,
  leftBehind,
  mapPage,
  provenance,
  reviewBadges,
  withoutDefaultBranch,
} from "./common.js";

export async function render(context) {
  const { project, query } = context;
  const nothing = withoutDefaultBranch(context);
  if (nothing) return mapPage(context, nothing);
  const { nodes } = await get(ofProject(project, "map"));
  const results = region("div.stack");
  const ask = ({ table: name, as_of }) => {
    setQuery({ table: name, as_of });
    results.load(async () =>
      name
        ? get(ofProject(project, "where"), { table: name, as_of }).then(answer, ifTooEarly)
        : empty(
            "For a breach",
            "Name a table or exposure, and the date, to see whose data it held and who had approved that.",
          ),
    );
  };
  ask(query);
  // Free text, as a table that has since been removed is not among the suggestions.
  const nameOf = (node) => node && inProject(node, node.name);
  const value = nameOf(nodes.find((node) => node.id === query.table)) ?? query.table;
  const form = lookupForm(
    ask,
    field(
      "Table or exposure",
      h("input", { name: "table", list: "holders", value, required: true, autocomplete: "off" }),
    ),
    h(
      "datalist",
      { id: "holders" },
      nodes.map((node) => h("option", { value: nameOf(node) }, node.label)),
    ),
    dateField("On (today if empty)", query.as_of),
    h("button", "Show"),
  );
  return mapPage(context, form, results.element);
}

function answer(found) {
  learnCategories(found.categories);
  const held = found.tables.flatMap((each) => each.holds.map((holding) => ({ ...holding, table: each.name })));
  const rank = (each) => Object.keys(FORMS).indexOf(each.form);
  held.sort((a, b) => rank(a) - rank(b));
  const title = h(
    "h2",
    { "aria-live": "polite" },
    named(found.builds ? inProject(found, found.name) : found.name),
    found.as_of ? ` on ${day(found.as_of)}` : " today",
  );
  if (!held.length) {
    const keys = found.tables.flatMap((each) => each.linked_by);
    return [
      title,
      caveats(found),
      keys.length && notice("warn", `Its rows are about people, to whom ${listing(keys)} links them.`),
      empty("No marked personal data", "An unmarked column may still have held some."),
      provenance(found),
    ];
  }
  const cells = (each) => [
    named(each.table),
    columnName(each.column),
    category(each.category),
    formWord(each.form),
    each.origin ? named(each.origin) : "A filter or a match",
    flowBadge(each.review),
  ];
  return [
    h("section.card.stack", title, found.tables.some((each) => each.left_behind) && leftBehind(), summary(found)),
    caveats(found),
    h(
      "div.card.flush",
      table("What it held", ["Table", "Column", "Category", "Form", "Came from", "Review"], held, cells),
    ),
    glossary(),
    provenance(found),
  ];
}

function summary(found) {
  const kind = (each) =>
    h("div.headline", h("span", category(each.id), ", ", joined(each.forms.map(formWord))), reviewBadges(each.review));
  const decision = (each) =>
    `${capital(each.outcome)} by ${each.reviewer} on ${moment(each.decided_at)}: “${each.reason}”`;
  const size = (each) => [
    named(each.name),
    `: ${each.row_count === null ? "rows not counted" : counted(each.row_count, "row")}`,
  ];
  return facts([
    ["Data subjects", capital(listing(found.data_subjects)) || gap("Not recorded")],
    ["Categories", lines(found.categories.map(kind))],
    [found.kind === "exposure" ? "Tables that it read" : "Size", lines(found.tables.map(size))],
    ["Recipients", listing(found.recipients.map(recipientWords)) || "None recorded"],
    ["Owner", found.owner],
    [
      "Decisions",
      found.decisions.length ? lines(found.decisions.map(decision)) : "Nobody had approved or rejected any of it",
    ],
  ]);
}
