"""Changes in the personal data that picks a relation's rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ropagate.privacy.model import Analysis, Origin, Table
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.pair import Pair
from ropagate.review.wording import data_named, listing, origin_named

_CONSENT = "consent"
# These arrange rows by a value without testing it. What they reveal is in the columns, and is asked about there.
_ARRANGING = ("group", "distinct", "order")


class _Term(NamedTuple):
    origin: Origin
    logic: str
    is_test: bool


class _Shaping:
    """Every condition that shapes each table, inherited ones too, less those of incremental runs."""

    def __init__(self, analysis: Analysis) -> None:
        self.own: dict[str, set[_Term]] = {}
        self.parents: dict[str, set[str]] = {}
        self.all: dict[str, set[_Term]] = {}
        for uid, table in analysis.tables.items():
            self.own[uid] = {
                _Term(each.origin.folded, each.logic, not each.clause.lower().startswith(_ARRANGING))
                for each in table.conditions
                if not each.is_incremental
            }
            self.parents[uid] = {
                parent
                for read in table.reads
                if read in self.all
                for parent in (self.parents[read] if analysis.tables[read].is_ephemeral else (read,))
            }
            self.all[uid] = self.own[uid].union(*(self.all[parent] for parent in self.parents[uid]))


def shaping_changes(pair: Pair) -> Iterator[Change]:
    before, after = _Shaping(pair.before), _Shaping(pair.after)
    marked = {flow.origin.folded for table in pair.after.tables.values() for flow in table.flows}
    for earlier, table in pair.tables():
        uid = table.unique_id
        was = before.all[uid] if earlier else set()
        if was == after.all[uid]:
            continue
        new_categories = _categories(after.all[uid]) - _categories(was)
        yield from _newly_shaped(pair, table, new_categories, after.all[uid])
        if not earlier:
            continue
        added, removed = after.all[uid] - was, was - after.all[uid]
        for parent in before.parents[uid] & after.parents[uid]:
            # What changed in a parent is asked about there.
            added -= after.all[parent] - before.all[parent] - after.own[uid]
            removed -= before.all[parent] - after.all[parent] - before.own[uid]
        holds_data = bool(pair.personal_data(table)[1])
        removed = {
            term
            for term in removed
            if term.is_test and term.origin in marked
            # No longer reading a shaped table reveals less, unless that table kept out those who did not consent.
            if term in before.own[uid] or (term.origin.category == _CONSENT and holds_data)
        }
        added = {term for term in added if term.is_test}
        for category in sorted(_categories(added | removed) - new_categories):
            is_watched = pair.is_special(category) or (category == _CONSENT and category in _categories(removed))
            if is_watched:
                yield _changed(pair, table, category, _of(category, removed), _of(category, added))


def _categories(terms: Iterable[_Term]) -> set[str]:
    return {term.origin.category for term in terms}


def _of(category: str, terms: Iterable[_Term]) -> list[_Term]:
    return sorted(term for term in terms if term.origin.category == category)


def _newly_shaped(pair: Pair, table: Table, categories: set[str], terms: set[_Term]) -> Iterator[Change]:
    for category in sorted(filter(pair.is_special, categories)):
        sources = listing(origin_named(pair.after, term.origin) for term in _of(category, terms))
        yield pair.change(
            ChangeKind.SHAPING_ADDED,
            Action.REVIEW,
            _of(category, terms),
            f"{table.name} now has its rows picked or grouped by {data_named(pair.after, [category])} "
            f"from {sources}, so being in it can reveal that data.",
            table,
            categories=[category],
            bindings=pair.bindings(table, (), [category]),
        )
    if ordinary := sorted(name for name in categories if not pair.is_special(name)):
        summary = f"{table.name} now has its rows picked or grouped by {data_named(pair.after, ordinary)}."
        yield pair.change(ChangeKind.SHAPING_ADDED, Action.RECORD, ordinary, summary, table, categories=ordinary)


def _changed(pair: Pair, table: Table, category: str, removed: list[_Term], added: list[_Term]) -> Change:
    verb = "changes" if added and removed else "adds" if added else "drops"
    sources = listing(origin_named(pair.after, term.origin) for term in (*removed, *added))
    return pair.change(
        ChangeKind.CONDITION_CHANGED,
        Action.REVIEW,
        [removed, added],
        f"{table.name} {verb} a condition on {data_named(pair.after, [category])} from {sources}, "
        "so other people may be in it.",
        table,
        categories=[category],
    )
