// The SQL for one person's request, for every project. What is typed here is kept in no draft and in no address.

import { get, post, saveAs } from "../../api.js";
import { categoryName, learnCategories } from "../../labels/categories.js";
import { capital } from "../../labels/text.js";
import { versionWords } from "../../labels/warehouse.js";
import { disclosure, fill, focusOn, h } from "../../ui/dom.js";
import { actions, areFilledIn, field, select } from "../../ui/forms.js";
import { empty, explain, notice } from "../../ui/states.js";
import { mapPage } from "./common.js";

const LEAD =
  "Get the SQL that your data team runs for this person, in every project. Nothing that you type is stored or logged.";
const SCRIPTS = { access: "access script", erase: "erasure script" };
// Too many people share these, or they say nothing of what a value is.
const NOT_OFFERED = ["name", "address", "biometric", "unspecified"];

export async function render(context) {
  // Only the list of categories is wanted, which a map has even when no table matches.
  const hasBuilds = context.projects.some((each) => each.newest);
  const categories = hasBuilds ? (await get("/api/map", { table: "?" })).categories : [];
  learnCategories(categories);
  const ids = new Set(categories.filter((each) => each.identifier).map((each) => each.id));
  const choices = [...ids].filter((id) => !NOT_OFFERED.includes(id)).map((id) => [id, capital(categoryName(id))]);
  if (!choices.length)
    return mapPage(context, empty("Nobody can be found yet", "No project has marked an identifier of one person."));

  const [rows, results] = [h("div.stack"), h("div.stack")];
  function addRow() {
    const value = h("input", { required: !rows.firstChild, autocomplete: "off", spellcheck: "false" });
    rows.append(h("div.toolbar", field("Kind of identifier", select({}, choices, "email")), field("Value", value)));
    return value;
  }
  addRow();

  let asked = null;
  const write = (kind) => async () => {
    if (!areFilledIn(form.elements)) return;
    const pairs = [...rows.children].map((row) => [
      row.querySelector("select").value,
      row.querySelector("input").value,
    ]);
    const by = pairs.filter(([, value]) => value.trim()).map((pair) => pair.join("="));
    const mine = (asked = Symbol());
    const { scripts } = await post("/api/subject-scripts", { kind, by });
    const cards = scripts.map((each) => scriptCard(each, kind));
    if (mine === asked) focusOn(fill(results, cards).querySelector("h2"));
  };
  // A script must never stand under another person's identifiers.
  const oninput = () => {
    asked = null;
    fill(results);
  };
  const form = h(
    "form.card.stack",
    { onsubmit: (event) => event.preventDefault(), oninput },
    h("p", LEAD),
    rows,
    actions(
      ["button.primary", "Write the access script", write("access")],
      ["button", "Write the erasure script", write("erase")],
      ["button.plain", "Add another identifier", () => addRow().focus()],
    ),
  );
  return mapPage(context, form, results);
}

/** Projects that read each other's tables share one script. */
function scriptCard({ builds, script, problem }, kind) {
  const projects = Object.keys(builds);
  const [names, isOne] = [projects.join(", "), projects.length === 1];
  const card = (...content) =>
    h("section.card.stack", { "aria-label": names }, h("h2", `${names}: ${SCRIPTS[kind]}`), content);
  if (problem) {
    const subject = isOne ? "This project was" : "These projects were";
    return card(notice("warn", h("strong", `${subject} not searched. `), explain(problem)));
  }
  const notes = script.slice(0, script.indexOf("\n\n")).replace(/^-- ?/gm, "");
  const save = () => saveAs(URL.createObjectURL(new Blob([script])), `${projects[0]}-${kind}.sql`);
  const source = isOne ? versionWords(builds[projects[0]]) : "the default branches of these linked projects";
  return card(
    h("p.hint", `From ${source}. The file holds the identifiers, so delete it once it has run.`),
    h("div.buttons", h("button", { onclick: save }, `Download the ${SCRIPTS[kind]}`)),
    disclosure("details.fold", "What it covers, and what it does not", () => h("p.script-notes", notes), {
      isOpen: true,
    }),
  );
}
