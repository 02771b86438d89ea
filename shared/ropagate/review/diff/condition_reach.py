"""Conditions that stay the same, but come to hold for other rows, values or people."""

from collections.abc import Iterator

from ropagate.lineage.model import ColumnRef
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.model import Origin, Table
from ropagate.privacy.row_tests import Test, Tests, rematched
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.wording import data_named, origin_named
from ropagate.text import listing


def reach_changes(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    before, after = pair.earlier_tests, pair.tests
    if pair.categories_in(table):
        yield from _bypassed(pair, table, before, after)
    yield from _rematched(pair, earlier, table, before, after)
    yield from _unmasked(pair, earlier, table)
    yield from _now_picking(pair, table, before, after)


def _now_picking(pair: Pair, table: Table, before: Tests, after: Tests) -> Iterator[Change]:
    """As when a left join to the patients of one illness becomes an inner one."""

    def gained(uid: str) -> set[Test]:
        return (after.picking(uid) - before.picking(uid)) & before.all.get(uid, set())

    uid = table.unique_id
    tests = {test for test in gained(uid) if pair.is_special(test.origin.category) and not test.is_indirect}
    for parent in after.parents[uid] if tests else ():
        tests -= gained(parent)
    for category in sorted({test.origin.category for test in tests}):
        own = sorted(test for test in tests if test.origin.category == category)
        sources = listing(origin_named(pair.after, test.origin) for test in own)
        yield pair.change(
            ChangeKind.SHAPING_ADDED,
            Action.REVIEW,
            ["all rows", own],
            f"{table.name} now keeps only the rows that meet a condition on {data_named(pair.after, [category])} "
            f"from {sources}, so being in it reveals that data.",
            table,
            categories=[category],
            bindings=pair.bindings(table, (), [category]),
        )


def _bypassed(pair: Pair, table: Table, before: Tests, after: Tests) -> Iterator[Change]:
    def growth(uid: str, term: Test) -> int:
        now = after.bypasses[uid].get(term, 0)
        return now - before.bypasses[uid].get(term, now)

    uid = table.unique_id
    # A parent that holds personal data is asked about itself.
    parents = [each for each in before.parents[uid] & after.parents[uid] if pair.categories_in(pair.after.tables[each])]
    terms = {
        term: number
        for term, number in after.bypasses[uid].items()
        if term in after.all[uid] and growth(uid, term) > max((0, *(growth(parent, term) for parent in parents)))
    }
    if terms:
        sources = listing(origin_named(pair.after, term.origin) for term in sorted(terms))
        yield pair.change(
            ChangeKind.CONDITION_CHANGED,
            Action.REVIEW,
            ["bypassed", sorted((*after.as_written(uid, [term]), number) for term, number in terms.items())],
            f"{table.name} now also takes in rows to which its condition on {sources} does not apply, "
            "so people who have not consented may be in it.",
            table,
            categories=[CONSENT],
        )


def _unmasked(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    """Columns that were filled only for people who consented, as from an outer join, and now are not."""
    for name in (each.name for each in earlier.columns.values() if each.consents):
        column, lost = column_of(table, name), _lost_consents(pair, ColumnRef(table.unique_id, name))
        lost.difference_update(earlier.consents)
        for feeder in {each for flow in (column.flows if column and lost else ()) for each in flow.feeders}:
            lost -= _lost_consents(pair, feeder) if feeder.node != table.unique_id else set()
        if column and lost:
            sources = listing(origin_named(pair.after, origin) for origin, _ in sorted(lost))
            summary = (
                f"{table.name}.{column.name} now also takes values to which the condition on {sources} does not apply, "
                "so it may show people who have not consented."
            )
            meaning = ["unmasked", name.lower(), sorted(lost)]
            kind = ChangeKind.CONDITION_CHANGED
            yield pair.change(kind, Action.REVIEW, meaning, summary, table, column=column.name, categories=[CONSENT])


def _lost_consents(pair: Pair, ref: ColumnRef) -> set[tuple[Origin, int]]:
    earlier, table = pair.before.tables.get(ref.node), pair.after.tables.get(ref.node)
    was, now = column_of(earlier, ref.column), column_of(table, ref.column)
    if not (earlier and table and was and now and any(pair.matters(f) and f.category != CONSENT for f in now.flows)):
        return set()
    return {*was.consents, *earlier.consents} - {*now.consents, *table.consents}


def _rematched(pair: Pair, earlier: Table, table: Table, before: Tests, after: Tests) -> Iterator[Change]:
    uid = table.unique_id
    was, now = before.matches(uid), after.matches(uid)
    if was == now and earlier.matches == table.matches:
        return
    found = rematched(was, now)
    for parent in before.parents[uid] & after.parents[uid]:
        found -= rematched(before.matches(parent), after.matches(parent))
    # A parent may still meet on the key that this table has given up.
    found |= rematched(was.intersection(earlier.matches), now.intersection(table.matches))
    # A first test of a category was about nobody before.
    tested = {each.category for each in was} | {test.origin.category for test in before.all[uid] if test.is_test}
    for category in sorted({each.category for each in found} & tested):
        own = {each for each in found if each.category == category}
        lost = {each for each in own if each not in now or (each in earlier.matches and each not in table.matches)}
        old, new = (sorted({each.equation for each in side}) for side in (lost, own - lost))
        replaced = f" in place of {listing(old)}" if old else ""
        yield pair.change(
            ChangeKind.CONDITION_CHANGED,
            Action.REVIEW,
            ["matched", category, old, new],
            f"{table.name} now matches rows on {listing(new)}{replaced}, "
            f"so its condition on {data_named(pair.after, [category])} may be about other people.",
            table,
            categories=[category],
        )
