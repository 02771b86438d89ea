"""The conditions that pick a person's rows, given the kinds of key that have been gathered."""

from collections.abc import Iterable, Sequence
from textwrap import indent

from ropagate.privacy.handles.model import KeyKind, Pointer, Role
from ropagate.reports.sql import Dialect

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

    def __init__(self, sql: Dialect, given: Iterable[str]) -> None:
        self.sql = sql
        self.known = set(given)
        self.certain = {*self.known, *CERTAIN}

    def value(self, pointer: Pointer) -> str:
        text = self.sql.as_text(pointer.column, may_be_bytes=pointer.kind is KeyKind.HASH)
        return f"lower(trim({text}))" if pointer.kind is KeyKind.IDENTIFIER else text

    def gathered(self, domain: str) -> str:
        return f"(select key_value from {self.sql.scratch} where key_kind = {self.sql.literal(domain)})"

    def has(self, pointer: Pointer) -> str:
        return f"{self.value(pointer)} in {self.gathered(pointer.domain)}"

    def is_filled(self, pointer: Pointer) -> str:
        return f"{self.value(pointer)} <> ''"

    def own(self, pointers: Iterable[Pointer]) -> str:
        """A person's key decides. Only a row without one goes by its other keys, identifiers and hashes."""
        usable = [each for each in pointers if each.is_own and each.domain in self.known]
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
        keyless = all_of([*map(self._is_null, persons), otherwise]) if otherwise else ""
        return any_of([self._all_that_are_set(persons), keyless])

    def by_identifiers(self, identifiers: Sequence[Pointer]) -> str:
        certain = [each for each in identifiers if each.domain in self.certain]
        doubtful = any_of(self.has(each) for each in identifiers if each not in certain)
        blank = (f"coalesce({self.value(each)}, '') = ''" for each in certain)
        return any_of([*map(self.has, certain), all_of([*blank, doubtful]) if doubtful else ""])

    def anywhere(self, pointers: Iterable[Pointer]) -> str:
        return any_of(self.has(each) for each in pointers if each.domain in self.known)

    def _all_that_are_set(self, keys: Sequence[Pointer]) -> str:
        """A message between two people is not one of them alone."""
        each_agrees = [any_of([self._is_null(key), self.has(key)]) for key in keys] if len(keys) > 1 else []
        return all_of([any_of(map(self.has, keys)), *each_agrees])

    def _is_null(self, pointer: Pointer) -> str:
        return f"{self.sql.quoted(pointer.column)} is null"
