"""Reach and order in a directed graph, given as each node's neighbours.

networkx takes a third of a second to import, so only the walks that few runs need bring it in.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


class Cycle(Exception):
    def __init__(self, path: list[str]) -> None:
        self.path = path


def parents_first(parents: Mapping[str, Iterable[str]]) -> list[str]:
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise Cycle(error.args[1]) from None


def reversed_edges(edges: Mapping[Vertex, Iterable[Vertex]]) -> dict[Vertex, list[Vertex]]:
    back: dict[Vertex, list[Vertex]] = {}
    for start, ends in edges.items():
        for end in ends:
            back.setdefault(end, []).append(start)
    return back


def reach(start: Iterable[Vertex], edges: Mapping[Vertex, Iterable[Vertex]]) -> set[Vertex]:
    """The start, and all that any path leads to from it."""
    found = set(start)
    frontier = set(found)
    while frontier:
        frontier = {other for each in frontier for other in edges.get(each, ())} - found
        found |= frontier
    return found


def within_steps(start: Collection[Vertex], edges: Mapping[Vertex, Iterable[Vertex]], steps: int) -> set[Vertex]:
    from networkx import DiGraph, bfs_layers

    graph: DiGraph[Vertex] = DiGraph((each, other) for each, others in edges.items() for other in others)
    graph.add_nodes_from(start)
    return set().union(*islice(bfs_layers(graph, list(start)), steps + 1))


def parents_first_if_possible(parents: Mapping[Vertex, Iterable[Vertex]]) -> list[Vertex]:
    """A cycle is cut where the walk meets it."""
    from networkx import DiGraph, dfs_postorder_nodes

    graph: DiGraph[Vertex] = DiGraph()
    graph.add_nodes_from(parents)
    graph.add_edges_from((each, other) for each, others in parents.items() for other in others)
    return list(dfs_postorder_nodes(graph))


def components(vertices: Iterable[Vertex], links: Iterable[tuple[Vertex, Vertex]]) -> list[set[Vertex]]:
    """The groups that the links join, whichever way they point."""
    both_ways: dict[Vertex, list[Vertex]] = {each: [] for each in vertices}
    for one, other in links:
        both_ways[one].append(other)
        both_ways[other].append(one)
    groups: list[set[Vertex]] = []
    seen: set[Vertex] = set()
    for each in both_ways:
        if each not in seen:
            groups.append(reach([each], both_ways))
            seen |= groups[-1]
    return groups
