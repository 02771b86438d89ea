// Tables and the data that passes between them.

import { dataNamed } from "../labels/categories.js";
import { svg } from "../ui/dom.js";
import { arrow, box } from "./box.js";
import { layOut } from "./layers.js";

const WIDTH = 164;
const GAP = 40;
const MARGIN = 16;

/** `nodes` are `{id, parts, tone}`, and `edges` as the API gives them. */
export function lineageDrawing(nodes, edges, label, onChoose) {
  const boxes = nodes.map(({ id, parts, tone }) => ({ id, ...box(parts, WIDTH, tone) }));
  const { places, routes, columns, height } = layOut(boxes, edges);
  const left = (place) => place.column * (WIDTH + GAP);
  const arrows = edges.map((edge, at) => {
    const points = routes[at].flatMap((place) => [
      [left(place), place.y],
      [left(place) + WIDTH, place.y],
    ]);
    const shape = arrow(points.slice(1, -1), edge.kind);
    shape.append(svg("title", dataNamed(edge.categories, Infinity)));
    return shape;
  });
  const shapes = boxes.map(({ id, draw, height }) => {
    const place = places.get(id);
    return svg("g.choosable", { onclick: () => onChoose(id) }, draw(left(place), place.y - height / 2));
  });
  const size = { width: columns * (WIDTH + GAP) - GAP + 2 * MARGIN, height: Math.ceil(height) + 2 * MARGIN };
  const viewBox = `${-MARGIN} ${-MARGIN} ${size.width} ${size.height}`;
  return svg("svg", { role: "img", "aria-label": label, ...size, viewBox }, arrows, shapes);
}
