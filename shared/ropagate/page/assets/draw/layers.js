// Places a graph's nodes in columns, left to right, so that few lines cross and none runs behind a box.

const SPACING = 14;
const SWEEPS = 4;

/**
 * `nodes` are `{id, height}`, each after those that feed it. Gives each a column and a `y`, and each edge the places
 * that it runs through. Lines from one node share a lane through the columns that they skip.
 */
export function layOut(nodes, edges) {
  const places = new Map(nodes.map(({ id, height }) => [id, { height, column: 0, before: [], after: [] }]));
  assignColumns(places, edges);
  const lanes = new Map();
  const routes = edges.map((edge) => routeOf(edge, places, lanes));
  const columns = [];
  for (const place of [...places.values(), ...lanes.values()]) (columns[place.column] ??= []).push(place);
  columns.forEach((column) => settle(column, () => 0));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    columns.toReversed().forEach((column) => column && settle(column, (place) => meanOf(place.after) ?? place.y));
    columns.forEach((column) => settle(column, (place) => meanOf(place.before) ?? place.y));
  }
  const all = columns.flat();
  const top = Math.min(...all.map((place) => place.y - place.height / 2));
  all.forEach((place) => (place.y -= top));
  return { places, routes, columns: columns.length, height: Math.max(...all.map((each) => each.y + each.height / 2)) };
}

function assignColumns(places, edges) {
  for (const [id, place] of places) {
    const feeders = edges.filter((edge) => edge.target === id).map((edge) => places.get(edge.source).column);
    place.column = Math.max(-1, ...feeders) + 1;
  }
}

function routeOf(edge, places, lanes) {
  const [source, target] = [places.get(edge.source), places.get(edge.target)];
  const route = [source];
  for (let column = source.column + 1; column < target.column; column++) {
    const key = `${column} ${edge.source}`;
    if (!lanes.has(key)) lanes.set(key, { height: 0, column, before: [], after: [] });
    route.push(lanes.get(key));
  }
  route.push(target);
  route.slice(1).forEach((place, at) => {
    place.before.push(route[at]);
    route[at].after.push(place);
  });
  return route;
}

const meanOf = (places) => (places.length ? places.reduce((sum, each) => sum + each.y, 0) / places.length : null);

/** Puts each place as near to where it wants to be as its neighbours allow: runs that collide share the shift. */
function settle(column, wish) {
  const wishes = new Map(column.map((place) => [place, wish(place)]));
  column.sort((a, b) => wishes.get(a) - wishes.get(b));
  const runs = [];
  let used = 0;
  for (const place of column) {
    place.y = used + place.height / 2;
    used += place.height + SPACING;
    let run = { places: [place], shift: wishes.get(place) - place.y };
    while (runs.length && runs.at(-1).shift > run.shift) run = merged(runs.pop(), run);
    runs.push(run);
  }
  for (const run of runs) run.places.forEach((place) => (place.y += run.shift));
}

function merged(a, b) {
  const places = [...a.places, ...b.places];
  return { places, shift: (a.shift * a.places.length + b.shift * b.places.length) / places.length };
}
