"""A relation as plain JSON values. Reading is what a warm run mostly does, so the common cases are short."""

from collections.abc import Iterable, Sequence
from typing import Any

from ropagate.lineage.model import (
    BlindSpot,
    BlindSpotKind,
    Column,
    ColumnRef,
    Condition,
    Field,
    Input,
    Relation,
    Transform,
)

_TRANSFORMS = tuple(Transform)


def encode_relation(relation: Relation) -> list[Any]:
    """Each distinct input is written once, and then named by its number."""
    numbers: dict[Input, int] = {}

    def numbered(inputs: Iterable[Input]) -> list[int]:
        return [numbers.setdefault(route, len(numbers)) for route in inputs]

    columns = [
        [c.name, numbered(c.inputs), _encode_fields(c.fields), c.expression, c.shape, c.depth, c.is_loose, c.looks_into]
        for c in relation.columns
    ]
    conditions = [[c.clause, numbered(c.inputs), c.shape, c.is_incremental, c.bypasses] for c in relation.conditions]
    spots = [[spot.node, spot.kind.value, spot.reason, spot.reads, spot.code] for spot in relation.blind_spots]
    return [
        [_encode_input(route) for route in numbers],
        columns,
        conditions,
        relation.reads,
        relation.undeclared,
        spots,
        relation.bypasses,
    ]


def _encode_input(route: Input) -> list[Any]:
    node, column, transform, field, into, groupings, logic = route
    if not (field or into or groupings):
        return [node, column, transform.value, sorted(logic)]
    return [node, column, transform.value, sorted(logic), field, into, [list(map(list, keys)) for keys in groupings]]


def _encode_fields(fields: Sequence[Field]) -> list[Any]:
    return [[field.name, _encode_fields(field.fields), field.depth] for field in fields]


def decode_relation(encoded: Sequence[Any]) -> Relation:
    routes, columns, conditions, reads, undeclared, spots, bypasses = encoded
    numbered = [_decode_input(*route) for route in routes].__getitem__
    return Relation(
        tuple(
            Column(
                name,
                tuple(map(numbered, inputs)),
                _decode_fields(fields) if fields else (),
                text,
                shape,
                depth,
                is_loose,
                tuple(tables),
            )
            for name, inputs, fields, text, shape, depth, is_loose, tables in columns
        ),
        tuple(Condition(clause, tuple(map(numbered, inputs)), *rest) for clause, inputs, *rest in conditions),
        tuple(reads),
        tuple(undeclared),
        tuple(BlindSpot(node, BlindSpotKind(kind), why, tuple(nodes), code) for node, kind, why, nodes, code in spots),
        tuple(map(tuple, bypasses)),
    )


def _decode_input(node: str, column: str, transform: int, logic: Sequence[int], *rare: Any) -> Input:
    if not rare:
        return Input(node, column, _TRANSFORMS[transform], (), (), (), frozenset(logic))
    field, into, groupings = rare
    keys = tuple(tuple(ColumnRef(*key) for key in grouping) for grouping in groupings)
    return Input(node, column, _TRANSFORMS[transform], tuple(field), tuple(into), keys, frozenset(logic))


def _decode_fields(fields: Sequence[Any]) -> tuple[Field, ...]:
    return tuple(Field(name, _decode_fields(inner), depth) for name, inner, depth in fields)
