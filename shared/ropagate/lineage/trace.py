"""Traces a whole project, each node after those that it reads."""

import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType

from ropagate.artifacts.model import Project
from ropagate.errors import UnusableInput
from ropagate.graph import Cycle, parents_first
from ropagate.lineage.cache.store import ModelCache, model_cache
from ropagate.lineage.dbt.nodes import NodeTracer
from ropagate.lineage.dbt.upstream import NotYetTraced, Upstream
from ropagate.lineage.model import Cache, Lineage, Relation, Search
from ropagate.lineage.sql.parse.dialects import GRAMMARS
from ropagate.lineage.sql.parse.parsing import DEEPEST_NESTING

Progress = Callable[[int, int], None]

_FRAMES_PER_LEVEL = 16
_MOST_ROUNDS = 8
# The limit is the whole process's, so no thread may put it back while another is deep in a query.
_RECURSION_LIMIT = threading.Lock()


def trace_project(
    project: Project,
    known_columns: Mapping[str, Collection[str]] = MappingProxyType({}),
    cache: Cache | ModelCache | None = None,
    progress: Progress | None = None,
    search: Search | None = None,
) -> Lineage:
    """`known_columns` are names that a node is known to have, although neither YAML nor catalog may list them."""
    models = model_cache(cache, project.name)
    with _room_to_recurse():
        tracer = NodeTracer(project, known_columns, models, search or Search())
        order = _declared_order(project, tracer)
        upstream = _round(project, order, tracer, {}, progress)
        # In a cycle, some node was read before its columns were known.
        for _ in range(_MOST_ROUNDS if upstream.cycles else 0):
            earlier, upstream = upstream, _round(project, order, tracer, upstream.relations, None)
            if all(earlier.outline(cycle[0]) == upstream.outline(cycle[0]) for cycle in upstream.cycles):
                break
    models.save()
    effects = tracer.hooks.effects
    spots = tuple(
        each.spot for uid, hidden in effects.hidden.items() if uid not in upstream.relations for each in hidden
    )
    warnings = tuple(_warnings(project, upstream))
    return Lineage(upstream.relations, tracer.names.twins, spots, warnings, effects.grantees, effects.protections)


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    with _RECURSION_LIMIT:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + DEEPEST_NESTING * _FRAMES_PER_LEVEL)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def _declared_order(project: Project, tracer: NodeTracer) -> list[str]:
    parents = {
        node_id: tracer.names.parents(node) for node_id, node in sorted(project.nodes.items()) if node.holds_data
    }
    try:
        return parents_first(parents)
    except Cycle as cycle:
        raise UnusableInput(
            f"These nodes depend on each other in a cycle: {_path(project, cycle.path)}.",
            "Remove one of the refs, and compile again.",
        ) from None


def _round(
    project: Project,
    order: Sequence[str],
    tracer: NodeTracer,
    earlier: Mapping[str, Relation],
    progress: Progress | None,
) -> Upstream:
    upstream = Upstream(project, earlier)
    for done, first in enumerate(order, 1):
        if first not in upstream.relations:
            upstream.waiting[first] = None
        while upstream.waiting:
            _advance(project, tracer, upstream)
        if progress:
            progress(done, len(order))
    return upstream


def _advance(project: Project, tracer: NodeTracer, upstream: Upstream) -> None:
    """Trace the node that the others wait for, or find what it must wait for itself."""
    node = project.nodes[next(reversed(upstream.waiting))]
    try:
        for parent in tracer.names.parents(node):
            upstream.relation(parent)
        upstream.add(node.unique_id, tracer.trace(node, upstream))
        del upstream.waiting[node.unique_id]
    except NotYetTraced as missing:
        upstream.waiting[missing.node] = None


def _warnings(project: Project, upstream: Upstream) -> Iterator[str]:
    if project.adapter not in GRAMMARS:
        adapter = project.adapter or "unnamed"
        yield f"There are no rules for the {adapter} adapter, so its SQL is read as a generic dialect."
    for cycle in upstream.cycles:
        path = _path(project, [cycle[0], *reversed(cycle)])
        yield f"These nodes read each other in a cycle, through a table that is named without ref: {path}."


def _path(project: Project, nodes: Sequence[str]) -> str:
    return " -> ".join(project.nodes[node].label for node in nodes)
