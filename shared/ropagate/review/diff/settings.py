"""Edits of a table's settings: ones whose effect is not known, protections that go, and moves."""

import re
from collections.abc import Iterator

from ropagate.lineage.model import Protection
from ropagate.privacy.model import Table
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.diff.tables import of_use
from ropagate.review.edits import Edits
from ropagate.review.wording import data_named
from ropagate.text import listing


def setting_changes(pair: Pair, edits: Edits) -> Iterator[Change]:
    for earlier, table in pair.tables():
        yield from _unknown(pair, edits, earlier, table)
        if earlier:
            yield from _protections(pair, earlier, table)
        if earlier and earlier.place != table.place and (categories := pair.categories_in(table)):
            summary = f"{table.name} takes its {data_named(pair.after, categories)} to another schema or name."
            if not _only_rendered_otherwise(edits, table, "schema|alias|database"):
                yield pair.change(ChangeKind.MOVED, Action.RECORD, table.place, summary, table, categories=categories)


def _only_rendered_otherwise(edits: Edits, table: Table, key: str) -> bool:
    """dbt keeps what a model's own `config()` says as this target rendered it."""
    node, earlier = edits.head.nodes[table.unique_id], edits.earlier(table.unique_id)
    is_same = earlier is not None and earlier.raw_code == node.raw_code and not edits.macros(table.unique_id)
    return (
        is_same
        and earlier is not None
        and earlier.relation != node.relation
        and bool(re.search(rf"\b(?:{key})\s*=", node.raw_code))
    )


def _unknown(pair: Pair, edits: Edits, earlier: Table | None, table: Table) -> Iterator[Change]:
    before, after = dict(earlier.settings if earlier else ()), dict(table.settings)
    edited = sorted(
        name
        for name in before.keys() | after.keys()
        if before.get(name) != after.get(name)
        and not _only_rendered_otherwise(edits, table, re.escape(name.split()[-1]))
    )
    # Going back to a materialisation that is known is judged by what that one does.
    edited = [name for name in edited if name in after or name.startswith("the setting")]
    if edited:
        key = " ".join(f"{name}={after.get(name)}" for name in edited)
        ending = f"{listing(edited)}. What that does with the data is not known"
        yield from of_use(pair, table, ChangeKind.BLIND_SPOT, key, "holds {data} and has a change to ", ending)


def _protections(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    def matters(protection: Protection) -> bool:
        column = column_of(table, protection.column.partition(".")[0]) if protection.column else None
        return not protection.column or bool(column and (column.flows or column.ended or column.key))

    for gone in filter(matters, sorted(set(earlier.protections) - set(table.protections))):
        ending = f"{gone.what}{f' on {gone.column}' * bool(gone.column)} is removed or changed"
        key = f"{gone.code} {gone.column} {[each.code for each in table.protections if each[::2] == gone[::2]]}"
        yield from of_use(
            pair, table, ChangeKind.PROTECTION_REMOVED, key, "holds {data} and is less protected: ", ending
        )
