// Search among the tables that hold personal data, with their lineage drawn.

import { get, ofProject } from "../../api.js";
import { learnCategories } from "../../labels/categories.js";
import { FLOW_STATUSES } from "../../labels/tables.js";
import { activityName, capital, counted, number } from "../../labels/text.js";
import { flowStatusName } from "../../labels/warehouse.js";
import { setQuery } from "../../routes.js";
import { breakable, fill, focusOn, h } from "../../ui/dom.js";
import { field, lookupForm, select } from "../../ui/forms.js";
import { glossary } from "../../ui/glossary.js";
import { inPortions, riskBadges } from "../../ui/lists.js";
import { empty, region } from "../../ui/states.js";
import { categoryChoices, inProject, mapPage, provenance, withoutDefaultBranch } from "./common.js";
import { MOST_DRAWN, picture } from "./diagram.js";
import { Graph } from "./graph.js";
import { tableCard } from "./table-card.js";

export async function render(context) {
  const { project, query } = context;
  const nothing = withoutDefaultBranch(context);
  if (nothing) return mapPage(context, nothing);
  const search = ({ q, category, activity, status }) =>
    get(ofProject(project, "map"), { q, category, activity, status });
  const first = await search(query);
  learnCategories(first.categories);
  if (!first.categories.length) {
    return mapPage(
      context,
      empty("No personal data is marked", "That does not mean there is none. Ask your data team to mark its columns."),
    );
  }
  const results = region("div.stack");
  // A very large project's map is cut short, and may lack the table that a link names.
  const isMissing = query.table && !first.nodes.some((node) => node.id === query.table);
  const ofTable = () => get(ofProject(project, "map"), { table: query.table });
  results.load(async () => explorer(project, isMissing ? await ofTable() : first, query.table));
  const ask = (values) => {
    setQuery({ ...values, table: null });
    results.load(async () => explorer(project, await search(values)));
  };
  return mapPage(context, searchForm(first, query, ask), results.element);
}

function searchForm(map, query, ask) {
  const choice = (name, choices) => select({ name }, [["", "Any"], ...choices], query[name]);
  const activities = map.activities.map((name) => [name, activityName(name)]);
  const statuses = Object.keys(FLOW_STATUSES).map((status) => [status, flowStatusName(status)]);
  return lookupForm(
    ask,
    field("Table, column or other words", h("input", { type: "search", name: "q", value: query.q })),
    field("Category", choice("category", categoryChoices(map))),
    field("Activity", choice("activity", activities)),
    field("Review", choice("status", statuses)),
    h("button", "Search"),
  );
}

function explorer(project, map, wanted) {
  if (!map.nodes.length) return empty("No table matches", "Try fewer words, or widen the choices.");
  const graph = new Graph(map);
  const listed = graph.listed();
  const [list, detail] = [h("ul.rows"), h("div.stack")];
  let chosen = null;

  function choose(id) {
    chosen = id;
    for (const button of list.querySelectorAll("button")) button.ariaPressed = String(button.value === id);
    fill(detail, picture(graph, id, pick), id && tableCard(project, graph, graph.node(id), pick));
  }
  function pick(id) {
    const hadFocus = detail.contains(document.activeElement);
    setQuery({ table: id });
    choose(id);
    if (hadFocus) focusOn(detail, { preventScroll: true });
    detail.firstChild.scrollIntoView({ block: "nearest" });
  }
  const entry = (node) =>
    h(
      "li",
      h(
        "button.table-row",
        { value: node.id, "aria-pressed": String(node.id === chosen), onclick: () => pick(node.id) },
        h("strong", breakable(inProject(node, node.name))),
        h("small", node.kind === "exposure" ? node.label || "Exposure" : capital(graph.contents(node, 3))),
        riskBadges({ isSpecial: graph.isSpecial(node), categories: graph.categoriesOf(node) }),
      ),
    );

  const more = inPortions(list, listed, entry, 100);
  choose(graph.node(wanted) ? wanted : graph.size > MOST_DRAWN ? graph.busiest(listed).id : null);
  const tables = listed.filter((node) => node.kind !== "exposure").length;
  const cut = map.matching_tables > tables && `. Search to see beyond the first ${number(tables)}`;
  const heading = h("h2.list-head", { "aria-live": "polite" }, counted(map.matching_tables, "table"), cut);
  return [
    h("div.explorer", h("section.card.flush.tables", heading, h("div.scroll", list, more)), detail),
    glossary(),
    provenance(map),
  ];
}
