"""What hooks may write into a table is assumed to be in each of its columns, and in those of its readers."""

import re
from dataclasses import replace
from functools import cached_property

from ropagate.artifacts.model import Node, Project
from ropagate.lineage.dbt.columns import with_inputs
from ropagate.lineage.dbt.hooks import THIS, Hooks
from ropagate.lineage.dbt.upstream import Upstream
from ropagate.lineage.model import BlindSpot, BlindSpotKind, Input, Relation, Transform


class SideWrites:
    def __init__(self, project: Project, hooks: Hooks) -> None:
        self._project, self._hooks = project, hooks

    def applied(self, node: Node, relation: Relation, upstream: Upstream) -> Relation:
        uid = node.unique_id
        own = [each.spot for each in self._hooks.effects.hidden.get(uid, ())]
        written = self._written.get(uid, [])
        if self._written and any(spot.kind is BlindSpotKind.UNKNOWN_TABLE for spot in relation.blind_spots):
            words = set(re.findall(r"\w+", (node.compiled_code or "").lower()))
            written = written + [spot for word in sorted(words & self._written.keys()) for spot in self._written[word]]
        written = written + [spot for place, spot in self._locations if spot.node != uid and _names(node, place)]
        if not own and not written:
            return relation
        others = sorted({read for spot in written for read in spot.reads if read != uid})
        inputs = upstream.everything(others)
        columns = [with_inputs(column, inputs) if inputs else column for column in relation.columns]
        if any(spot.node == uid and spot.reads == (uid,) for spot in written):
            # A hook can copy one of its columns into another, or into a new one.
            mixed = [Input(uid, column.name, Transform.UNTRACED) for column in relation.columns]
            named = self._named_by_hooks(node)
            columns = [
                with_inputs(
                    each, [route for route in mixed if route.column != each.name and route.column.lower() in named]
                )
                if each.name.lower() in named
                else each
                for each in columns
            ]
        return replace(
            relation,
            columns=tuple(columns),
            reads=tuple(sorted({*relation.reads, *others})),
            blind_spots=(*relation.blind_spots, *own),
        )

    def _named_by_hooks(self, node: Node) -> set[str]:
        generated = [
            " ".join((each.name, each.data_type, *each.constraints))
            for each in node.columns
            if each.constraints or " " in each.data_type
        ]
        return set(re.findall(r"\w+", " ".join((*node.hooks, *generated)).lower()))

    @cached_property
    def _locations(self) -> list[tuple[str, BlindSpot]]:
        """The files that models are written to, which other models can read."""
        return [
            (place, BlindSpot(uid, BlindSpotKind.HOOK, "", (uid,)))
            for uid, node in self._project.nodes.items()
            if node.has_query
            and isinstance(place := node.config.get("location"), str)
            and "/" in place.replace(".", "/")
        ]

    @cached_property
    def _written(self) -> dict[str, list[BlindSpot]]:
        """By node, or by its bare name where no node declares the table."""
        found: dict[str, list[BlindSpot]] = {}
        for uid, hidden in self._hooks.effects.hidden.items():
            for spot, tables in hidden:
                for table in tables:
                    name = table.rpartition(".")[2]
                    nodes = (
                        self._hooks.nodes_named(table, self._project.nodes[uid]) if not name.startswith("some_") else []
                    )
                    for key in nodes or ([] if name == THIS else [name]):
                        found.setdefault(key, []).append(spot)
        for uid, node in self._project.nodes.items():
            # A ClickHouse view writes its rows into another table.
            if isinstance(target := node.config.get("materialization_target_table"), str):
                spot = BlindSpot(uid, BlindSpotKind.HOOK, "", (uid,))
                table = target.lower().translate(str.maketrans("", "", '"`'))
                for key in self._hooks.nodes_named(table, node) or [table.rpartition(".")[2]]:
                    found.setdefault(key, []).append(spot)
        return found


def _names(node: Node, place: str) -> bool:
    return f"'{place}" in (node.compiled_code or "")
