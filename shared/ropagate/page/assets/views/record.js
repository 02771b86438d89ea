// The Article 30 record, now or as of a date, to read and to download.

import { ALL_PROJECTS, download, get, ofProject } from "../api.js";
import { dataNamed, learnCategories } from "../labels/categories.js";
import { obligationName, obligationWords, onwardTransfers } from "../labels/law.js";
import { activityName, capital, counted, day, distinct, joined, listing, moment, spaced, today } from "../labels/text.js";
import { formWord, recipientWords } from "../labels/warehouse.js";
import { lacks } from "../requirements.js";
import { linkTo, setQuery } from "../routes.js";
import { fill, h, named } from "../ui/dom.js";
import { actions, dateField, lookupForm } from "../ui/forms.js";
import { pageHead } from "../ui/frame.js";
import { glossary } from "../ui/glossary.js";
import { badge, category, facts, flowBadge, gap, groupBy, lines, table } from "../ui/lists.js";
import { empty, news, notice, region } from "../ui/states.js";
import { progressWords } from "./due.js";
import { caveats, ifTooEarly, inProject, reviewBadges, withoutDefaultBranch } from "./map/common.js";

const FORMATS = { xlsx: "Excel", html: "For printing", csv: "CSV", json: "JSON", pack: "Auditor's pack" };

export async function render(context) {
  const { project, query } = context;
  const head = pageHead(
    context,
    "Record of processing",
    "The Article 30 record, written from what the warehouse's code does.",
  );
  const nothing = withoutDefaultBranch(context);
  if (nothing) return h("div.page", head, nothing);
  const [path, results] = [ofProject(project, "record"), region("div.stack")];
  const isAll = project === ALL_PROJECTS;
  let asOf;
  const ask = (values) => {
    setQuery({ as_of: (asOf = values.as_of) });
    results.load(() => get(path, { as_of: asOf, flows: "false" }).then((record) => recordOf(project, record), ifTooEarly));
  };
  ask(query);
  const outcome = news();
  async function save(format) {
    const [kind, ending] = format === "pack" ? ["pack", "zip"] : ["record", format];
    const name = [isAll ? "all-projects" : project, kind, asOf].filter(Boolean).join("-");
    await download(path, { format, as_of: asOf }, `${name}.${ending}`);
    if (format === "pack") fill(outcome, packNotice(project));
  }
  const formats = Object.entries(FORMATS).filter(([format]) => !isAll || format !== "pack");
  const buttons = formats.map(([format, label]) => ["button", label, () => save(format)]);
  const downloads = h(
    "div.field.downloads",
    { role: "group", "aria-label": "Download" },
    h("span.label", "Download"),
    actions(...buttons),
  );
  return h(
    "div.page",
    head,
    lookupForm(ask, dateField("As of (today if empty)", query.as_of), downloads),
    isAll && h("p.hint", "An auditor's pack is of one project. Choose the project to get it."),
    outcome,
    results.element,
  );
}

const packNotice = (project) =>
  notice(
    "good",
    "The pack is made. Its digest, a code with which the auditor checks that nothing was altered, is in the ",
    h("a", { href: linkTo("audit", { project }) }, "audit log"),
    ". Send it separately from the pack.",
  );

function recordOf(project, record) {
  learnCategories(Object.values(record.categories));
  const entries = [...record.activities, record.outside_activities].filter(Boolean);
  const { as_of: asOf, built_at: builtAt } = record.provenance;
  const withGaps = entries.filter((entry) => entry.gaps.length).length;
  const toView = (name) => (project === ALL_PROJECTS ? linkTo("organisation") : linkTo(name, { project }));
  const toItems = !asOf && [
    "You can fill in missing obligations under ",
    h("a", { href: toView("open-items") }, "open items"),
    "; your data team adds the rest to the project.",
  ];
  return [
    asOf &&
      asOf.slice(0, 10) < today() &&
      notice("info", `This is the record as it stood at the end of ${day(asOf)} (UTC).`),
    withGaps &&
      notice("warn", `Gaps remain in ${withGaps} of ${counted(entries.length, "entry", "entries")}. `, toItems),
    h("p", `${progressWords(record.progress)}. `, h("a", { href: toView("due") }, "See the reviews")),
    controllerCard(record),
    entries.length
      ? entries.map((entry) => activityCard(entry, record))
      : empty("No processing is recorded", "No activity is described, and no column is marked as personal data."),
    linkedCard(record.linked_tables),
    caveats(record),
    glossary(),
    h(
      "p.hint",
      [
        builtAt && `From the project as of ${moment(builtAt)}.`,
        ...record.scope,
        "The downloads also list every table and column.",
      ]
        .filter(Boolean)
        .join(" "),
    ),
  ];
}

function linkedCard(tables) {
  const cells = (each) => [
    named(each.name),
    listing(each.keys),
    listing(each.activities.map(activityName)) || activityName(null),
    flowBadge(each.review),
  ];
  return (
    tables.length &&
    h(
      "section.card.stack",
      h("h2", "Linked tables"),
      h("p.quiet", "No marked column reaches these, but their rows carry a person's key."),
      table("Linked tables", ["Table", "Keys", "Activity", "Review"], tables, cells),
    )
  );
}

