// One route, from where the data was collected to those who get it.

import { capital, counted, listing } from "../labels/text.js";
import { formWord, recipientKind, recipientWords } from "../labels/warehouse.js";
import { disclosure, fill, h, named, svg } from "../ui/dom.js";
import { arrow, box, line } from "./box.js";

const GAP = 34;
const SPACING = 10;
const NARROWEST_BOX = 132;
const WIDEST_BOX = 220;
const MOST_RECIPIENTS = 4;
const INDENT = 34;

const columnWords = (column) => (column === "*" ? "any column" : `column ${column}`);

export function pathFigure(path, recipients, lastCaption = "Arrives in") {
  const stages = stagesOf(path, recipients, lastCaption);
  const label = pathWords(path, recipients);
  const canvas = h("div.canvas");
  let drawnAt = 0;
  new ResizeObserver(([{ contentRect }]) => {
    const width = Math.floor(contentRect.width);
    // Drawing changes the height, which an observer may not do while it reports.
    if (width && width !== drawnAt) requestAnimationFrame(() => fill(canvas, draw(stages, (drawnAt = width), label)));
  }).observe(canvas);
  return h(
    "figure.path",
    canvas,
    disclosure("details.aside", "The route, step by step", () => steps(path, recipients), { key: label }),
  );
}

function stagesOf(path, recipients, lastCaption) {
  const stop = (caption, hop, tone) => ({
    tone: hop.form === "assumed" ? `${tone} untraced` : tone,
    parts: [
      ["caption", caption],
      ["title", hop.table],
      ["detail", columnWords(hop.column)],
      ["detail", formWord(hop.form)],
    ],
  });
  const between = path.slice(1, -1);
  const several = {
    tone: between.some((hop) => hop.form === "assumed") ? "untraced" : "",
    parts: [
      ["caption", "Passes through"],
      ["title", between[0]?.table],
      ["caption", "and then"],
      ["title", between[1]?.table],
      between.length > 2 && ["detail", `and ${counted(between.length - 2, "more step")}`],
    ],
  };
  return [
    path.length > 1 && [stop("Comes from", path[0], "")],
    between.length && [between.length === 1 ? stop("Passes through", between[0], "") : several],
    [stop(lastCaption, path.at(-1), "chosen")],
    recipients.length && recipientStage(recipients),
  ].filter(Boolean);
}

function recipientStage(recipients) {
  const boxes = recipients.map((each) => ({
    isRecipient: true,
    tone: each.outside ? "outside" : "recipient",
    parts: [
      ["caption", capital(recipientKind(each))],
      ["title", each.name],
    ],
  }));
  if (boxes.length <= MOST_RECIPIENTS) return boxes;
  const rest = boxes.splice(0, boxes.length - MOST_RECIPIENTS + 1);
  return [
    ...boxes,
    {
      ...rest.at(-1),
      parts: [
        ["title", `${rest.length} more recipients`],
        ["detail", "listed below"],
      ],
    },
  ];
}

function draw(stages, width, label) {
  const each = Math.min(WIDEST_BOX, (width - 2 - GAP * (stages.length - 1)) / stages.length);
  const { height, shapes } = each >= NARROWEST_BOX ? across(stages, each) : down(stages, width - 2);
  return svg(
    "svg",
    { role: "img", "aria-label": label, width, height: height + 2, viewBox: `-1 -1 ${width} ${height + 2}` },
    shapes,
  );
}

function across(stages, width) {
  const columns = stages.map((stage) => stage.map(({ parts, tone }) => ({ ...box(parts, width, tone), tone })));
  const heightOf = (boxes) => boxes.reduce((sum, each) => sum + each.height + SPACING, -SPACING);
  const height = Math.max(...columns.map(heightOf));
  const shapes = columns.flatMap((boxes, at) => {
    const x = at * (width + GAP);
    let y = (height - heightOf(boxes)) / 2;
    return boxes.map((each) => {
      const top = y;
      y += each.height + SPACING;
      return [
        at > 0 &&
          arrow(
            [
              [x - GAP, height / 2],
              [x, top + each.height / 2],
            ],
            each.tone,
          ),
        each.draw(x, top),
      ];
    });
  });
  return { height, shapes };
}

/** Recipients branch off one stem, since none of them passes the data on to the next. */
function down(stages, width) {
  let [bottom, stem] = [0, 0];
  const shapes = stages.flat().map(({ parts, tone, isRecipient }, at) => {
    const shape = box(parts, isRecipient ? width - INDENT : width, tone);
    const top = at ? bottom + (isRecipient ? SPACING : 22) : 0;
    const middle = top + shape.height / 2;
    const link = isRecipient
      ? line(`M16 ${stem}V${middle}H${INDENT - 6}`, `M${INDENT} ${middle}l-7 -4v8z`, tone)
      : line(`M16 ${stem}V${top - 6}`, `M16 ${top}l-4 -7h8z`, tone);
    bottom = top + shape.height;
    stem = isRecipient ? middle : bottom;
    return [at > 0 && link, shape.draw(isRecipient ? INDENT : 0, top)];
  });
  return { height: bottom, shapes };
}

function pathWords(path, recipients) {
  const hops = path.map((hop) => `${hop.table}, ${columnWords(hop.column)}, ${formWord(hop.form)}`);
  return `Route: ${[...hops, listing(recipients.map(recipientWords))].filter(Boolean).join("; then ")}.`;
}

function steps(path, recipients) {
  const step = (hop) =>
    h(
      "li",
      named(hop.table),
      `, ${columnWords(hop.column)}: ${formWord(hop.form)}`,
      hop.expression && hop.form !== "raw" && h("small", "For engineers: ", h("code", hop.expression)),
    );
  return h(
    "ol.steps",
    path.map(step),
    recipients.length && h("li", `Available to ${listing(recipients.map(recipientWords))}`),
  );
}
