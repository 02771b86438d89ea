"""Changes in the personal data that picks a relation's rows."""

from collections.abc import Iterable, Iterator

from ropagate.graph import reach
from ropagate.lineage.model import ColumnRef
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.model import Origin, Table
from ropagate.privacy.uses import Test, Tests, rematched
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.wording import data_named, origin_named
from ropagate.text import listing


def shaping_changes(pair: Pair) -> Iterator[Change]:
    before, after = pair.earlier_tests, pair.tests
    marked = pair.origins[1]
    for earlier, table in pair.tables():
        uid = table.unique_id
        was = before.all[uid] if earlier else set()
        if earlier and pair.categories_in(table):
            yield from _bypassed(pair, table, before, after)
        if earlier:
            yield from _rematched(pair, earlier, table, before, after)
            yield from _unmasked(pair, earlier, table)
            yield from _now_picking(pair, table, before, after)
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
        # A least size for groups that had none only protects.
        added = {term for term in added if term.is_test and (removed or not term.is_of_size)}
        for category in sorted(_categories(added | removed) - new_categories):
            is_watched = pair.is_special(category) or (category == CONSENT and category in _categories(removed))
            if is_watched:
                yield _changed(pair, before, table, category, _of(category, removed), _of(category, added))


def _of_joins_that_went(pair: Pair, table: Table, tests: set[Test]) -> set[Test]:
    """Among tests of special data that not all rows had to pass, those of a table that is no longer read."""
    of_lists = {test.origin for test in tests if test.is_indirect and not test.is_of_size}
    tests = {test for test in tests if pair.is_special(test.origin.category) and test.origin not in of_lists}
    reads = {uid: each.reads for uid, each in pair.after.tables.items()} if tests else {}
    above = reach([table.unique_id], reads)
    return {test for test in tests if test.origin.node not in above}


def _now_picking(pair: Pair, table: Table, before: Tests, after: Tests) -> Iterator[Change]:
    """As when a left join to the patients of one illness becomes an inner one."""

    def gained(uid: str) -> set[Test]:
        return (after.picking(uid) - before.picking(uid)) & before.all.get(uid, set())

    uid = table.unique_id
    tests = {test for test in gained(uid) if pair.is_special(test.origin.category)}
    for parent in after.parents[uid] if tests else ():
        tests -= gained(parent)
    for category in sorted(_categories(tests)):
        sources = listing(origin_named(pair.after, test.origin) for test in _of(category, tests))
        yield pair.change(
            ChangeKind.SHAPING_ADDED,
            Action.REVIEW,
            ["all rows", _of(category, tests)],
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
        if growth(uid, term) > max((0, *(growth(parent, term) for parent in parents)))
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
    for category in sorted({each.category for each in found}):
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
    written = [before.as_written(table.unique_id, removed), pair.tests.as_written(table.unique_id, added)]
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
    )
