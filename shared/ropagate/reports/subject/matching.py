"""The conditions that pick a person's rows, given the kinds of key that have been gathered."""

from collections.abc import Collection, Iterable, Sequence
from textwrap import indent

from ropagate.privacy.handles.model import KeyKind, Pointer, Role
from ropagate.reports.sql import Dialect
from ropagate.reports.subject.composite import BETWEEN, ESCAPED, in_part, key_of, unrepeated
from ropagate.reports.subject.request import Given

# Once found, these are the person's as surely as one that was given. A household may share a phone.
CERTAIN = ("email", "national_id")


def any_of(terms: Iterable[str]) -> str:
    return _joined("or", terms)


def all_of(terms: Iterable[str]) -> str:
    return _joined("and", terms)


def is_not(condition: str) -> str:
    """True of a null too."""
    return f"case when {condition} then 1 else 0 end = 0"


def _joined(word: str, terms: Iterable[str]) -> str:
    kept = list(dict.fromkeys(filter(None, terms)))
    if len(kept) < 2:
        return "".join(kept)
    return "(\n" + indent(f"\n{word} ".join(kept), "    ") + "\n)"


class Matcher:
    """Every condition is empty where nothing can be matched."""

    def __init__(self, sql: Dialect, given: Sequence[Given], checked: Collection[str]) -> None:
        """`checked` are the keys of several columns of which the script finds out whether one column will do."""
        self.sql, self._checked = sql, checked
        self.known = {each.domain for each in given}
        self._given_in_part = {each.domain for each in given if each.is_part}
        self.certain = {*self.known, *CERTAIN}

    def value(self, pointer: Pointer) -> str:
        if pointer.is_fractional:
            return self.sql.number_as_text(pointer.column)
        text = self.sql.as_text(pointer.column, may_be_bytes=pointer.kind is KeyKind.HASH)
        return f"lower(trim({text}))" if pointer.kind is KeyKind.IDENTIFIER else text

    def gathered(self, domain: str) -> str:
        return f"(select key_value from {self.sql.scratch} where key_kind = {self.sql.literal(domain)})"

    def whole_value(self, pointer: Pointer) -> str:
        if not pointer.within:
            return self.value(pointer)
        escape = ", ".join(map(self.sql.literal, ESCAPED))
        parts = (f"replace(coalesce({self.sql.as_text(each)}, ''), {escape})" for each in pointer.within)
        between = self.sql.literal(BETWEEN)
        return self.sql.concatenated([*(text for part in parts for text in (part, between)), self.value(pointer)])

    def can_match(self, pointer: Pointer) -> bool:
        return pointer.is_whole or key_of(pointer) in self._checked

    def is_usable(self, pointer: Pointer) -> bool:
        return pointer.domain in self.known and self.can_match(pointer)

    def has(self, pointer: Pointer) -> str:
        whole = f"{self.whole_value(pointer)} in {self.gathered(pointer.domain)}" if pointer.is_whole else ""
        alone = self.is_unique_alone(pointer)
        return any_of([whole, alone and all_of([self._has_part(pointer), alone])])

    def is_unique_alone(self, pointer: Pointer) -> str:
        is_checked = pointer.scope and key_of(pointer) in self._checked
        return f"'yes' in {self.gathered(unrepeated(key_of(pointer)))}" if is_checked else ""

    def _has_part(self, pointer: Pointer) -> str:
        return f"{self.value(pointer)} in {self.gathered(in_part(pointer.domain))}"

    def has_a_branchs_key(self, pointer: Pointer) -> str:
        """In a union of several systems' keys: the value is the person's in one of them."""
        kinds = (kind for each in pointer.unites if each in self.known for kind in (each, in_part(each)))
        return any_of(f"{self.value(pointer)} in {self.gathered(kind)}" for kind in kinds)

    def perhaps(self, pointers: Iterable[Pointer]) -> str:
        """Rows that have part of one of the person's keys, and nothing else that says whose they are."""
        own = [each for each in pointers if each.is_own]
        doubts = any_of(self._doubt(each) for each in own if each.scope)
        deciding = [each for each in own if each.is_whole and self.is_usable(each) and not each.unites]
        if any(each.domain in self._given_in_part for each in own):
            return doubts
        silent = (any_of(map(self._is_null, (each.column, *each.within))) for each in deciding)
        return doubts and all_of([doubts, *silent])

    def _doubt(self, pointer: Pointer) -> str:
        part = self._has_part(pointer) if pointer.domain in self.known else ""
        in_a_branch = self.has_a_branchs_key(pointer)
        if not pointer.is_whole or pointer.domain in self._given_in_part:
            return any_of([part, in_a_branch])
        lacks_the_rest = part and all_of([part, any_of(map(self._is_null, pointer.within))])
        return any_of([lacks_the_rest, in_a_branch and all_of([in_a_branch, part and is_not(part)])])

    def is_filled(self, pointer: Pointer) -> str:
        return f"{self.value(pointer)} <> ''"

    def own(self, pointers: Iterable[Pointer]) -> str:
        """A person's key decides. Only a row without one goes by its other keys, identifiers and hashes."""
        usable = [each for each in pointers if each.is_own and self.is_usable(each)]
        persons = [each for each in usable if each.kind is KeyKind.PERSON]
        rest = [each for each in usable if each not in persons]
        things = [each for each in rest if each.kind is KeyKind.THING]
        otherwise = any_of(
            [
                self._all_that_are_set([each for each in things if each.role is not Role.KEY]),
                *(self.has(each) for each in things if each.role is Role.KEY),
                self.by_identifiers([each for each in rest if each.kind is KeyKind.IDENTIFIER]),
                *(self.has(each) for each in rest if each.kind is KeyKind.HASH),
            ]
        )
        keyless = all_of([*map(self._is_undecided, persons), otherwise]) if otherwise else ""
        return any_of([self._all_that_are_set(persons), keyless])

    def by_identifiers(self, identifiers: Sequence[Pointer]) -> str:
        certain = [each for each in identifiers if each.domain in self.certain]
        doubtful = any_of(self.has(each) for each in identifiers if each not in certain)
        blank = (f"coalesce({self.value(each)}, '') = ''" for each in certain)
        return any_of([*map(self.has, certain), all_of([*blank, doubtful]) if doubtful else ""])

    def anywhere(self, pointers: Iterable[Pointer]) -> str:
        return any_of(self.has(each) for each in pointers if self.is_usable(each))

    def _all_that_are_set(self, keys: Sequence[Pointer]) -> str:
        """A message between two people is not one of them alone."""
        each_agrees = [any_of([self._is_null(key.column), self.has(key)]) for key in keys] if len(keys) > 1 else []
        return all_of([any_of(map(self.has, keys)), *each_agrees])

    def _is_undecided(self, key: Pointer) -> str:
        """Part of a key can rule a row out, and no more."""
        return any_of([self._is_null(key.column), "" if key.is_whole else self._has_part(key)])

    def _is_null(self, column: str) -> str:
        return f"{self.sql.quoted(column)} is null"
