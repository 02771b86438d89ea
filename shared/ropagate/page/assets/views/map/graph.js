// The API's map, as something to walk.

import { articleOf, dataNamed } from "../../labels/categories.js";
import { distinct } from "../../labels/text.js";
import { groupBy } from "../../ui/lists.js";

export class Graph {
  #byId;
  #into;
  #outOf;

  constructor({ nodes, edges }) {
    this.nodes = nodes;
    this.size = nodes.length;
    this.#byId = new Map(nodes.map((node) => [node.id, node]));
    // One line between two tables is enough, and a column that passes says more than rows that were picked.
    const pairs = groupBy(edges, (edge) => `${edge.source} ${edge.target}`).values();
    this.edges = [...pairs].map((alike) => alike.find((edge) => edge.kind !== "rows") ?? alike[0]);
    this.#into = groupBy(this.edges, (edge) => edge.target);
    this.#outOf = groupBy(this.edges, (edge) => edge.source);
  }

  node = (id) => this.#byId.get(id);

  feeders = (id) => (this.#into.get(id) ?? []).map((edge) => edge.source);

  readers = (id) => (this.#outOf.get(id) ?? []).map((edge) => edge.target);

  categoriesOf(node) {
    const arriving = (this.#into.get(node.id) ?? []).flatMap((edge) => edge.categories);
    const leaving = (this.#outOf.get(node.id) ?? []).flatMap((edge) => edge.categories);
    return distinct([...node.columns.map((column) => column.category), ...arriving, ...leaving]);
  }

  /** A table in which no column holds the data must not read as if one did. */
  contents(node, most) {
    const isImplied = node.matches && !node.columns.length;
    return (isImplied ? "rows picked by " : "") + dataNamed(this.categoriesOf(node), most);
  }

  isSpecial = (node) => this.categoriesOf(node).some(articleOf);

  /** What matched the search, rather than lying on its way: the gravest first, and exposures last. */
  listed() {
    const isListed = (node) => node.materialized !== "ephemeral" && (node.kind === "exposure" || node.matches);
    const rank = (node) => (node.kind === "exposure" ? 2 : this.isSpecial(node) ? 0 : 1);
    return this.nodes.filter(isListed).sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
  }

  /** The table to start from, when the whole is too much to draw. */
  busiest(nodes) {
    const weight = (node) => 1000 * this.isSpecial(node) + node.columns.length;
    return nodes.reduce((best, node) => (weight(node) > weight(best) ? node : best));
  }

  /** The node, all that feeds it and all that it feeds, the nearest first. */
  routeThrough(id) {
    const found = new Set([id]);
    let [up, down] = [[id], [id]];
    const step = (ids, next) => ids.flatMap(next).filter((each) => !found.has(each) && found.add(each));
    while (up.length || down.length) [up, down] = [step(up, this.feeders), step(down, this.readers)];
    return [...found];
  }
}
