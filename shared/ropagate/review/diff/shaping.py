"""Changes in the personal data that picks a relation's rows."""

from collections.abc import Iterable, Iterator

from ropagate.graph import reach
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.model import Table
from ropagate.privacy.row_tests import Test, Tests, outdone
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.diff.condition_reach import reach_changes
from ropagate.review.wording import data_named, origin_named
from ropagate.text import listing


def shaping_changes(pair: Pair) -> Iterator[Change]:
    before, after = pair.earlier_tests, pair.tests
    marked = pair.origins[1]
    for earlier, table in pair.tables():
        uid = table.unique_id
        was = before.all[uid] if earlier else set()
        if earlier:
            yield from reach_changes(pair, earlier, table)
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
        holds_data = bool(pair.categories_in(table))
        removed = {
            term
            for term in removed
            if term.is_test and term.origin in marked
            # No longer reading a shaped table reveals less, unless that table kept out those who did not consent.
            if term in before.own[uid] or (term.origin.category == CONSENT and holds_data)
        }
        removed -= _of_joins_that_went(pair, table, removed - before.picking(uid))
        # A higher least size for groups only protects, as does one for groups that had none.
        removed -= set() if table.finds_person else outdone(removed, added)
        lost = _categories(removed)
        added = {term for term in added if term.is_test and (term.origin.category in lost or not term.is_of_size)}
        for category in sorted(_categories(added | removed) - new_categories):
            is_watched = pair.is_special(category) or (category == CONSENT and category in lost)
            if is_watched:
                yield _changed(pair, before, table, category, _of(category, removed), _of(category, added))


def _of_joins_that_went(pair: Pair, table: Table, tests: set[Test]) -> set[Test]:
    """Among tests of special data that not all rows had to pass, those of a table that is no longer read."""
    of_lists = {test.origin for test in tests if test.is_indirect and not test.is_of_size}
    tests = {test for test in tests if pair.is_special(test.origin.category) and test.origin not in of_lists}
    reads = {uid: each.reads for uid, each in pair.after.tables.items()} if tests else {}
    above = reach([table.unique_id], reads)
    return {test for test in tests if test.origin.node not in above}


def _categories(terms: Iterable[Test]) -> set[str]:
    return {term.origin.category for term in terms}


def _of(category: str, terms: Iterable[Test]) -> list[Test]:
    return sorted(term for term in terms if term.origin.category == category)


def _newly_shaped(pair: Pair, table: Table, categories: set[str], terms: set[Test]) -> Iterator[Change]:
    for category in sorted(filter(pair.is_special, categories)):
        conditions = [term for term in _of(category, terms) if term.origin.column and not term.is_indirect]
        if not conditions and any(flow.category == category for flow in table.samples):
            continue
        sources = listing(origin_named(pair.after, term.origin) for term in conditions or _of(category, terms))
        data = data_named(pair.after, [category])
        how = (
            f"has its rows picked or grouped by {data} from {sources}"
            if conditions
            else f"lists people from {sources}, a table of {data}"
        )
        yield pair.change(
            ChangeKind.SHAPING_ADDED,
            Action.REVIEW,
            pair.tests.as_written(table.unique_id, conditions or _of(category, terms)),
            f"{table.name} now {how}, so being in it can reveal that data.",
            table,
            categories=[category],
            bindings=pair.bindings(table, (), [category]),
        )
    if ordinary := sorted(name for name in categories if not pair.is_special(name)):
        summary = f"{table.name} now has its rows picked or grouped by {data_named(pair.after, ordinary)}."
        yield pair.change(ChangeKind.SHAPING_ADDED, Action.RECORD, ordinary, summary, table, categories=ordinary)


def _changed(pair: Pair, before: Tests, table: Table, category: str, removed: list[Test], added: list[Test]) -> Change:
    # Format 1 knew no indirect tests, and its approvals go by the fingerprint alone.
    written = [
        tests.as_written(table.unique_id, [test for test in side if not test.is_indirect])
        for tests, side in ((before, removed), (pair.tests, added))
    ]
    verb = "changes" if added and removed else "adds" if added else "drops"
    sources = listing(origin_named(pair.after, term.origin) for term in (*removed, *added))
    what, risk = "a condition", "other people may be in it" if removed else "being in it can reveal more of that data"
    if all(term.is_of_size for term in (*removed, *added)):
        what, risk = "a condition on a count, which bears", "other groups or people may be in it"
    return pair.change(
        ChangeKind.CONDITION_CHANGED,
        Action.REVIEW,
        written if written[0] != written[1] else [removed, added],
        f"{table.name} {verb} {what} on {data_named(pair.after, [category])} from {sources}, so {risk}.",
        table,
        categories=[category],
        subject=[removed, added],
    )
