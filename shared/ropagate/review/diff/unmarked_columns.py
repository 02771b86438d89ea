"""Data that arrives without marks: new source columns that look personal, and tables that cannot be seen into."""

from collections.abc import Iterator

from ropagate.artifacts.model import NodeKind, Project
from ropagate.lineage.model import UNLISTED, BlindSpotKind, Lineage
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.flows.tracing import names_read
from ropagate.privacy.marks.guess import guess_category
from ropagate.privacy.model import Table
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.edits import Edits
from ropagate.review.wording import data_named


def unmarked_columns(pair: Pair, edits: Edits, base: Project, before: Lineage, after: Lineage) -> Iterator[Change]:
    """`base` is as it was uploaded, with its own catalog."""
    roots = [table for table in pair.after.tables.values() if table.is_external or table.kind is NodeKind.SEED]
    is_open = any(UNLISTED in table.columns for table in roots)
    read, read_before = (names_read(after), names_read(before)) if is_open else ({}, {})
    for table in roots:
        uid, earlier = table.unique_id, edits.earlier(table.unique_id)
        entry = base.catalog.get(earlier.unique_id) if earlier else None
        if entry and entry.columns:
            known, names = {*entry.columns, *(read_before.get(uid, ()))}, [*table.columns]
        elif earlier:
            # Nothing says what it had, so only what a model starts to read by name is new.
            known, names = (
                {*read_before.get(earlier.unique_id, ())},
                sorted(read.get(uid, ()) if UNLISTED in table.columns else ()),
            )
        else:
            known, names = set(), [*table.columns, *sorted(read.get(uid, ()))]
        folded = {UNLISTED, *map(str.lower, known)}
        # A seed is asked about, and not again as the source that names its table.
        if not table.reads and not table.upstream:
            yield from (each for name in names if name.lower() not in folded and (each := _guessed(pair, table, name)))
        if table.kind is NodeKind.SEED and not earlier and list(table.columns) == [UNLISTED] and not table.flows:
            summary = f"The check could not see the columns of the new seed {table.name}. Run `dbt seed` before it."
            yield pair.change(ChangeKind.BLIND_SPOT, Action.NOTIFY, "columns", summary, table)
    yield from _unseen(pair, edits, before, after)
    yield from _undeclared(pair, edits)


def _undeclared(pair: Pair, edits: Edits) -> Iterator[Change]:
    """A table that nothing declares has no marks, so only the names of what is made from it can tell."""
    known = {spot.node for spot in pair.before.blind_spots if spot.kind is BlindSpotKind.UNKNOWN_TABLE}
    for spot in pair.after.blind_spots:
        table = pair.after.tables.get(spot.node)
        if spot.kind is BlindSpotKind.UNKNOWN_TABLE and table and edits.is_edited(spot.node) and not table.samples:
            earlier = pair.before.tables.get(spot.node) if spot.node in known else None
            names = [name for name in table.columns if name != UNLISTED and not column_of(earlier, name)]
            yield from filter(None, (_guessed(pair, table, name) for name in names))
            if not earlier:
                summary = f"{table.name} takes data whose marks are not known. {spot.reason} Declare it as a source."
                yield pair.change(ChangeKind.BLIND_SPOT, Action.NOTIFY, spot.kind, summary, table)


def _guessed(pair: Pair, table: Table, name: str) -> Change | None:
    column = column_of(table, name) or column_of(table, UNLISTED)
    category = guess_category(name, table.name.rpartition(".")[2], column.data_type if column else "")
    if not category or (column and (column.flows or column.ended or column.not_personal)):
        return None
    return pair.change(
        ChangeKind.UNMARKED_COLUMN,
        Action.REVIEW,
        name.lower(),
        f"{table.name} has a new column, {name}, that looks like {data_named(pair.after, [category])} "
        f"but has no mark. An engineer should mark it (gdpr_category: {category}) or dismiss it (pii: false).",
        table,
        column=name,
        categories=[category],
    )


def _unseen(pair: Pair, edits: Edits, before: Lineage, after: Lineage) -> Iterator[Change]:
    foreign = {spot.node for spot in pair.after.blind_spots if spot.kind is BlindSpotKind.OTHER_PROJECT}
    for uid, table in pair.after.tables.items():
        for parent in (pair.after.tables[read] for read in table.reads if read in pair.after.tables):
            if (
                not parent.is_external
                or parent.upstream
                or (parent.unique_id not in foreign and UNLISTED not in parent.columns)
            ):
                continue
            earlier = edits.earlier(uid)
            taken = _taken(after, uid, parent.unique_id)
            new = taken - _taken(before, earlier.unique_id if earlier else "", parent.unique_id)
            if new and parent.unique_id in foreign:
                yield pair.change(
                    ChangeKind.BLIND_SPOT,
                    Action.REVIEW,
                    [parent.unique_id, sorted(new)],
                    f"{table.name} takes more from {parent.name}, a model of another dbt project whose marks are not "
                    "known here, so it may hold personal data. Give that project's artifacts with --upstream.",
                    table,
                    categories=[UNSPECIFIED],
                )
            elif UNLISTED in new:
                summary = (
                    f"{table.name} takes all columns of {parent.name}, and the check could not see which those are. "
                    "Run `dbt docs generate` where that table exists."
                )
                yield pair.change(ChangeKind.BLIND_SPOT, Action.NOTIFY, parent.unique_id, summary, table)


def _taken(lineage: Lineage, node: str, parent: str) -> set[str]:
    columns = lineage.relations[node].columns if node in lineage.relations else ()
    return {route.column.lower() for column in columns for route in column.inputs if route.node == parent}
