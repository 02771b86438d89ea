"""A relation as the cache stores it. A pull request looks at few relations' columns, so those stay packed till then."""

from dataclasses import fields
from functools import cached_property
from operator import attrgetter

from isal import isal_zlib
from msgspec import Struct, msgpack

from ropagate.lineage.model import (
    BlindSpot,
    Column,
    ColumnRef,
    Condition,
    Layout,
    Match,
    OnTarget,
    Part,
    Relation,
    Sieve,
)

_Body = tuple[
    tuple[Column, ...],
    tuple[Condition, ...],
    tuple[Part, ...],
    tuple[OnTarget, ...],
    tuple[Match, ...],
    tuple[Sieve, ...],
]

_DEEPEST_FIELD = 100
_read_body = msgpack.Decoder(_Body).decode
_body = attrgetter("columns", "conditions", "parts", "on_targets", "matches", "sieves")
_contents = attrgetter(*(each.name for each in fields(Relation)))


class Packed(Struct, array_like=True):
    reads: tuple[str, ...]
    undeclared: tuple[str, ...]
    blind_spots: tuple[BlindSpot, ...]
    bypasses: tuple[tuple[str, int], ...]
    pinned: tuple[ColumnRef, ...]
    senses: tuple[tuple[str, int], ...]
    cuts: tuple[tuple[str, int], ...]
    layout: Layout
    body: bytes


def pack(relation: Relation) -> Packed | None:
    """None if its fields nest too deeply to be read back."""
    level = [field for column in relation.columns for field in column.fields]
    for _ in range(_DEEPEST_FIELD if level else 0):
        level = [inner for field in level for inner in field.fields]
    if level:
        return None
    return Packed(
        relation.reads,
        relation.undeclared,
        relation.blind_spots,
        relation.bypasses,
        relation.pinned,
        relation.senses,
        relation.cuts,
        relation.layout,
        isal_zlib.compress(msgpack.encode(_body(relation)), 1),
    )


def unpack(packed: Packed) -> Relation:
    # Its constructor would ask for the columns.
    relation = object.__new__(_LazyRelation)
    vars(relation).update(
        reads=packed.reads,
        undeclared=packed.undeclared,
        blind_spots=packed.blind_spots,
        bypasses=packed.bypasses,
        pinned=packed.pinned,
        senses=packed.senses,
        cuts=packed.cuts,
        layout=packed.layout,
        body=packed.body,
    )
    return relation


class _LazyRelation(Relation):
    body: bytes

    @cached_property
    def _unpacked(self) -> _Body:
        return _read_body(isal_zlib.decompress(self.body))

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return self._unpacked[0]

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return self._unpacked[1]

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return self._unpacked[2]

    @cached_property
    def on_targets(self) -> tuple[OnTarget, ...]:
        return self._unpacked[3]

    @cached_property
    def matches(self) -> tuple[Match, ...]:
        return self._unpacked[4]

    @cached_property
    def sieves(self) -> tuple[Sieve, ...]:
        return self._unpacked[5]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Relation) and (self is other or _contents(self) == _contents(other))
