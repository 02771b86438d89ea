// The gaps in the record, by activity, so that one answer closes many.

import { get, getAll, ofProject, post } from "../api.js";
import { learnCategories } from "../labels/categories.js";
import { suppliedWords } from "../labels/law.js";
import { OBLIGATIONS, REQUIRED } from "../labels/tables.js";
import { activityName, counted, distinct, label, listing, nodeName } from "../labels/text.js";
import { lacks, partsOf } from "../requirements.js";
import { linkTo } from "../routes.js";
import { writeDraft } from "../session/storage.js";
import { fill, focusOn, h } from "../ui/dom.js";
import { actions, areFilledIn, cautions, checkbox, draftDisclosure, draftForm, field, prose } from "../ui/forms.js";
import { pageHead } from "../ui/frame.js";
import { category, facts, groupBy, lines, table } from "../ui/lists.js";
import { obligationFields } from "../ui/obligation-fields.js";
import { empty, news, notice } from "../ui/states.js";
import { withoutDefaultBranch } from "./map/common.js";

const LEAD =
  "Gaps in the obligations on which data is already used. An answer fills them in the record, and approves nothing.";
const STATED = "If the project itself states this, only your data team can change it.";

export async function render(context) {
  const { project } = context;
  const head = pageHead(context, "Open items", LEAD);
  const nothing = withoutDefaultBranch(context);
  if (nothing) return h("div.page", head, nothing);
  const fetchItems = () => Promise.all(["open-items", "answers"].map((path) => getAll(ofProject(project, path))));
  const [first, map] = await Promise.all([fetchItems(), get(ofProject(project, "map"))]);
  learnCategories(map.categories);
  const page = h("div.page");

  function show([open, answers], result) {
    const onAnswered = async (effects) => show(await fetchItems(), outcome(effects));
    const answerTo = (item) => answers.find((each) => each.activity === item.activity && each.category === item.category);
    const items = open.map((item) => ({ ...item, answered: answerTo(item)?.obligations ?? {} }));
    const answerable = items.filter((item) => !isOfRetentionTest(item));
    const cards = [...groupBy(answerable, (item) => item.activity)].map(([activity, own]) =>
      card(context, activity, own, onAnswered),
    );
    if (answerable.length < items.length) cards.push(retentionCard(items.filter(isOfRetentionTest)));
    fill(
      page,
      head,
      result,
      cards.length
        ? cards
        : empty("No open items", "Every marked use of personal data has its obligations documented."),
      h(
        "p.hint",
        "The ",
        h("a", { href: linkTo("record", { project }) }, "record"),
        " may have other gaps, such as an impact assessment or the security measures. Tell your data team the answers: ",
        "they write them into the project's policy.",
      ),
      answersCard(context, answers, onAnswered),
    );
    focusOn(result);
  }

  show(first);
  return page;
}

/** A reply to a request that was sent before has no effect to tell. */
function outcome(effects) {
  const all = (part) => effects.flatMap((effect) => effect?.[part] ?? []);
  // As in the record, what several categories lack is one gap.
  const closed = distinct(all("closed").map((each) => each.message)).length;
  const [opened, kept] = [all("opened"), all("not_applied")];
  const names = listing(kept.map((name) => label(OBLIGATIONS, name)));
  return news(
    notice(
      kept.length ? "warn" : "good",
      closed ? `Your answer closed ${counted(closed, "gap")}.` : "Your answer is saved.",
      opened.length && ` It raises a further point: ${distinct(opened.map((each) => each.message)).join(" ")}`,
      kept.length && ` For some of the data, the ${names} that the project or an approval states still holds.`,
    ),
  );
}

function answersCard({ project, me }, answers, onAnswered) {
  function correction({ activity, category: id, obligations: given }, draft) {
    const [fields, reason, requestId] = [obligationFields(), prose("reason"), crypto.randomUUID()];
    async function send() {
      if (!areFilledIn(form.elements)) return;
      const body = { activity, category: id, obligations: fields.values(), reason: reason.value, request_id: requestId };
      const { effect } = await post(ofProject(project, "answers"), body);
      writeDraft(draft, null);
      await onAnswered([effect]);
    }
    const why = field("Reason", reason, "What you leave empty stays as it was.");
    const warnings = cautions();
    const buttons = actions(["button.primary", "Save correction", send]);
    const form = draftForm(draft, fields.element, warnings.element, why, buttons);
    function arrange() {
      fields.arrange({ shown: Object.keys(OBLIGATIONS).filter((name) => given[name] != null) });
      warnings.show(fields.doubts());
    }
    form.addEventListener("input", arrange);
    arrange();
    return form;
  }
  function row(answer) {
    const draft = `correction.${project}.${answer.activity}.${answer.category}`;
    return h(
      "div.stack",
      h("h3", activityName(answer.activity), " · ", category(answer.category)),
      facts([...suppliedWords(answer.obligations), ["Last answered by", `${answer.reviewer}: ${answer.reason}`]]),
      me.role !== "viewer" && draftDisclosure("details.answer", "Correct it", () => correction(answer, draft), draft),
    );
  }
  return answers.length && h("section.card.stack", { "aria-label": "Answers" }, h("h2", "Answers given"), answers.map(row));
}

