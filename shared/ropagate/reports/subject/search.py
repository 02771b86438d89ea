"""Gathers the person's keys: from identifier to person, to their other identifiers, their things, and hashes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import NamedTuple

from ropagate.privacy.handles.model import PERSONAL, Access, KeyKind, Pointer, Role
from ropagate.reports.sql import Dialect
from ropagate.reports.subject.composite import in_part, unrepeated, witnesses
from ropagate.reports.subject.matching import Matcher, all_of, any_of, is_not
from ropagate.reports.subject.places import Place
from ropagate.reports.subject.request import Given

# Whole offices share one, so it finds the rows that name nobody else, and no person.
_NO_PERSON = frozenset({"ip_address"})
_DESCRIBING = (Role.KEY, Role.EXTENDS)


class Step(NamedTuple):
    domain: str
    statement: str


class Search:
    def __init__(self, sql: Dialect, places: Sequence[Place], given: Sequence[Given]) -> None:
        self._places = [place for place in places if place.handle.access is not Access.FILE]
        checked = witnesses(self._places)
        self.matcher, self._sql = Matcher(sql, given, checked), sql
        self._steps = [self._check(domain, holders) for domain, holders in checked.items()]
        self._holders: dict[str, list[tuple[Place, Pointer]]] = defaultdict(list)
        for place in self._places:
            for pointer in place.handle.pointers:
                # A view shows nothing that its tables lack, except the hashes and the labels that it computes.
                adds = place.handle.access is not Access.VIEW or pointer.kind is KeyKind.HASH or pointer.unites
                if pointer.is_own and adds and self.matcher.can_match(pointer):
                    self._holders[pointer.domain].append((place, pointer))
        for holders in self._holders.values():
            holders.sort(key=lambda each: (each[1].role not in _DESCRIBING, not each[0].is_first(each[1])))
        self._find_persons(self.matcher.known - _NO_PERSON)
        self._find_identifiers()
        if len(self._domains(KeyKind.PERSON)) > 1:
            self._find_persons((self.matcher.known & self.matcher.certain) - _NO_PERSON)
        # Each after the things that it is part of.
        self.things: list[str] = []
        started: set[str] = set()
        for domain in self._domains(KeyKind.THING):
            self._find_things(domain, started)
        for by_hashes in (False, True):
            self._find_hashes(by_hashes)

    def statements(self, conditions: Sequence[str]) -> list[str]:
        """Only those whose keys the conditions need, at once or through further keys."""
        kept: list[str] = []
        domains = {step.domain for step in self._steps}
        needed = {each for each in domains if any(self.matcher.gathered(each) in text for text in conditions)}
        for domain, statement in reversed(self._steps):
            if domain in needed:
                kept.append(statement)
                needed |= {each for each in domains - needed if self.matcher.gathered(each) in statement}
        return kept[::-1]

    def _domains(self, kind: KeyKind) -> list[str]:
        """A union's come after those of its branches."""
        firsts = [holders[0][1] for holders in self._holders.values() if holders and holders[0][1].kind is kind]
        return [each.domain for each in sorted(firsts, key=lambda each: bool(each.unites))]

    def _home(self, domain: str) -> tuple[Place, Pointer] | None:
        return next(((at, key) for at, key in self._holders[domain] if key.role is Role.KEY and at.is_first(key)), None)

    def _gather(self, place: Place, pointer: Pointer, *conditions: str) -> None:
        where = "\nand ".join(filter(None, (*conditions, self.matcher.is_filled(pointer))))
        values = {pointer.domain: self.matcher.whole_value(pointer)} if pointer.is_whole else {}
        values |= {in_part(pointer.domain): self.matcher.value(pointer)} if pointer.scope else {}
        for kind, value in values.items():
            statement = (
                f"insert into {self._sql.scratch}\nselect distinct {self._sql.literal(kind)}, {value}\n"
                f"from {self._sql.relation(place.handle.name)}\nwhere {where}"
            )
            self._steps.append(Step(kind, statement))
        self.matcher.known.add(pointer.domain)

    def _check(self, domain: str, holders: Sequence[tuple[Place, Pointer]]) -> Step:
        keys = "\nunion all\n".join(
            f"select {self.matcher.value(key)} as last_column, {self.matcher.whole_value(key)} as whole_key\n"
            f"from {self._sql.relation(place.handle.name)}"
            for place, key in holders
        )
        counted = (
            "select count(distinct whole_key) - count(distinct last_column) as repeats\n"
            f"from (\n{indent(keys, '    ')}\n) as all_keys"
        )
        return Step(
            unrepeated(domain),
            f"insert into {self._sql.scratch}\nselect {self._sql.literal(unrepeated(domain))}, 'yes'\n"
            f"from (\n{indent(counted, '    ')}\n) as counted\nwhere repeats = 0",
        )

    def _absent(self, pointer: Pointer, place: Place, there: Pointer, where: str = "") -> str:
        rows = f"from {self._sql.relation(place.handle.name)} where {all_of([self.matcher.is_filled(there), where])}"
        absent = f"{self.matcher.value(pointer)} not in (select {self.matcher.value(there)} {rows})"
        if not (pointer.within and there.within):
            return absent
        whole = f"{self.matcher.whole_value(pointer)} not in (select {self.matcher.whole_value(there)} {rows})"
        alone = self.matcher.is_unique_alone(pointer)
        return any_of([absent, all_of([is_not(alone), whole])]) if alone else whole

    def _find_persons(self, by: set[str]) -> None:
        def identifiers(place: Place, key: Pointer) -> list[Pointer]:
            return [each for each in place.beside(key) if each.kind is KeyKind.IDENTIFIER and each.domain in by]

        for domain in self._domains(KeyKind.PERSON):
            home = self._home(domain)
            found_at_home = self.matcher.by_identifiers(identifiers(*home)) if home else ""
            for place, key in self._holders[domain]:
                if not (match := self.matcher.by_identifiers(identifiers(place, key))):
                    continue
                if key.unites and self.matcher.known.issuperset(key.unites):
                    # The branches' own tables know better who has an address now.
                    match = all_of([match, self.matcher.has_a_branchs_key(key)])
                unknown_at_home = self._absent(key, *home) if home and found_at_home else ""
                if key.role is Role.OWNER:
                    # The address on an order may be a friend's, and all guests may share one key.
                    named = any_of(map(self.matcher.is_filled, identifiers(place, key)))
                    unshared = self._absent(key, place, key, all_of([named, is_not(match)]))
                    self._gather(place, key, match, unknown_at_home, unshared)
                elif home and unknown_at_home and not place.is_first(key):
                    # An old row's address may since have gone to somebody else.
                    at_home = f"select 1 from {self._sql.relation(home[0].handle.name)} where {found_at_home}"
                    self._gather(place, key, match, any_of([unknown_at_home, f"not exists ({at_home})"]))
                else:
                    self._gather(place, key, match)

    def _find_identifiers(self) -> None:
        """Those in the rows that describe the person, old ones too, unless somebody else has the same."""
        for domain in filter(self.matcher.known.__contains__, self._domains(KeyKind.PERSON)):
            described = [
                (place, key, each)
                for place, key in self._holders[domain]
                if key.role in _DESCRIBING and not key.unites
                for each in place.beside(key)
                if each.domain in PERSONAL
            ]
            for place, key, identifier in described:
                unshared = [
                    self._absent(identifier, there, other, is_not(self.matcher.has(its_key)))
                    for there, its_key, other in described
                    if other.domain == identifier.domain and (there is place or there.is_first(its_key))
                ]
                self._gather(place, identifier, self.matcher.has(key), *unshared)

    def _find_things(self, domain: str, started: set[str]) -> None:
        if domain in started:
            return
        started.add(domain)
        keys = [(place, key) for place, key in self._holders[domain] if key.role is Role.KEY]
        for above in [each for place, key in keys for each in place.beside(key)]:
            if above.kind is KeyKind.THING and above.role is not Role.KEY:
                self._find_things(above.domain, started)
        self.things.append(domain)
        home, certain = self._home(domain), self.matcher.certain
        for place, key in keys:
            owners = [each for each in place.beside(key) if each.kind is not KeyKind.HASH and each.role is not Role.KEY]
            owners = [each for each in owners if each.kind is not KeyKind.IDENTIFIER or each.domain in certain]
            if match := self.matcher.own(owners):
                # An order may have passed to somebody else, so its own table has the last word.
                elsewhere = self._absent(key, *home) if home and not place.is_first(key) else ""
                self._gather(place, key, match, elsewhere, self._unshared(place, key, owners, match))

    def _find_hashes(self, by_hashes: bool) -> None:
        for domain in self._domains(KeyKind.HASH):
            for place, hashed in self._holders[domain]:
                beside = list(self._pairing(place, hashed))
                plain = [each for each in beside if each.kind is not KeyKind.HASH]
                if by_hashes and self.matcher.own(plain):
                    continue
                if match := self.matcher.own(owners := beside if by_hashes else plain):
                    self._gather(place, hashed, match, self._unshared(place, hashed, owners, match))

    def _pairing(self, place: Place, hashed: Pointer) -> Iterator[Pointer]:
        """The address on somebody's order need not be theirs, so only that address vouches for its hash."""
        is_vouched_by_key = "." in hashed.hash_of or (
            hashed.hash_of in PERSONAL
            and any(
                key.first_in == hashed.first_in and key.role in _DESCRIBING
                for domain in self._domains(KeyKind.PERSON)
                for _, key in self._holders[domain]
            )
        )
        for each in place.handle.pointers:
            is_same_value = hashed.hash_of in (each.domain, each.hash_of) and each.first_in == hashed.first_in
            if each.is_own and each.domain != hashed.domain and (is_vouched_by_key or is_same_value):
                yield each

    def _unshared(self, place: Place, pointer: Pointer, owners: Sequence[Pointer], match: str) -> str:
        names_somebody = any_of(self.matcher.is_filled(each) for each in owners if self.matcher.is_usable(each))
        return self._absent(pointer, place, pointer, all_of([names_somebody, is_not(match)]))
