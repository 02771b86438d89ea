// One table or exposure of the map, down to each column's route and obligations.

import { get, ofProject } from "../../api.js";
import { pathFigure } from "../../draw/path.js";
import { dataNamed } from "../../labels/categories.js";
import { FLOW_STATUSES } from "../../labels/tables.js";
import { activityName, capital, joined, listing } from "../../labels/text.js";
import { flowStatusName, formWord, recipientsOf, storageWords } from "../../labels/warehouse.js";
import { currentRoute, linkTo } from "../../routes.js";
import { disclosure, h } from "../../ui/dom.js";
import { badge, category, facts, flowBadge, groupBy, inPortions } from "../../ui/lists.js";
import { obligationsOf } from "../../ui/obligations.js";
import { lazily, notice } from "../../ui/states.js";
import { columnName, inProject, leftBehind } from "./common.js";

const MOST_ROUTES = 5;
const SEARCHES = ["q", "category", "activity", "status"];

const nameOf = (node) => inProject(node, node.name);

export function tableCard(project, graph, node, onChoose) {
  const links = (ids) =>
    ids.length && joined(ids.map((id) => h("button.plain.to-table", { onclick: () => onChoose(id) }, nameOf(graph.node(id)))));
  const columns = [...groupBy(node.columns, (column) => `${column.name} ${column.category}`).values()];
  const list = h("ul.rows.boxed");
  const isNarrowed = SEARCHES.some((name) => currentRoute().query[name]);
  return h(
    "section.card.stack",
    h("div.headline", h("h2", nameOf(node)), badge(storageWords(node.materialized || node.kind))),
    node.label && h("p", node.label),
    node.description && h("p.description", node.description),
    node.left_behind && leftBehind(),
    node.blind_spots.map((reason) => notice("warn", h("strong", "Blind spot. "), reason)),
    facts([
      ["Activity", listing(node.activities.map(activityName)) || "None accounts for it"],
      ["Gets data from", links(graph.feeders(node.id))],
      ["Passes data to", links(graph.readers(node.id))],
      node.shaped_by.length && [
        "Rows picked by",
        `${capital(dataNamed(node.shaped_by, Infinity))}. Merely being in this table can reveal something about a person.`,
      ],
    ]),
    isNarrowed &&
      h(
        "p.quiet",
        "This shows only what matches your search. ",
        h("a", { href: linkTo("map", { project, table: node.id }) }, "See all of it"),
      ),
    columns.length && [list, inPortions(list, columns, (alike) => columnRow(project, node, alike), 25)],
    h("a", { href: linkTo("held", { project, table: node.id }) }, "What did it hold on an earlier date?"),
  );
}

function columnRow(project, node, alike) {
  const [column] = alike;
  const statuses = Object.keys(FLOW_STATUSES).filter((status) => alike.some((each) => each.status === status));
  const summary = h(
    "div.column-row",
    h("span", columnName(column.name)),
    h("span", category(column.category)),
    h("span.quiet", formWord(column.form)),
    h(
      "span.headline",
      statuses.map((status) => flowBadge(status)),
    ),
  );
  return h(
    "li",
    disclosure("details.fold", summary, () => lazily(() => routesInto(project, node, column), "div.stack")),
  );
}

async function routesInto(project, node, column) {
  const query = { table: node.unique_id ?? node.id, column: column.name, category: column.category, limit: MOST_ROUTES };
  const page = await get(ofProject(node.project ?? project, "flows"), query);
  const route = (flow) => [
    pathFigure(flow.path, recipientsOf(flow.bindings), "Held in"),
    flow.bindings.map((binding) => obligationsOf(binding)),
    flow.reviewer && h("p.quiet", `${flowStatusName(flow.status)} by ${flow.reviewer}.`),
  ];
  return [
    page.items.length ? page.items.map(route) : h("p.quiet", "The project no longer writes this. Its old values stay."),
    page.next_cursor && h("p.hint", "It has more origins than these. The record lists them all."),
  ];
}
