"""Changes in the personal data that picks a relation's rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ropagate.privacy.model import Analysis, Origin, RowCondition, Table
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.wording import data_named, origin_named
from ropagate.text import listing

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
        # For each test of consent: how many union branches and outer joins lead around it.
        self.bypasses: dict[str, dict[_Term, int]] = {}
        for uid, table in analysis.tables.items():
            conditions = [each for each in table.conditions if not each.is_incremental]
            self.own[uid] = set(map(_term, conditions))
            self.bypasses[uid] = self._bypasses(table, conditions)
            self.parents[uid] = {
                parent
                for read in table.reads
                if read in self.all
                for parent in (self.parents[read] if analysis.tables[read].is_ephemeral else (read,))
            }
            self.all[uid] = self.own[uid].union(*(self.all[parent] for parent in self.parents[uid]))

    def _bypasses(self, table: Table, conditions: list[RowCondition]) -> dict[_Term, int]:
        of_reads = dict(table.bypasses)
        routes = [(_term(each), each.bypasses) for each in conditions if each.category == _CONSENT]
        for read in table.reads:
            routes += [(term, number + of_reads.get(read, 0)) for term, number in self.bypasses.get(read, {}).items()]
        return {term: number for term, number in sorted(routes, reverse=True) if term.is_test}


def _term(condition: RowCondition) -> _Term:
    return _Term(condition.origin.folded, condition.logic, not condition.clause.startswith(_ARRANGING))


def shaping_changes(pair: Pair) -> Iterator[Change]:
    before, after = _Shaping(pair.before), _Shaping(pair.after)
    marked = {flow.origin.folded for table in pair.after.tables.values() for flow in table.flows}
    for earlier, table in pair.tables():
        uid = table.unique_id
        was = before.all[uid] if earlier else set()
        if earlier and pair.personal_data(table)[1]:
            yield from _bypassed(pair, table, before, after)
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


def _bypassed(pair: Pair, table: Table, before: _Shaping, after: _Shaping) -> Iterator[Change]:
    def growth(uid: str, term: _Term) -> int:
        now = after.bypasses[uid].get(term, 0)
        return now - before.bypasses[uid].get(term, now)

    uid = table.unique_id
    parents = before.parents[uid] & after.parents[uid]
    terms = {
        term: number
        for term, number in after.bypasses[uid].items()
        if growth(uid, term) > max((0, *(growth(parent, term) for parent in parents)))
    }
    if terms:
        sources = listing(origin_named(pair.after, term.origin) for term in sorted(terms))
        yield pair.change(
            ChangeKind.CONDITION_CHANGED,
            Action.REVIEW,
            ["bypassed", sorted(terms.items())],
            f"{table.name} now also takes in rows to which its condition on {sources} does not apply, "
            "so people who have not consented may be in it.",
            table,
            categories=[_CONSENT],
        )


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