/** The optional fields of the regulators' templates, as far as the policy fills them in. */
function furtherFacts({ on_behalf_of: _, compatibility: __, ...details }) {
  const words = (value) => (typeof value === "boolean" ? (value ? "Yes" : "No") : value.name ? contact(value) : value);
  const given = Object.entries(details).map(([name, value]) => [capital(spaced(name)), [value ?? []].flat()]);
  return given.map(([name, values]) => [name, values.length && lines(values.map(words))]);
}

const contact = (who) => who && [who.name, who.address, who.email, who.phone].filter(Boolean).join(", ");

function retentionLines(checks) {
  const words = ({ state, checked_on: on, overdue_rows: rows }) =>
    ({ checked: `checked on ${on}`, overdue: `${counted(rows, "row")} overdue on ${on}` })[state] ?? "not checked";
  return [...groupBy(checks, words)].map(([said, alike]) => `${listing(alike.map((each) => each.table))}: ${said}`);
}

function controllerCard({ controller, security_measures: measures, gaps }) {
  return h(
    "section.card.stack",
    h("h2", "Who is responsible"),
    facts([
      ["Controller", contact(controller) || gap()],
      ["Data protection officer", contact(controller?.dpo)],
      ["Representative", contact(controller?.representative)],
      ["Joint controllers", controller?.joint_controllers.length && lines(controller.joint_controllers.map(contact))],
      ["Security measures", measures.length && lines(measures)],
      ["Gaps", gaps.length && lines(gaps.map((each) => gap(each.message)))],
    ]),
  );
}

function activityCard(entry, record) {
  const measures = entry.security_measures.filter((each) => !record.security_measures.includes(each));
  const [title, isProcessor] = [inProject(entry, activityName(entry.name)), entry.details.on_behalf_of.length > 0];
  const gapLine = (each) =>
    gap(
      each.categories.length && each.categories.length < entry.uses.length
        ? `${capital(dataNamed(each.categories))}: ${each.message}`
        : each.message,
    );
  const alike = [...groupBy(entry.uses, (use) => JSON.stringify([use.obligations, onwardTransfers(use.recipients)])).values()];
  return h(
    "section.card.stack",
    { "aria-label": title },
    h(
      "div.headline",
      h("h2", title),
      entry.gaps.length && badge(counted(entry.gaps.length, "gap"), "bad"),
      reviewBadges(entry.review),
    ),
    facts([
      ["Controller", contact(entry.controller)],
      ["On behalf of", isProcessor && lines(entry.details.on_behalf_of.map(contact))],
      ["Purpose", entry.purposes.length ? lines(entry.purposes) : !isProcessor && gap()],
      ["Data subjects", capital(listing(entry.data_subjects)) || gap()],
      ["Recipients", listing(entry.recipients.map(recipientWords)) || "None recorded"],
      ["Collected from", entry.data_source],
      ["Owner", entry.owner],
      [record.security_measures.length ? "Further security" : "Security measures", measures.length && lines(measures)],
      ["Reviewed by", listing(entry.decisions.map((each) => each.reviewer))],
      [
        "Next review",
        entry.due?.due_at &&
          (entry.due.status === "due" ? gap(`Due since ${day(entry.due.due_at)}`) : day(entry.due.due_at)),
      ],
      ["Collected for", distinct(entry.uses.flatMap((use) => use.collected_for)).join("; ")],
      ["Why that is compatible", listing(entry.uses.flatMap((use) => use.compatibility).filter(Boolean))],
      ["Contracts", listing(entry.parties.filter((each) => each.contract).map((each) => `${each.name}: ${each.contract}`))],
      ...furtherFacts(entry.details),
      ["Screening", entry.screening.criteria.length && lines(entry.screening.criteria.map((each) => each.evidence))],
      ["Impact assessment", entry.impact_assessment],
      ["Retention checks", entry.retention_checks.length && lines(retentionLines(entry.retention_checks))],
      ["Gaps", entry.gaps.length && lines(entry.gaps.map(gapLine))],
    ]),
    alike.length &&
      table(`Data used for ${title}`, ["Categories", "Legal basis", "Retention", "Transfer"], alike, (uses) =>
        cells(uses, isProcessor),
      ),
  );
}

function cells(uses, isProcessor) {
  const [{ obligations }, onward] = [uses[0], onwardTransfers(uses[0].recipients)];
  const absent = (name) => (isProcessor && name !== "transfer" ? "For the controller to state" : gap());
  const value = (name) =>
    lacks(obligations, name) ? absent(name) : obligations[name] && obligationWords(name, obligations[name]);
  const notes = (...names) =>
    names.filter((name) => obligations[name]).map((name) => h("small", `${obligationName(name)}: ${value(name)}`));
  return [
    lines(uses.map((use) => [category(use.category.id), h("span.quiet", " · ", joined(use.forms.map(formWord)))])),
    [value("legal_basis"), notes("article_9_condition", "authorising_law", "balancing_test")],
    [value("retention_days"), notes("retention_criterion", "longer_retention_reason")],
    lines([onward.length && obligations.transfer === "none" ? "None by this activity" : value("transfer"), ...onward]),
  ];
}
