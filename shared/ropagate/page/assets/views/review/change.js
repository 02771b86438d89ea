// One change in full: a sentence, the route, and the obligations.

import { pathFigure } from "../../draw/path.js";
import { dataNamed } from "../../labels/categories.js";
import { changeTitle } from "../../labels/reviews.js";
import { FORM_MEANINGS, FORM_PHRASES } from "../../labels/tables.js";
import { capital, joined, label, listing } from "../../labels/text.js";
import { formWord, recipientKind, recipientsOf } from "../../labels/warehouse.js";
import { unmet } from "../../requirements.js";
import { h, named } from "../../ui/dom.js";
import { groupBy } from "../../ui/lists.js";
import { obligationsOf } from "../../ui/obligations.js";

const ARRIVALS = ["flow_added", "form_widened", "logic_changed"];

const isNewRoute = ({ kind, column, path }) => kind === "flow_added" && Boolean(column) && path.length > 1;

export const changeStory = (review, view) => [changeAccount(view), obligationsAmong(review, [view])];

export function changeAccount(view) {
  const { change } = view;
  const recipients = recipientsOf(change.bindings);
  const hasRoute = change.path.length > 0 && change.path.length + recipients.length > 1;
  return [
    h("p", whatHappens(view), whoGetsIt(recipients)),
    hasRoute && h("p.hint", formWords(change.form, change.flows.length === 1)),
    hasRoute && pathFigure(change.path, recipients, ARRIVALS.includes(change.kind) ? "Arrives in" : "Held in"),
  ];
}

/** Each set once, with what an approval supplied. */
export function obligationsAmong(review, views) {
  const supplied = ({ decision_id: id }) =>
    review.decisions.find((each) => each.id === id && each.outcome === "approved")?.obligations;
  const pairs = views.flatMap((view) => view.change.bindings.map((binding) => [binding, supplied(view)]));
  const keyOf = ([binding, given]) => JSON.stringify([binding.activity, binding.obligations, unmet(binding), given]);
  return [...groupBy(pairs, keyOf).values()].map((alike) => {
    const [[binding, given]] = alike;
    return obligationsOf({ ...binding, recipients: alike.flatMap(([each]) => each.recipients) }, given);
  });
}

function whatHappens({ change, is_live: isLive }) {
  const whose = listing(change.bindings.flatMap((binding) => binding.data_subjects));
  const unknown = change.bindings.length && !whose && " Nobody has recorded whose data this is.";
  if (!isNewRoute(change)) {
    return [change.summary, whose && [" It concerns ", h("strong", whose), "."], unknown];
  }
  const data = dataNamed(change.categories);
  const verb = !isLive ? "would go" : data.endsWith("s") ? "now go" : "now goes";
  return [
    [h("strong", capital(data)), whose && [" of ", h("strong", whose)]],
    [` ${verb} from `, named(change.path[0].table), " to ", named(change.table)],
    [", ", h("strong", label(FORM_PHRASES, change.form)), "."],
    unknown,
  ];
}

function whoGetsIt(recipients) {
  const name = (each) => [h(each.outside ? "strong" : "span", each.name), ` (${recipientKind(each)})`];
  const outsideFirst = recipients.toSorted((a, b) => b.outside - a.outside);
  return recipients.length && [" Recipients: ", joined(outsideFirst.map(name), 4), "."];
}

function formWords(form, isOneFlow) {
  return `${isOneFlow ? "" : "The most revealing route is drawn. "}Form: ${formWord(form)}. ${label(FORM_MEANINGS, form)}`;
}

/** For a list, in which the names of tables would drown the words. */
export function changeLine(change) {
  if (!isNewRoute(change)) return [h("strong", changeTitle(change)), h("small", change.summary)];
  const what = `${capital(dataNamed(change.categories))}, ${label(FORM_PHRASES, change.form)}`;
  return [h("strong", what), h("small", `From ${change.path[0].table} to ${change.table}, column ${change.column}`)];
}
