"""The columns of a table or a query, with open ends where they cannot be listed."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ropagate.lineage.model import UNLISTED, Transform
from ropagate.lineage.sql.expression.structs import is_closed, members, nest, read_field, unite
from ropagate.lineage.sql.values import Grouping, Value, merge, pack


class Slot(Struct, frozen=True):
    """One column, or under the name `UNLISTED` an open end: any number of them."""

    name: str
    value: Value
    # Its place is not known, so neither is that of any column after it.
    is_loose: bool = False
    # The warehouse makes its name up, and may not make up this one.
    is_guessed: bool = False
    # For an open end: how all its names end, and whether they are the fields of `value`.
    suffix: str = ""
    holds_fields: bool = False
    # For the open end of a table that is not known: the known columns that one of the same name is taken for.
    namesakes: "Rows | None" = None

    @property
    def is_open(self) -> bool:
        return self.name == UNLISTED

    @property
    def whole(self) -> Value:
        """Its value, no longer to be picked apart by name if it is an open end."""
        return pack(self.value) if self.is_open else self.value

    def column(self, name: str) -> Value:
        """One of the columns of an open end."""
        if self.holds_fields:
            return read_field(self.value, name)
        if self.namesakes and (namesake := self.namesakes.listed(name)):
            return namesake
        inputs = [
            replace(route, column=name) if route.column == UNLISTED and route.transform <= Transform.CARRIED else route
            for route in self.value.inputs
        ]
        return self.value.with_inputs(merge(inputs))


def open_end(value: Value, suffix: str = "") -> Slot:
    return Slot(UNLISTED, value, is_loose=True, suffix=suffix)


def field_slots(struct: Value) -> list[Slot]:
    """What `struct.*` gives."""
    closed = is_closed(struct)
    slots = [Slot(name, value, not closed, name.startswith("#")) for name, value in members(struct)]
    return slots if closed else [*slots, Slot(UNLISTED, struct, is_loose=True, holds_fields=True)]


class FromItem(NamedTuple):
    """Something in FROM, under the lower-case name that qualifies its columns."""

    name: str
    rows: "Rows"
    schema: str = ""
    # Its exact alias, where only letter case tells it from an earlier one.
    spelling: str = ""


class Rows(Struct, eq=False):
    slots: Sequence[Slot] = ()
    # Open ends for names that are found nowhere else, since a catalog may be stale.
    spares: Sequence[Slot] = ()
    # Set where each row is one value, as after BigQuery's UNNEST.
    row: Value | None = None
    # What its query read, for the next step of a pipe.
    sources: Sequence[FromItem] = ()
    # As in a relation.
    pinned: Grouping = ()
    # The labelled unions whose rows it may hold in place.
    unions: frozenset[str] = frozenset()
    _index: dict[str, list[Slot]] | None = None

    @property
    def open_ends(self) -> Sequence[Slot]:
        return self.find(UNLISTED)

    @property
    def names(self) -> Collection[str]:
        """In lower case."""
        self.find("")
        return self._index or ()

    def find(self, name: str) -> Sequence[Slot]:
        """Letter case only decides between namesakes, because YAML does not keep to the warehouse's."""
        if self._index is None:
            self._index = _by_folded_name(self.slots)
        found = self._index.get(name.lower(), ())
        return found if len(found) < 2 else [slot for slot in found if slot.name == name] or found

    def listed(self, name: str) -> Value | None:
        found = self.find(name)
        if len(found) == 1:
            return found[0].value
        return unite([slot.value for slot in found]) if found else None

    def unlisted(self, name: str) -> list[Value]:
        """What the name would be if it were in one of the open ends, or had been guessed wrong."""
        ends = [slot for slot in self.open_ends if name.lower().endswith(slot.suffix)]
        return [slot.column(name) for slot in ends] + self.guessed() if ends else []

    def guessed(self) -> list[Value]:
        return [slot.value for slot in self.slots if slot.is_guessed]

    def last_resort(self, name: str) -> list[Value]:
        return self.guessed() + [slot.column(name) for slot in (*self.open_ends, *self.spares)]

    def column(self, name: str) -> Value | None:
        listed = self.listed(name)
        if listed is not None:
            return listed
        candidates = self.unlisted(name) or self.last_resort(name)
        return unite(candidates) if candidates else None

    def like(self, other: "Rows") -> "Rows":
        """Notes that these are the other's rows, under other columns."""
        self.pinned, self.unions = other.pinned, other.unions
        return self

    def mapped(self, change: Callable[[str, Value], Value], done: dict[int, Value]) -> "Rows":
        """With each value changed once. Names are told apart by which values are the very same, so that is kept."""

        def changed(slots: Sequence[Slot]) -> list[Slot]:
            for slot in slots:
                if id(slot.value) not in done:
                    done[id(slot.value)] = change(slot.name, slot.value)
            return [replace(slot, value=done[id(slot.value)]) for slot in slots]

        slots, spares = changed(self.slots), changed(self.spares)
        row = self.row and changed([Slot("", self.row)])[0].value
        return Rows(slots, spares, row, self.sources, self.pinned, self.unions)

    def whole_row(self) -> Value:
        return self.row or struct_of(self.slots)

    def values(self) -> list[Value]:
        return [slot.whole for slot in self.slots]


def _by_folded_name(slots: Sequence[Slot]) -> dict[str, list[Slot]]:
    index: dict[str, list[Slot]] = {}
    for slot in slots:
        index.setdefault(slot.name.lower(), []).append(slot)
    return index


def struct_of(slots: Iterable[Slot]) -> Value:
    slots = list(slots)
    named = [(slot.name, slot.value) for slot in slots]
    if any(slot.is_loose or (slot.is_guessed and not slot.name.startswith("#")) for slot in slots):
        named.append((UNLISTED, pack(*[slot.value for slot in slots if slot.is_guessed])))
    return nest(named)


def value_table(row: Value, name: str) -> Rows:
    """Rows that are each one value. Its fields are the columns; without any, it is the only one."""
    itself = [] if is_closed(row) else [Slot(name or "f0_", row, is_guessed=not name)]
    return Rows([*itself, *field_slots(row)], row=row)
