"""The tests of personal data that pick each table's rows, in it or above it, by what they mean."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, TypeVar

from ropagate.digest import digest
from ropagate.lineage.sql.values import LEFT_OUT
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.model import (
    AT_LEAST,
    BRANCH,
    INDIRECT,
    LISTED,
    MEMBERSHIP,
    Analysis,
    Form,
    KeyMatch,
    Origin,
    RowCondition,
    Table,
)

# These arrange rows without testing a value. What they reveal is in the columns, and is asked about there.
_ARRANGING = ("group", "distinct", "order", MEMBERSHIP)
_BY_SIZE = f"{INDIRECT}size "
_NONE = frozenset[KeyMatch]()


class Test(NamedTuple):
    origin: Origin
    logic: str
    is_test: bool

    @property
    def is_indirect(self) -> bool:
        """It stands for what decides beside a test: the use of a list that it picked, or which record it reads."""
        return self.logic.startswith(INDIRECT)

    @property
    def is_of_size(self) -> bool:
        return self.logic.startswith(_BY_SIZE)


class Guard(NamedTuple):
    """A test of consent, or of Article 9 or 10 data, that picks a table's rows, in it or above it."""

    origin: str
    logic: str
    # How many union branches and outer joins lead around it.
    bypasses: int = 0


_Sized = TypeVar("_Sized", Test, Guard)


def outdone(lost: Iterable[_Sized], gained: Iterable[_Sized]) -> set[_Sized]:
    """The least sizes that have each given way to one of their own that is no lower."""

    def by_count(tests: Iterable[_Sized]) -> dict[object, list[tuple[int, _Sized]]]:
        found: dict[object, list[tuple[int, _Sized]]] = defaultdict(list)
        for test in tests:
            count, _, least = test.logic.partition(AT_LEAST)
            found[test.origin, count] += [(int(least), test)] if least else []
        return {count: sorted(each) for count, each in found.items()}

    later = by_count(gained)
    return {
        test
        for count, earlier in by_count(lost).items()
        if len(earlier) == len(later.get(count, ()))
        for (least, test), (new, _) in zip(earlier, later.get(count, ()), strict=True)
        if new >= least
    }


def rematched(earlier: Collection[KeyMatch], later: Collection[KeyMatch]) -> set[KeyMatch]:
    """Those of both sides by which two tables meet on other keys. One that only comes or goes is a join that does."""
    lost, gained = set(earlier).difference(later), set(later).difference(earlier)
    tables = {each[:2] for each in lost} & {each[:2] for each in gained}
    tables |= {each[:2] for each in gained if each.is_of_others}
    return {each for each in lost | gained if each[:2] in tables}


