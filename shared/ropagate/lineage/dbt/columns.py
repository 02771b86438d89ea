"""Turns the rows that a query gives into its node's columns, and a node's columns into rows for its readers."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ropagate.lineage.model import UNLISTED, Branches, Column, Input, Transform
from ropagate.lineage.sql.expression.structs import unite
from ropagate.lineage.sql.labels import MOST_UNIONS
from ropagate.lineage.sql.rows import Rows, Slot, open_end
from ropagate.lineage.sql.values import ROWS, Value, markers_of, of_columns, pack


def unlisted_of(node: str) -> Slot:
    return open_end(Value((Input(node, UNLISTED),)))


def rows_of(node: str, columns: Sequence[Column], *, is_ephemeral: bool = False) -> Rows:
    unions = list(dict.fromkeys(name for column in columns if column.label for name, _ in column.label.unions))
    branches = tuple(map(Branches, unions[-MOST_UNIONS:]))
    slots = [
        Slot(
            c.name,
            Value(
                (Input(node, c.name, branches=branches),),
                c.shape if is_ephemeral else 0,
                c.fields,
                c.depth,
                label=c.label,
            ),
            c.is_loose,
        )
        for c in columns
    ]
    return Rows(slots, [unlisted_of(node)], unions=frozenset(unions))


def columns_of(
    rows: Rows, listed: Sequence[Column], is_blank: Callable[[str], bool], finish: Callable[[Slot], Column]
) -> list[Column]:
    """The SQL decides what columns there are. `listed` only names those that it leaves open.

    `is_blank` tells whether a node's unlisted columns come from nowhere, as a source's do.
    """
    catalog = [column for column in listed if not column.is_loose]
    slots = _named_by_catalog(rows.slots, catalog)
    doubtful = Rows([slot for slot in slots if slot.is_open or slot.is_guessed])
    certain = Rows([slot for slot in slots if not slot.is_open])
    added = [
        _listed_slot(column, unite(values))
        for column in (listed if doubtful.slots else ())
        if not certain.find(column.name) and (values := doubtful.unlisted(column.name) or doubtful.guessed())
    ]
    slots = _in_catalog_order([*slots, *added], catalog)
    rest = [
        slot.whole if slot.holds_fields else slot.value
        for slot in doubtful.slots
        if slot.is_open or of_columns(slot.value.inputs)
    ]
    is_complete = catalog and all(
        _is_from_nowhere(route, is_blank) for value in rest for route in of_columns(value.inputs)
    )
    return [finish(slot) for slot in _one_of_each(slots, None if is_complete or not rest else unite(rest))]


def _is_from_nowhere(route: Input, is_blank: Callable[[str], bool]) -> bool:
    return route.column == UNLISTED and route.transform <= Transform.CARRIED and is_blank(route.node)


def _listed_slot(column: Column, value: Value) -> Slot:
    if column.fields and not value.fields:
        value = Value(value.inputs, value.shape, column.fields, column.depth, value.node)
    return Slot(column.name, value, is_loose=True)


def _named_by_catalog(slots: Sequence[Slot], catalog: Sequence[Column]) -> list[Slot]:
    """If the catalog agrees on every other column, it knows the names that the warehouse made up."""
    names = {column.name.lower() for column in catalog}
    agrees = len(slots) == len(catalog) and all(
        not slot.is_loose and (slot.is_guessed or slot.name.lower() == column.name.lower())
        for slot, column in zip(slots, catalog, strict=True)
    )
    confirmed = [
        replace(slot, is_guessed=False) if slot.is_guessed and slot.name.lower() in names else slot for slot in slots
    ]
    if not agrees or not any(slot.is_guessed for slot in confirmed):
        return confirmed
    return [Slot(column.name, slot.value) for slot, column in zip(slots, catalog, strict=True)]


def _in_catalog_order(slots: list[Slot], catalog: Sequence[Column]) -> list[Slot]:
    if not catalog or not any(slot.is_loose for slot in slots):
        return slots
    places = {column.name.lower(): place for place, column in enumerate(catalog)}
    ordered = sorted(slots, key=lambda slot: places.get(slot.name.lower(), len(places)))
    return [replace(slot, is_loose=slot.name.lower() not in places) for slot in ordered]


def _one_of_each(slots: Sequence[Slot], rest: Value | None) -> list[Slot]:
    """Namesakes become one column, and all open ends one, which stands where the first of them did."""
    columns: dict[str, Slot] = {}
    is_shifted = False
    for slot in slots:
        if slot.name in columns and not slot.is_open:
            columns[slot.name] = replace(columns[slot.name], value=unite([columns[slot.name].value, slot.value]))
        if slot.name in columns:
            is_shifted = True
        elif not slot.is_open:
            columns[slot.name] = replace(slot, is_loose=True) if is_shifted else slot
        elif rest is not None:
            columns[UNLISTED] = open_end(rest)
    if rest is not None:
        columns.setdefault(UNLISTED, open_end(pack(rest)))
    return list(columns.values())


def column_of(slot: Slot, expression: str = "", is_constant: bool = False) -> Column:
    value = slot.value
    inputs = of_columns(value.inputs)
    tables: Sequence[str] = ()
    markers: tuple[Input, ...] = ()
    if len(inputs) != len(value.inputs):
        tables = sorted({route.node for route in value.inputs if route.column == ROWS})
        markers = markers_of(value.inputs)
    layout = value.fields, expression, value.shape, value.depth, slot.is_loose
    return Column(slot.name, inputs, *layout, tuple(tables), markers, value.label, is_constant)


def twin_columns(listed: Sequence[Column], fillers: Sequence[tuple[str, Sequence[Column]]]) -> list[Column]:
    """The columns of a source whose table other nodes write."""
    inputs: dict[str, list[Input]] = {}
    columns: dict[str, Column] = {}
    for filler, written in fillers:
        for column in written:
            columns.setdefault(column.name.lower(), column)
            inputs.setdefault(column.name.lower(), []).append(Input(filler, column.name, Transform.CARRIED))
    rest = inputs.get(UNLISTED, [])
    is_placed_by_own_catalog = rest and any(not column.is_loose for column in listed)
    own = {column.name.lower(): column for column in listed}
    first, second = (own, columns) if is_placed_by_own_catalog else (columns, own)
    columns = first | {key: replace(column, is_loose=True) for key, column in second.items() if key not in first}
    return [
        Column(
            c.name,
            tuple(inputs.get(key) or [replace(r, column=c.name) for r in rest]),
            c.fields,
            "",
            0,
            c.depth,
            c.is_loose,
        )
        for key, c in columns.items()
    ]


def with_inputs(column: Column, more: Sequence[Input]) -> Column:
    """A column with a further input is no longer a plain copy of its first."""
    own = [replace(route, transform=max(route.transform, Transform.CARRIED)) for route in column.inputs]
    return replace(column, inputs=(*own, *more), label=None, is_constant=False)
