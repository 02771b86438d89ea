// A few changes are told in full. Many are grouped, and can be searched and picked.

import { dataNamed } from "../../labels/categories.js";
import { changeTitle } from "../../labels/reviews.js";
import { FORMS } from "../../labels/tables.js";
import { activityName, capital, counted, distinct, listing, number } from "../../labels/text.js";
import { formWord, recipientsOf } from "../../labels/warehouse.js";
import { disclosure, fill, h } from "../../ui/dom.js";
import { field, select } from "../../ui/forms.js";
import { badge, groupBy, inPortions, riskBadges, statusBadge } from "../../ui/lists.js";
import { empty } from "../../ui/states.js";
import { changeLine, changeStory } from "./change.js";
import { onlyThese, tick } from "./checkboxes.js";

const MOST_IN_FULL = 2;
const MOST_UNGROUPED = 12;

const activitiesOf = (change) => listing(change.bindings.map((binding) => activityName(binding.activity)));

const GROUPINGS = {
  data: ["Category", ({ change }) => capital(dataNamed(change.categories))],
  activity: ["Activity", ({ change }) => activitiesOf(change) || "The project's rules and marks"],
  table: ["Table", ({ change }) => change.table || "The whole project"],
};

const FILTERS = {
  all: ["All changes", () => true],
  pending: ["Undecided", (view) => view.status === "pending"],
  special: ["Article 9 or 10 data", (view) => view.change.is_special],
  outside: ["Leaves the organisation", (view) => view.leaves_company],
  missing: ["Obligations missing", (view) => view.missing.length > 0],
  untraced: ["Not traced", ({ change }) => change.form === "assumed" || change.kind === "blind_spot"],
};

const weight = (view) => 4 * (view.status === "pending") + 2 * view.change.is_special + view.leaves_company;

export function changeList(page) {
  const changes = page.review.changes.toSorted((a, b) => weight(b) - weight(a));
  if (changes.length > MOST_UNGROUPED) return manyChanges(page, changes);
  if (changes.length > MOST_IN_FULL) {
    const rows = changes.map((view, at) => row(page, view, at === 0));
    return h("section.card.flush", h("h2.unseen", "The changes"), h("ul.rows", rows));
  }
  const head = (view) =>
    h("div.headline", tick(page, [view], view.change.summary), h("h2", changeTitle(view.change)), badgesOf([view]));
  return changes.map((view) =>
    h(
      "section.card.stack",
      changes.length > 1 ? head(view) : h("h2.unseen", "The change"),
      changeStory(page.review, view),
    ),
  );
}

function manyChanges(page, changes) {
  // Terms belong to activities, so those are the groups that can be decided in one go.
  const by = groupBy(changes, GROUPINGS.activity[1]).size > 1 ? "activity" : "data";
  const filters = Object.assign(page.filters, { words: "", only: "all", by, ...page.filters });
  const results = h("div");
  const choices = (options) => Object.entries(options).map(([value, [label]]) => [value, label]);
  const oninput = ({ target }) => {
    filters[target.name] = target.value;
    fill(results, groups(page, changes));
  };
  const toolbar = h(
    "div.toolbar",
    { role: "search", oninput },
    field("Search the changes", h("input", { type: "search", name: "words", value: filters.words })),
    field("Show", select({ name: "only" }, choices(FILTERS), filters.only)),
    field("Group by", select({ name: "by" }, choices(GROUPINGS), filters.by)),
  );
  return h("section.card.flush", h("h2.unseen", "The changes"), toolbar, fill(results, groups(page, changes)));
}

function groups(page, changes) {
  const { words, only, by } = page.filters;
  const wanted = words.toLowerCase().split(/\s+/);
  const textOf = ({ change }) =>
    [change.summary, activitiesOf(change), ...recipientsOf(change.bindings).map((each) => each.name)]
      .join(" ")
      .toLowerCase();
  const found = changes.filter((view) => FILTERS[only][1](view) && wanted.every((word) => textOf(view).includes(word)));
  if (!found.length) return empty("No change matches", "Try fewer words, or show all changes.", "h3");
  const [list, grouped] = [h("ul.rows"), [...groupBy(found, GROUPINGS[by][1])]];
  const isNarrowed = found.length < changes.length;
  return [
    h(
      "div.list-head",
      tick(page, found, "all that are shown"),
      h("span", { role: "status" }, isNarrowed && `${number(found.length)} of `, counted(changes.length, "change")),
      isNarrowed && onlyThese(page, found, "Decide only these"),
    ),
    list,
    inPortions(list, grouped, ([title, views]) => group(page, title, views, grouped.length === 1), 30),
  ];
}

function group(page, title, views, isOpen) {
  const tables = distinct(views.map(({ change }) => change.table).filter(Boolean));
  const forms = Object.keys(FORMS).filter((form) => views.some(({ change }) => change.form === form));
  const outsiders = recipientsOf(views.flatMap(({ change }) => change.bindings)).filter((each) => each.outside);
  const about = [
    counted(views.length, "change") + (tables.length > 1 ? ` in ${counted(tables.length, "table")}` : ""),
    page.filters.by !== "data" && dataNamed(views.flatMap(({ change }) => change.categories)),
    listing(forms.map((form) => formWord(form))),
    outsiders.length &&
      `to ${listing(
        outsiders.map((each) => each.name),
        3,
      )}`,
  ];
  const summary = h(
    "div",
    h("div.headline", h("strong", title), badgesOf(views)),
    h("small", about.filter(Boolean).join(" · ")),
  );
  const body = () => {
    const list = h("ul.rows");
    return [
      onlyThese(page, views, "Decide only this group"),
      list,
      inPortions(list, views, (view) => row(page, view), 20),
    ];
  };
  return h("li.ticked", tick(page, views, title), disclosure("details.fold", summary, body, { isOpen }));
}

function row(page, view, isOpen = false) {
  const [title, detail] = changeLine(view.change);
  const summary = h("div", h("div.headline", title, badgesOf([view])), detail);
  const body = () => h("div.stack", changeStory(page.review, view), onlyThese(page, [view], "Decide only this change"));
  return h(
    "li.ticked",
    tick(page, [view], view.change.summary),
    disclosure("details.fold.change", summary, body, { isOpen }),
  );
}

function badgesOf(views) {
  const undecided = views.filter((view) => view.status === "pending");
  const decided = [...groupBy(views, (view) => view.status)].filter(([status]) => status !== "pending");
  return [
    riskBadges({
      isSpecial: views.some((view) => view.change.is_special),
      categories: views.flatMap((view) => view.change.categories),
      goesOutside: views.some((view) => view.leaves_company),
    }),
    undecided.some((view) => view.missing.length) && badge("Obligations missing", "bad"),
    decided.map(([status, some]) =>
      statusBadge(status, some.length < views.length ? `${number(some.length)} ${status}` : undefined),
    ),
  ];
}
