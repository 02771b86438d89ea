"""The data map across projects. A table that one builds and another reads is drawn once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import BaseModel

from ropagate.graph import parents_first_if_possible
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.model import Analysis, Category, Flow, Table
from ropagate.privacy.projects.model import TableId
from ropagate.reports.organisation import builders, in_project, is_among
from ropagate.service.queries.data_map import (
    MAX_MAP_TABLES,
    Drawing,
    MapEdge,
    MapNode,
    Search,
    categories_held,
    find_tables,
)
from ropagate.service.queries.inventory import Inventory
from ropagate.service.schemas.builds import BuildRef


class ProjectNode(MapNode):
    """Its `id` is as in "pharmacy: model.pharmacy.customers"."""

    project: str
    unique_id: str


class OrganisationMap(BaseModel):
    """As a project's map."""

    builds: dict[str, BuildRef]
    # Each after those that it reads, as far as no cycle prevents that.
    nodes: list[ProjectNode]
    edges: list[MapEdge]
    matching_tables: int
    categories: list[Category]
    flows_by_category: dict[str, int]
    activities: list[str]


def draw_organisation(inventories: Mapping[str, Inventory], search: Search) -> OrganisationMap:
    analyses = {name: each.statuses.analysis for name, each in inventories.items()}
    # A node's id names one project's table.
    project, _, table = (search.table or "").partition(": ")
    searches = {project: replace(search, table=table)} if project in inventories else dict.fromkeys(inventories, search)
    found = {name: find_tables(inventories[name].statuses, each) for name, each in searches.items()}
    same = {
        read: built
        for read, built in builders(analyses).items()
        if all(each.came_from for each in analyses[read[0]].tables[read[1]].columns.values() if each.flows)
    }
    # The projects take turns, so that a large one does not crowd out the others.
    turns = sorted((place, name, uid) for name, tables in found.items() for place, uid in enumerate(tables))
    drawings = {name: Drawing(each.statuses) for name, each in inventories.items()}
    for _, name, uid in turns[:MAX_MAP_TABLES]:
        drawings[name].add_match(uid, *found[name][uid])
    links = _crossings(analyses, drawings)
    nodes, edges = _joined(drawings, links, same)
    counts = [categories_held(each) for each in analyses.values()]
    total = sum(counts, Counter[str]())
    known = {name: each for analysis in analyses.values() for name, each in analysis.categories.items()}
    return OrganisationMap(
        builds={name: each.build.ref for name, each in inventories.items()},
        nodes=nodes,
        edges=edges,
        matching_tables=len({same.get((name, uid), (name, uid)) for _, name, uid in turns}),
        categories=[each for name, each in known.items() if name in total],
        flows_by_category=dict(total),
        activities=sorted({name for each in analyses.values() for name in each.policy.activities}),
    )


def _crossings(
    analyses: Mapping[str, Analysis], drawings: Mapping[str, Drawing]
) -> dict[tuple[TableId, TableId], set[str]]:
    """Draws the lineage on into the projects that the data comes from. By builder and reader: what passes."""
    links: dict[tuple[TableId, TableId], set[str]] = defaultdict(set)
    pending = [(name, flow) for name, drawing in drawings.items() for flow in drawing.walked]
    while pending:
        name, flow = pending.pop()
        for project, uid in (each for each in analyses[name].tables[flow.node].upstream if is_among(analyses, each)):
            if above := list(_same_flows(analyses[project].tables[uid], flow)):
                links[(project, uid), (name, flow.node)].add(flow.category)
                pending += [(project, each) for each in drawings[project].add_way(above)]
    return links


def _same_flows(table: Table, flow: Flow) -> Iterator[Flow]:
    names = (flow.column.lower(), UNLISTED)
    return (each for each in table.flows if each.category == flow.category and each.column.lower() in names)


def _joined(
    drawings: Mapping[str, Drawing], links: Mapping[tuple[TableId, TableId], set[str]], same: Mapping[TableId, TableId]
) -> tuple[list[ProjectNode], list[MapEdge]]:
    own = {(name, node.id): node for name, drawing in drawings.items() for node in drawing.nodes()}

    def drawn_as(table: TableId) -> TableId:
        # Its builder stands for it, unless only the reader's copy matches the search.
        built = same.get(table, table)
        return built if built in own and (own[built].matches or not own[table].matches) else table

    carried: dict[tuple[TableId, TableId, str], set[str]] = defaultdict(set)
    for (source, target), categories in links.items():
        carried[source, drawn_as(target), "flow"] |= categories
    for name, drawing in drawings.items():
        for edge in drawing.edges():
            carried[drawn_as((name, edge.source)), (name, edge.target), edge.kind].update(edge.categories)
    parents: dict[TableId, list[TableId]] = {table: [] for table in own if drawn_as(table) == table}
    edges = []
    for (source, target, kind), categories in sorted(carried.items()):
        if source != (target := drawn_as(target)):
            parents[target].append(source)
            ends = {"source": in_project(*source), "target": in_project(*target)}
            edges.append(MapEdge.model_validate({**ends, "kind": kind, "categories": sorted(categories)}))
    nodes = [
        ProjectNode(**dict(own[table]) | {"id": in_project(*table)}, project=table[0], unique_id=table[1])
        for table in parents_first_if_possible(parents)
    ]
    return nodes, edges
