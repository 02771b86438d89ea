// For an access or erasure request: every table that holds one category.

import { get, ofProject } from "../../api.js";
import { learnCategories } from "../../labels/categories.js";
import { LASTING_COPIES } from "../../labels/tables.js";
import { capital, capitalLabel, counted, listing, period } from "../../labels/text.js";
import { formWord, recipientWords, storageWords } from "../../labels/warehouse.js";
import { linkTo, setQuery } from "../../routes.js";
import { h, named } from "../../ui/dom.js";
import { field, lookupForm, select } from "../../ui/forms.js";
import { glossary } from "../../ui/glossary.js";
import { badge, gap, lines, table } from "../../ui/lists.js";
import { empty, region } from "../../ui/states.js";
import { categoryChoices, caveats, columnName, inProject, mapPage, provenance, withoutDefaultBranch } from "./common.js";
import { confirmDropped } from "./dropped.js";

export async function render(context) {
  const { project, query } = context;
  const nothing = withoutDefaultBranch(context);
  if (nothing) return mapPage(context, nothing);
  const map = await get(ofProject(project, "map"));
  learnCategories(map.categories);
  const results = region("div.stack");
  const ask = ({ category }) => {
    setQuery({ category });
    results.load(async () =>
      category
        ? answer(context, await get(ofProject(project, "where"), { category }), () => ask({ category }))
        : empty(
            "Someone asks for their data, or for its erasure",
            "Choose a category to list every table that holds it.",
          ),
    );
  };
  ask(query);
  const choice = select({ name: "category" }, [["", "Choose…"], ...categoryChoices(map)], query.category);
  return mapPage(context, lookupForm(ask, field("Category", choice)), results.element);
}

const lastingFirst = (tables) => tables.toSorted((a, b) => !a.outlives_rebuild - !b.outlives_rebuild);

function answer(context, found, reload) {
  const lasting = found.tables.filter((each) => each.outlives_rebuild);
  const [ordered, linked] = [lastingFirst(found.tables), lastingFirst(found.linked_tables)];
  const headings = ["Table", "Held in", "Find the person by", "On erasure at the source", "Retention", "Recipients"];
  const title = `${capital(found.category.label)}: ${counted(ordered.length, "table")}`;
  const lead = lasting.length
    ? `Listed first: ${counted(lasting.length, "table")} that erasing at the source does not reach.`
    : "None of them keeps rows of its own once the sources are erased and the warehouse is rebuilt.";
  const linkedTitle = `Linked by a person's key: ${counted(linked.length, "table")}`;
  const listed = (caption, tables) =>
    h(
      "div.card.flush",
      table(caption, headings, tables, (each) => cells(context, each, reload)),
    );
  return [
    h("div", { role: "status" }, h("h2", title), ordered.length && h("p.quiet", lead)),
    caveats(found),
    ordered.length && listed(title, ordered),
    linked.length && [
      h("div", h("h2", linkedTitle), h("p.quiet", "They lack this category, but their rows are about people too.")),
      listed(linkedTitle, linked),
    ],
    glossary(),
    provenance(found),
  ];
}

function cells(context, copy, reload) {
  const column = (each) => [
    columnName(each.name),
    h("small", each.form && formWord(each.form), each.form && each.type && ", ", each.type.toLowerCase()),
    each.dropped && h("small", "Dropped from the model, and still in the table"),
  ];
  const href = linkTo("map", { project: context.project, table: inProject(copy, copy.unique_id) });
  const title = named(inProject(copy, copy.name));
  const name = copy.columns.length || copy.shaped ? h("a.to-table", { href }, title) : title;
  const size = copy.row_count !== null && `, ${counted(copy.row_count, "row")}`;
  const keys = copy.find_person_by.map((each) =>
    each.form && each.form !== "raw"
      ? [named(each.name), h("span.quiet", ` (${formWord(each.form)})`)]
      : named(each.name),
  );
  return [
    [name, h("small", storageWords(copy.storage), size), h("small", named(copy.relation))],
    lines([
      ...copy.columns.map(column),
      ...(copy.shaped && !copy.columns.length ? [[columnName(null), h("small", formWord("shaped"))]] : []),
    ]),
    keys.length ? keys.map((key, at) => [at > 0 && ", ", key]) : "No known column",
    [erasure(copy), copy.left_behind && confirmDropped({ ...context, project: copy.project ?? context.project }, copy.relation, reload)],
    listing([...copy.retention_days.map(period), ...copy.retention_criteria]) || gap("Not stated"),
    copy.recipients.length ? lines(copy.recipients.map(recipientWords)) : "None recorded",
  ];
}

function erasure({ outlives_rebuild: lasting, refilled_from: above, storage }) {
  const from = lasting === "refilled" ? `: ${listing(above)}` : "";
  if (lasting)
    return [badge("This copy stays", "warn"), h("small", `${capitalLabel(LASTING_COPIES, lasting)}${from}.`)];
  if (storage === "source") return "This is a source";
  return storage === "view" ? "Follows what it reads" : "Follows when rebuilt";
}