function card({ project, me }, activity, items, onAnswered) {
  const tables = distinct(items.flatMap((item) => item.tables));
  const draft = `answer.${project}.${activity}`;
  const alike = [...groupBy(items, (item) => item.problems.map((problem) => problem.message).join()).values()];
  const cells = (some) => [
    lines(some[0].problems.map((problem) => [problem.message, isStated(problem) && h("small", STATED)])),
    lines(some.map((item) => [category(item.category), " ", tablesLink(project, item)])),
  ];
  const form = () => answerForm(project, draft, items, onAnswered);
  return h(
    "section.card.stack",
    { "aria-label": activityName(activity) },
    h(
      "div",
      h("h2", activityName(activity)),
      h("p.quiet", `${counted(items.length, "category", "categories")} in ${counted(tables.length, "table")}`),
    ),
    table(`Gaps of ${activityName(activity)}`, ["What is open", "For which data"], alike, cells),
    me.role !== "viewer" && draftDisclosure("details.answer", answerLabel(items), form, draft),
  );
}

const isOfRetentionTest = (item) => item.problems.every((problem) => problem.field === "retention_from");

function retentionCard(items) {
  const title = "Retention that is overdue or not checked";
  return h(
    "section.card.stack",
    { "aria-label": title },
    h("div", h("h2", title), h("p.quiet", "Nothing shows that these tables lose their old rows on time. Pass this on to your data team, who close it with a test.")),
    lines(distinct(items.flatMap((item) => item.problems.map((problem) => problem.message)))),
  );
}

function tablesLink(project, { activity, category, tables }) {
  const href = linkTo("map", { project, activity, category });
  return h("a", { href, title: listing(tables.map(nodeName), 10) }, `in ${counted(tables.length, "table")}`);
}

/** The value is there, but will not do. */
const isStated = ({ code }) =>
  ["country_not_adequate", "missing_transfer_mechanism", "retention_over_ceiling"].includes(code);

function answerLabel(items) {
  if (items.every((item) => item.problems.every(isStated))) return "Correct an earlier answer";
  return items.length > 1 ? `Answer for ${items.length} categories at once` : "Answer";
}

function answerForm(project, draft, items, onAnswered) {
  const [fields, reason, requestId] = [obligationFields(), prose("reason"), crypto.randomUUID()];
  const ticks = items.map((item) => checkbox({ name: `for.${item.category}`, checked: true }, category(item.category)));
  const chosen = () => items.filter((_, at) => ticks[at].control.checked);
  const [hint, warnings] = [news(), cautions()];

  async function send() {
    if (!areFilledIn(form.elements)) return;
    const answers = chosen()
      .map((item) => answerFor(item, fields.values()))
      .filter((each) => Object.keys(each.obligations).length);
    fill(hint, !answers.length && notice("warn", "Tick a category, and fill in at least one of its obligations."));
    if (!answers.length) return;
    const [signed, effects] = [{ reason: reason.value, request_id: requestId }, []];
    for (const answer of answers) effects.push((await post(ofProject(project, "answers"), { ...answer, ...signed })).effect);
    writeDraft(draft, null);
    await onAnswered(effects);
  }

  const form = draftForm(
    draft,
    items.length > 1 && h("fieldset.ticks", h("legend", "This answer is for"), ticks),
    fields.element,
    warnings.element,
    field("Reason", reason, "It stays in the audit log. Leave empty whichever obligations you do not know yet."),
    actions(["button.primary", "Save answer", send]),
    hint,
  );
  function arrange() {
    fields.arrange({ shown: chosen().flatMap(openFields) });
    warnings.show(fields.doubts());
  }
  form.addEventListener("input", arrange);
  arrange();
  return form;
}

const openFields = (item) =>
  item.problems.flatMap(({ code, field }) =>
    code === "retention_over_origin" ? [field, "longer_retention_reason"] : field,
  );

/** It outranks what a category only inherits. An earlier answer stands, except where it left something open. */
function answerFor(item, values) {
  const open = openFields(item).flatMap(partsOf);
  const isWanted = (name) =>
    open.includes(name) ||
    (name === "balancing_test" ? values.legal_basis && isWanted("legal_basis") : isGeneral(name) && lacks(item.answered, name));
  const obligations = Object.fromEntries(Object.entries(values).filter(([name]) => isWanted(name)));
  return { activity: item.activity, category: item.category, obligations };
}

const isGeneral = (name) => REQUIRED.flatMap(partsOf).includes(name);