class Tests:
    """Every condition on personal data that shapes each table, inherited ones too, less those of incremental runs."""

    def __init__(self, analysis: Analysis) -> None:
        self._categories, self._tables = analysis.categories, analysis.tables
        self.own: dict[str, set[Test]] = {}
        self.parents: dict[str, set[str]] = {}
        self.all: dict[str, set[Test]] = {}
        # For each test of consent: how many union branches and outer joins lead around it.
        self.bypasses: dict[str, dict[Test, int]] = {}
        # Those within the lists of people that it leaves out. They count again if it is such a list itself.
        self._negated: dict[str, dict[Test, int]] = {}
        # What every row has passed, of the conditions on consent and on Article 9 or 10 data.
        self._passed: dict[str, set[Test]] = {}
        self._guards: dict[str, tuple[Guard, ...]] = {}
        self._rankings: dict[str, set[tuple[Origin, str]]] = {}
        self._unmarked_filters: dict[str, set[tuple[Origin, str]]] = {}
        self._matches: dict[str, frozenset[KeyMatch]] = {}
        self._as_written: dict[str, dict[Test, str]] = {}
        for uid, table in analysis.tables.items():
            conditions = [each for each in table.conditions if not each.is_incremental]
            self._passed[uid] = self._passed_by_all(table, conditions)
            self.own[uid] = {*map(_test, conditions), *self._by_lists(analysis, table, conditions)}
            self.own[uid] |= self._by_rankings(table, conditions)
            self._as_written[uid] = self._spellings(table, conditions)
            self.bypasses[uid] = self._bypasses(table, conditions)
            self.parents[uid] = {
                parent
                for read in table.reads
                if read in self.all
                for parent in (self.parents[read] if analysis.tables[read].is_ephemeral else (read,))
            }
            inherited = [self.all[parent] for parent in self.parents[uid]]
            self.own[uid] |= self._by_unmarked_filters(table, inherited)
            self.own[uid].update(self._by_sizes(table, conditions))
            self._matches[uid] = _joined(table.matches, [self._matches.get(read, _NONE) for read in table.reads])
            self.all[uid] = (
                inherited[0] if len(inherited) == 1 and not self.own[uid] else self.own[uid].union(*inherited)
            )

    def guards(self, uid: str) -> tuple[Guard, ...]:
        if uid not in self._guards:
            self._guards[uid] = tuple(
                Guard("|".join(test.origin), test.logic, self.bypasses[uid].get(test, 0))
                for test in sorted(filter(self._is_watched, self.all[uid]))
            )
        return self._guards[uid]

    def matches(self, uid: str) -> set[KeyMatch]:
        """In the table or above it, for the categories that its rows are tested on, or that decide a column."""
        if not self._matches[uid]:
            return set()
        tested = {test.origin.category for test in self.all[uid] if test.is_test}
        tested |= {flow.category for flow in self._tables[uid].samples if flow.form is Form.DERIVED} & {CONSENT}
        return {each for each in self._matches[uid] if each.category in tested}

    def picking(self, uid: str) -> set[Test]:
        """The tests of consent and of Article 9 or 10 data that every row has passed."""
        return {test for test in self._passed.get(uid, ()) if test.is_test}

    def watched(self, uid: str) -> bool:
        """Whether the table itself tests consent, or Article 9 or 10 data."""
        return any(map(self._is_watched, self.own.get(uid, ())))

    def as_written(self, uid: str, tests: Iterable[Test]) -> list[Test]:
        """As fingerprints have had them since format 1."""
        return sorted({test._replace(logic=self._as_written[uid].get(test, test.logic)) for test in tests})

    def _spellings(self, table: Table, conditions: list[RowCondition]) -> dict[Test, str]:
        above = (each for read in table.reads for each in self._as_written.get(read, {}).items())
        own = ((test, each.logic) for each in conditions if (test := _test(each)).logic != each.logic)
        return dict(sorted([*above, *own]))

    def _by_rankings(self, table: Table, conditions: list[RowCondition]) -> set[Test]:
        above = (self._rankings.get(read, ()) for read in table.reads)
        found = self._rankings[table.unique_id] = set(table.rankings).union(*above)
        tested = {test.origin for test in map(_test, conditions) if test.is_test} if found else ()
        return {Test(origin, INDIRECT + logic, True) for origin, logic in found if origin in tested}

    def _by_unmarked_filters(self, table: Table, inherited: list[set[Test]]) -> set[Test]:
        """They count from the first table that has both the filter and a test of that origin, in either order."""
        uid, above = table.unique_id, (self._unmarked_filters.get(read, ()) for read in table.reads)
        own = {each for each in table.unmarked_filters if each[1] != LISTED}
        found = self._unmarked_filters[uid] = own.union(*above)
        if not found:
            return set()
        tested = {test.origin for test in self.own[uid].union(*inherited) if test.is_test}
        return {Test(origin, INDIRECT + logic, True) for origin, logic in found if origin in tested}.difference(
            *inherited
        )

    def _by_sizes(self, table: Table, conditions: list[RowCondition]) -> Iterator[Test]:
        """One in a union's branch bears on what shapes that branch."""
        for logic in table.group_sizes:
            origins = {test.origin for test in self._passed[table.unique_id]}
            if bypasses := dict(table.filter_bypasses).get(logic):
                origins.update(each.origin.folded for each in conditions if each.bypasses == bypasses)
                reads = (read for read, number in table.bypasses if number == bypasses)
                origins.update(test.origin for read in reads for test in self._passed.get(read, ()))
            yield from (
                Test(each, _BY_SIZE + logic, True) for each in origins if self._categories[each.category].article
            )

    def _is_watched(self, test: Test) -> bool:
        return test.is_test and self._is_watched_data(test.origin)

    def _is_watched_data(self, origin: Origin) -> bool:
        return origin.category == CONSENT or bool(self._categories[origin.category].article)

    def _passed_by_all(self, table: Table, conditions: list[RowCondition]) -> set[Test]:
        own = (_test(each) for each in conditions if not each.bypasses and self._is_watched_data(each.origin))
        bypassed = dict(table.bypasses)
        return set(own).union(*(self._passed.get(read, ()) for read in table.reads if read not in bypassed))

    def _by_lists(self, analysis: Analysis, table: Table, conditions: list[RowCondition]) -> Iterator[Test]:
        """One for each sense and origin. A test that all rows passed anyway is not what makes the list."""
        listing = [(sense, _test(each)) for each in conditions for sense in each.senses]
        listing += [(sense, test) for read, sense in table.senses for test in self.all.get(read, ())]
        logics: dict[tuple[int, Origin], set[str]] = defaultdict(set)
        # A log may be asked twice, for one purpose and against another.
        of_logs = {origin for origin, logic in table.unmarked_filters if logic != LISTED}
        passed = {test for test in (self._passed[table.unique_id] if listing else ()) if test.origin not in of_logs}
        for sense, test in listing:
            if self._is_watched(test) and not test.is_indirect and test not in passed:
                logics[sense, test.origin].add(test.logic)
        known = set(logics)
        watched = [each for each in conditions if self._is_watched(_test(each))] if table.senses else []
        for sense, test in _written_whole(analysis, table, watched):
            if (sense, test.origin) not in known:
                logics[sense, test.origin].add(test.logic)
        for origin, logic in table.unmarked_filters:
            if logic == LISTED:
                logics.setdefault((LEFT_OUT, origin), set())
        for (sense, origin), found in logics.items():
            own = [each[2] for each in table.list_filters if each[:2] == (sense, origin.category)]
            filters = [each for each in own if not each.startswith(BRANCH)]
            yield Test(origin, INDIRECT + digest([sense, sorted(found), filters])[:16], True)
            yield from (Test(origin, INDIRECT + each, True) for each in own if each.startswith(BRANCH))
        for read in table.reads:
            if read in self.own and analysis.tables[read].is_ephemeral:
                yield from (test for test in self.own[read] if test.is_indirect)

    def _bypasses(self, table: Table, conditions: list[RowCondition]) -> dict[Test, int]:
        of_reads, of_filters = dict(table.bypasses), dict(table.filter_bypasses)
        routes = [(_test(each), each.bypasses) for each in conditions if each.category == CONSENT]
        on_logs = (each for each in table.unmarked_filters if each[1] in of_filters)
        routes += [(Test(origin, INDIRECT + logic, True), of_filters[logic]) for origin, logic in on_logs]
        negated: list[tuple[Test, int]] = []
        for read in table.reads:
            same, opposite = self.bypasses.get(read, {}), self._negated.get(read, {})
            # More people on a list of refusers are fewer people here.
            if {sense for node, sense in table.senses if node == read} == {LEFT_OUT}:
                same, opposite = {test: opposite.get(test, 0) for test in same}, same
            routes += [(test, number + of_reads.get(read, 0)) for test, number in same.items()]
            negated += opposite.items()
        self._negated[table.unique_id] = dict(sorted(negated, reverse=True))
        return {test: number for test, number in sorted(routes, reverse=True) if test.is_test}


def _written_whole(analysis: Analysis, table: Table, conditions: list[RowCondition]) -> Iterator[tuple[int, Test]]:
    """The tests that stand outside their list, or in one that is not plain. Only the list holds what they test."""

    def held_by(reads: Iterable[str]) -> set[Origin]:
        return {flow.origin for uid in reads if uid in analysis.tables for flow in analysis.tables[uid].flows}

    whole = [each for each in conditions if not each.senses and not each.bypasses]
    for read, sense in table.senses if whole else ():
        own = held_by([read]) - held_by(set(table.reads).difference(dict(table.bypasses)))
        yield from ((sense, _test(each)) for each in whole if each.origin in own)


def _joined(own: Collection[KeyMatch], above: list[frozenset[KeyMatch]]) -> frozenset[KeyMatch]:
    """A long chain of models shares one set."""
    return above[0] if len(above) == 1 and not own else frozenset(own).union(*above)


def _test(condition: RowCondition) -> Test:
    logic = condition.meaning or condition.logic
    return Test(condition.origin.folded, logic, not condition.clause.startswith(_ARRANGING))
