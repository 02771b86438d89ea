// Badges, facts, tables and long lists.

import { articleOf, categoryName } from "../labels/categories.js";
import { statusName } from "../labels/reviews.js";
import { capital, number } from "../labels/text.js";
import { flowStatusName } from "../labels/warehouse.js";
import { fill, focusOn, h } from "./dom.js";

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

const TONES = { pending: "info", approved: "good", rejected: "bad", forbidden: "bad" };

/** For a review, a question or a change. */
export const statusBadge = (status, text = statusName(status)) => badge(text, TONES[status]);

export const flowBadge = (status, text = flowStatusName(status)) =>
  badge(text, status === "pending" ? "warn" : TONES[status]);

export const gap = (text = "Missing") => h("span.gap", text);

export function riskBadges({ isSpecial, categories, goesOutside }) {
  const articles = [...new Set(categories.map(articleOf).filter(Boolean))].sort((a, b) => a - b);
  return [
    isSpecial && badge(`Article ${articles.join(" and ") || "9 or 10"} data`, "special"),
    goesOutside && badge("Leaves the organisation", "warn"),
  ];
}

export const category = (id) => [
  capital(categoryName(id)),
  articleOf(id) && [" ", badge(`Article ${articleOf(id)}`, "special")],
];

/** `pairs` are `[label, value]`. One without a value is left out. */
export function facts(pairs) {
  const known = pairs.filter((pair) => pair && pair[1]);
  return h(
    "dl.facts",
    known.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** On a phone each row becomes a block, in which every cell repeats its heading. */
export function table(label, headings, items, cellsOf) {
  const row = (item) =>
    h(
      "tr",
      cellsOf(item).map((cell, at) => h("td", { "data-heading": headings[at] }, h("div", cell))),
    );
  const body = h("tbody");
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((heading) => h("th", { scope: "col" }, heading)),
    ),
  );
  return h("div.table", h("table", { "aria-label": label }, head, body), inPortions(body, items, row, 100));
}

/** Fills the container with a first portion, and gives the button that adds the next. */
export function inPortions(container, items, show, size) {
  let shown = 0;
  const more = h("button.plain.more", { type: "button", onclick: () => focusOn(add()) });
  function add() {
    const added = items.slice(shown, (shown += size)).map(show);
    container.append(...added);
    fill(more, `Show more (${number(items.length - shown)} left)`).hidden = shown >= items.length;
    return added[0];
  }
  add();
  return more;
}

/** The same for a list that the API gives page by page. */
export function inPages(container, page, nextPage, show) {
  container.append(...page.items.map(show));
  if (!page.next_cursor) return null;
  const onclick = async () => {
    more.disabled = true;
    try {
      const [next, count] = [await nextPage(page.next_cursor), container.children.length];
      more.replaceWith(inPages(container, next, nextPage, show) ?? "");
      focusOn(container.children[count]);
    } catch {
      fill(more, "That did not load. Try again").disabled = false;
    }
  };
  const more = h("button.plain.more", { onclick }, "Show more");
  return more;
}

export const lines = (items) =>
  h(
    "ul.lines",
    items.map((item) => h("li", item)),
  );

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
