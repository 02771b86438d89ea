"""What a value or a tag means: categories, a denial, or nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ropagate.privacy.category_names import (
    BUILT_IN_SPELLINGS,
    UNSPECIFIED,
    category_by_ending,
    find_category,
    mistyped_category,
)
from ropagate.privacy.marks.meta_keys import KNOWN_KEYS, Role
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.spelling import quoted, slug, squash, words

_TRUE = frozenset({"true", "yes", "y", "t", "1", "10", "on", "x"})
_FALSE = frozenset(
    {"false", "no", "n", "f", "0", "00", "off", "none", "na", "public"}
    | {"piifree", "piisafe", "piiremoved", "piinone", "piifalse", "piino"}
    | {no + what for no in ("no", "non", "not") for what in ("pii", "personal", "personaldata", "applicable")}
)
_LIST_SEPARATOR = re.compile(r"[,;|]")
_LOOSE_SEPARATOR = re.compile(r" and |[ /+&]+")
_DATAHUB_URN = re.compile(r"^urn:li:\w+:(classification\.)?", re.IGNORECASE)
_TAG_STARTS = (("contains", "pii"), ("has", "pii"), ("is", "pii"), ("pii",), ("personal", "data"), ("gdpr",))
_PERSONAL_TAGS = frozenset({"pii", "gdpr", "gdprrelevant", "personal", "personaldata", "personalinformation"})

# A finding's code and message, before it has a place.
Note = tuple[str, str]


@dataclass(slots=True)
class Said:
    """What has been read about one column so far."""

    categories: set[str] = field(default_factory=set)
    # What a masking policy implies. It counts only where nothing else is said.
    implied: set[str] = field(default_factory=set)
    denied: bool = False
    anonymised: str | None = None
    denies_trace: bool = False
    obligations: dict[str, object] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def joined(self, other: "Said") -> "Said":
        return Said(
            self.categories | other.categories,
            self.implied | other.implied,
            self.denied or other.denied,
            self.anonymised or other.anonymised,
            self.denies_trace if self.anonymised else other.denies_trace,
            other.obligations | self.obligations,
            self.notes + other.notes,
        )


def is_false(value: object) -> bool:
    return squash(str(value)) in _FALSE


class Vocabulary:
    """The built-in words, with those that the policy adds."""

    def __init__(self, policy: Policy) -> None:
        self._categories = BUILT_IN_SPELLINGS | {squash(name): name for name in policy.categories}
        self._own = {squash(spelling): meant for spelling, meant in policy.marks.spellings.items()}
        self._resembled: dict[str, str | None] = {}
        self.keys: Mapping[str, tuple[Role, str]] = (
            KNOWN_KEYS
            | {squash(key): (Role.FLAG, key) for key in policy.marks.flag_keys}
            | {squash(key): (Role.CATEGORY, key) for key in policy.marks.category_keys}
        )
        self.has_own_spellings = bool(self._own)

    def read_own(self, text: str, said: Said) -> bool:
        """Whether the policy gives the text a meaning. One of `none` is not a denial: the text is just ignored."""
        meant = self._own.get(squash(text))
        for category in meant or ():
            if not is_false(category):
                self._read_word(category, said)
        return meant is not None

    def find(self, text: str) -> str | None:
        return find_category(text, self._categories)

    def read_category(self, text: str, said: Said, *, is_flag: bool = False) -> None:
        """The value of a key that names categories. A flag's value may name one too, but need not."""
        if self.read_own(text, said):
            return
        for part in filter(str.strip, _LIST_SEPARATOR.split(text)):
            if is_false(part):
                said.denied = True
            elif not self.read_own(part, said):
                self._read_word(part, said, is_flag=is_flag)

    def read_tag(self, tag: str, said: Said) -> bool:
        """Whether the tag speaks of personal data. `pii_email` does; `email` alone may be a topic."""
        if self.read_own(tag, said):
            return True
        tag = _DATAHUB_URN.sub("", tag)
        key, parts = squash(tag), words(tag)
        if key in _FALSE and ("pii" in key or "personal" in key):
            said.denied = True
        elif key in _PERSONAL_TAGS:
            said.categories.add(UNSPECIFIED)
        elif key in ("phi", "containsphi", "specialcategory"):
            said.categories.add("health" if "phi" in key else "special_category")
        else:
            return self._read_longer_tag(parts, said)
        return True

    def _read_longer_tag(self, parts: tuple[str, ...], said: Said) -> bool:
        start = next((start for start in _TAG_STARTS if parts[: len(start)] == start), None)
        if start is None and (parts[-1:] != ("pii",) or {"no", "non", "not", "without"} & {*parts}):
            return False
        rest = "_".join(parts[len(start) :] if start else parts[:-1])
        # `gdpr_email` is a mark, and `gdpr_cleanup` is a job.
        if start == ("gdpr",) and not self.find(rest):
            return False
        if is_false(rest):
            said.denied = True
        else:
            self._read_word(rest, said, is_flag=True)
        return True

    def _read_word(self, text: str, said: Said, *, is_flag: bool = False) -> None:
        if category := self.find(text):
            said.categories.add(category)
        elif squash(text) in _TRUE or not slug(text):
            said.categories.add(UNSPECIFIED)
        elif several := self._several(text):
            said.categories |= several
        elif category := self._resembles(text):
            said.categories.add(category)
            note = f"{quoted(text)} is not a category. Did you mean '{category}'? It counts as that."
            said.notes.append(("mistyped_category", note))
        elif is_flag:
            said.categories.add(UNSPECIFIED)
        else:
            said.categories.add(slug(text)[:80])
            note = f"{quoted(text)} is not a known category. It counts as personal data; define it in the policy."
            said.notes.append(("unknown_category", note))

    def _several(self, text: str) -> set[str]:
        """`email and phone`, `name/address`. Every part has to be a category, or it is one name of several words."""
        found = [self.find(part) for part in _LOOSE_SEPARATOR.split(text.strip())]
        return set(filter(None, found)) if all(found) else set()

    def _resembles(self, text: str) -> str | None:
        if text not in self._resembled:
            known = self._categories
            self._resembled[text] = mistyped_category(text, known) or category_by_ending(text, known)
        return self._resembled[text]
