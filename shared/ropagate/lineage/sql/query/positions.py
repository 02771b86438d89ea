"""Columns that are picked or matched by their place, which is not always known."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ropagate.lineage.sql.expression.structs import unite
from ropagate.lineage.sql.labels import NULL_LABEL
from ropagate.lineage.sql.rows import Rows, Slot, open_end
from ropagate.lineage.sql.scope import Context
from ropagate.lineage.sql.values import Value, of_columns

_UNKNOWN_ORDER = "It takes columns by position from a table whose column order is not known; a catalog would tell."

Uniter = Callable[[Sequence[Value]], Value]


def _placed(slots: Sequence[Slot]) -> int:
    """How many of the first columns are certainly where they stand."""
    return next((place for place, slot in enumerate(slots) if slot.is_loose), len(slots))


def at_position(slots: Sequence[Slot], index: int, context: Context) -> Value:
    placed = _placed(slots)
    if 0 <= index < placed:
        return slots[index].value
    return context.assume(_UNKNOWN_ORDER, [slot.value for slot in slots[placed:] or slots])


def renamed(rows: Rows, names: Sequence[str], context: Context) -> Rows:
    """`t (a, b)`: new names for the first columns."""
    if not names:
        return rows
    slots = [Slot(name, at_position(rows.slots, index, context)) for index, name in enumerate(names)]
    others = rows.slots[min(len(names), _placed(rows.slots)) :]
    taken = {name.lower() for name in names}
    return Rows(
        [*slots, *[slot for slot in others if not (slot.is_loose and slot.name.lower() in taken)]], rows.spares
    ).like(rows)


def by_position(branches: Sequence[Rows], context: Context, join: Uniter = unite) -> Rows:
    """The union of the branches, under the names of the first. `join` gets a column's value in each branch."""
    first = branches[0].slots
    columns = [[slot.value] for slot in first]
    for branch in branches[1:]:
        for values, value in zip(columns, _matched(first, branch.slots, context), strict=True):
            values.append(unite(value) if value else Value(shape=values[0].shape))
    slots = [_holding(slot, values, join) for slot, values in zip(first, columns, strict=True)]
    spares = [spare for branch in branches for spare in branch.spares]
    surplus = [slot.value for branch in branches[1:] for slot in branch.slots[len(first) :]]
    if surplus and _placed(first) == len(first) and branches[0].spares:  # the first one's catalog is stale
        slots.append(open_end(context.assume(_UNKNOWN_ORDER, surplus)))
    has_rows = all(branch.row for branch in branches)
    return Rows(slots, list(dict.fromkeys(spares)), unite([b.whole_row() for b in branches]) if has_rows else None)


def _holding(slot: Slot, values: Sequence[Value], join: Uniter) -> Slot:
    if slot.holds_fields:
        return open_end(unite([slot.whole, *values[1:]]))
    return replace(slot, value=join(values), namesakes=None)


def _matched(first: Sequence[Slot], other: Sequence[Slot], context: Context) -> list[list[Value]]:
    """For each column of the first branch, what the other may put into it."""
    if len(first) == len(other) and (_is_certain(first, other) or _is_same_table(first, other)):
        return [[slot.whole if slot.holds_fields else slot.value] for slot in other]
    start = min(_placed(first), _placed(other))
    end = min(_placed(first[start:][::-1]), _placed(other[start:][::-1]))
    is_stale = not any(slot.is_loose for slot in (*first, *other))
    if is_stale:  # their widths differ, so either has a column that is not listed, anywhere
        start = end = 0
    middle = Rows(other[start : len(other) - end])
    anything = [context.assume(_UNKNOWN_ORDER, middle.values())] if middle.slots else []
    likely = [
        [namesake.value for namesake in middle.find(slot.name) if not namesake.holds_fields]
        for slot in first[start : len(first) - end]
    ]
    return [
        *[[slot.value] for slot in other[:start]],
        *[values + anything for values in likely],
        *[[slot.value] for slot in other[len(other) - end :]],
    ]


def _is_certain(first: Sequence[Slot], other: Sequence[Slot]) -> bool:
    """One loose column among placed ones has only one place left."""
    loose = [slot for slot in (*first, *other) if slot.is_loose]
    return not any(slot.is_open for slot in loose) and all(
        sum(slot.is_loose for slot in slots) < 2 for slots in (first, other)
    )


def _is_same_table(first: Sequence[Slot], other: Sequence[Slot]) -> bool:
    """Two stars over one table line up, whatever its order."""
    return any(slot.is_open for slot in first) and all(
        one.is_loose == two.is_loose
        and (not one.is_loose or one.name == two.name)
        and (not one.is_open or _origins(one) == _origins(two))
        for one, two in zip(first, other, strict=True)
    )


def _origins(slot: Slot) -> set[tuple[str, str]]:
    return {(route.node, route.column) for route in of_columns(slot.value.inputs)}


def by_name(branches: Sequence[Rows], join: Uniter = unite) -> Rows:
    slots: dict[str, Slot] = {}
    for branch in branches:
        for slot in branch.slots:
            slots.setdefault(slot.name.lower(), slot)
    united = []
    for slot in slots.values():
        if slot.is_open:
            ends = [end.whole if end.holds_fields else end.value for branch in branches for end in branch.open_ends]
            united.append(open_end(unite(ends)))
        else:
            found = [_namesakes(branch, slot.name) for branch in branches]
            lacking = Value(shape=slot.value.shape, label=NULL_LABEL)
            united.append(replace(slot, value=join([unite(values) if values else lacking for values in found])))
    return Rows(united, list(dict.fromkeys(spare for branch in branches for spare in branch.spares)))


def _namesakes(rows: Rows, name: str) -> list[Value]:
    return (
        [slot.value for slot in rows.slots if slot.name.lower() == name.lower()]
        if rows.find(name)
        else rows.unlisted(name)
    )
