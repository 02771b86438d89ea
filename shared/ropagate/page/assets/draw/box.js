// The boxes and arrows that both drawings are made of. SVG does not wrap text, so this does.

import { svg } from "../ui/dom.js";

const PADDING = 10;
const LINE_HEIGHT = 17;
// As in drawings.css.
const FONTS = { caption: "12px", title: "600 13px", detail: "12px" };

const ruler = document.createElement("canvas").getContext("2d");

/** `parts` are `[style, text]`. Gives the box's size, and `draw(x, y)`. */
export function box(parts, width, tone) {
  const lines = parts
    .filter((part) => part && part[1])
    .flatMap(([style, text]) => wrap(text, style, width - 2 * PADDING).map((line) => [style, line]));
  const height = lines.length * LINE_HEIGHT + 2 * PADDING - 2;
  const draw = (x, y) =>
    svg(
      "g.box",
      { class: tone, transform: `translate(${x} ${y})` },
      svg("rect", { width, height, rx: 8 }),
      lines.map(([style, line], at) => svg(`text.${style}`, { x: PADDING, y: PADDING + 12 + at * LINE_HEIGHT }, line)),
    );
  return { width, height, draw };
}

function wrap(text, style, width, most = 3) {
  ruler.font = `${FONTS[style]} ${getComputedStyle(document.body).fontFamily}`;
  const fits = (line) => ruler.measureText(line.trimEnd()).width <= width;
  const words = text.slice(0, 200).match(/[^\s_.]+[\s_.]*|[\s_.]+/g);
  const lines = [""];
  for (const piece of words.flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.length > most ? [...lines.slice(0, most - 1), `${lines[most - 1].slice(0, -2)}…`] : lines;
}

/** Left to right through the points. */
export function arrow(points, tone) {
  const [endX, endY] = points.at(-1);
  const stops = [...points.slice(0, -1), [endX - 6, endY]];
  const bends = stops.slice(1).map(([x, y], at) => {
    const middle = (stops[at][0] + x) / 2;
    return `C${middle} ${stops[at][1]} ${middle} ${y} ${x} ${y}`;
  });
  return line(`M${stops[0].join(" ")}${bends.join("")}`, `M${endX} ${endY}l-7 -4v8z`, tone);
}

export const line = (course, head, tone) =>
  svg("g.arrow", { class: tone }, svg("path.course", { d: course }), svg("path.head", { d: head }));
