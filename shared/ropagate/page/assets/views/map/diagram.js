// The drawing of the map: all of it while that is legible, and otherwise the route through one table.

import { lineageDrawing } from "../../draw/lineage.js";
import { counted } from "../../labels/text.js";
import { storageWords } from "../../labels/warehouse.js";
import { h, named } from "../../ui/dom.js";

export const MOST_DRAWN = 30;

const LEGEND = [
  ["special", "Article 9 or 10 data"],
  ["recipient", "Exposure"],
  ["untraced", "Blind spot"],
  ["rows", "Only picks the rows"],
];

/** `onChoose(null)` goes back to the whole. */
export function picture(graph, chosen, onChoose) {
  const wanted = chosen ? graph.routeThrough(chosen) : graph.nodes.map((node) => node.id);
  const drawn = new Set(wanted.slice(0, MOST_DRAWN));
  const nodes = graph.nodes.filter((node) => drawn.has(node.id)).map((node) => boxOf(graph, node, node.id === chosen));
  const edges = graph.edges.filter((edge) => drawn.has(edge.source) && drawn.has(edge.target));
  const label = `${counted(nodes.length, "table")} and how data passes between them. Each table's details say the same in words.`;
  const drawing = lineageDrawing(nodes, edges, label, onChoose);
  const pane = h(
    "div.pane",
    { class: chosen && "route", tabindex: 0, role: "group", "aria-label": "Lineage" },
    drawing,
  );
  const hint = h("li.overflow", { hidden: true }, "Scroll the drawing to see more");
  requestAnimationFrame(() => {
    centreOnChosen(pane);
    hint.hidden = pane.scrollWidth <= pane.clientWidth && pane.scrollHeight <= pane.clientHeight;
  });
  const title = chosen ? ["The route through ", named(graph.node(chosen).name)] : "Data moves from left to right";
  return h(
    "figure.card.flush",
    h("figcaption.list-head", h("span", title), aside(graph, chosen, wanted.length - drawn.size, onChoose)),
    pane,
    h(
      "ul.legend",
      { "aria-hidden": "true" },
      LEGEND.map(([tone, text]) => h("li", { class: tone }, text)),
      hint,
    ),
  );
}

function aside(graph, chosen, leftOut, onChoose) {
  if (!chosen) return h("small", "Choose a table to see its columns");
  if (graph.size <= MOST_DRAWN) return h("button.plain", { onclick: () => onChoose(null) }, "Show all tables");
  return h(
    "small",
    leftOut ? `Not drawn: ${counted(leftOut, "table")} further away` : "Choose another table to see its route",
  );
}

function boxOf(graph, node, isChosen) {
  const tones = [
    graph.isSpecial(node) && "special",
    node.kind === "exposure" && "recipient",
    node.blind_spots.length && "untraced",
  ];
  return {
    id: node.id,
    tone: [...tones, isChosen && "chosen"].filter(Boolean).join(" "),
    parts: [
      ["caption", [node.project, storageWords(node.materialized || node.kind)].filter(Boolean).join(" · ")],
      ["title", node.name],
      ["detail", graph.contents(node, 2).replace(/other categories$/, "more")],
    ],
  };
}

function centreOnChosen(pane) {
  const [chosen, frame] = [pane.querySelector(".chosen")?.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (!chosen) return;
  pane.scrollBy(
    chosen.x - frame.x - (frame.width - chosen.width) / 2,
    chosen.y - frame.y - (frame.height - chosen.height) / 2,
  );
}
