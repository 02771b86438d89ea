"""Finds the known words and phrases in a name, also where they are run together."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ropagate.privacy.categories import BUILT_IN
from ropagate.privacy.marks.guessing import context, english, european
from ropagate.privacy.spelling import words

Words = tuple[str, ...]

SPECIAL = frozenset(category.id for category in BUILT_IN if category.article)

_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_MEDICAL_ENDING = re.compile(
    r"(?<=...)(itis|(?<!acad)a?emia|osis|(?<!sym)pathy|ectomy|otomy|plasty|scopy|algia|uria|plegia|noma|phoma)$"
)
_LONGEST_TERM = 5
_LONGEST_WORD = 40
_MOST_WORDS = 24
_SHORTEST_PART = 4
_SHORTEST_STEM = 7


class Needs(Enum):
    """What has to be known before a term counts as personal."""

    NOTHING = auto()
    NO_OTHER_OWNER = auto()
    ROWS_ABOUT_PEOPLE = auto()
    A_PERSON = auto()
    PATIENTS = auto()


class Term(NamedTuple):
    # Empty for a phrase that only looks personal.
    category: str
    needs: Needs
    is_sure: bool


class Found(NamedTuple):
    term: Term
    before: Words
    text: str
    after: Words


def _terms() -> dict[str, Term]:
    terms = {}
    for language in (european, english):
        for needs, is_sure, by_category in (
            (Needs.A_PERSON, False, language.HINTS_OWN),
            (Needs.ROWS_ABOUT_PEOPLE, False, language.HINTS_ABOUT_PEOPLE),
            (Needs.NO_OTHER_OWNER, False, language.HINTS_USUALLY),
            (Needs.A_PERSON, True, language.OWN),
            (Needs.PATIENTS, False, {"health": language.CLINICAL}),
            (Needs.ROWS_ABOUT_PEOPLE, True, language.ABOUT_PEOPLE),
            (Needs.NO_OTHER_OWNER, True, language.USUALLY),
            (Needs.NOTHING, True, language.ANYWHERE),
            (Needs.NOTHING, False, {"": language.LOOKALIKES}),
        ):
            for category, names in by_category.items():
                for name in names.split():
                    parts = name.split("_")
                    for spelling in (parts, [part for part in parts if part not in context.STOP_WORDS]):
                        terms["".join(spelling)] = term = Term(category, needs, is_sure)
                        terms.setdefault(re.sub("(?<=...)nummer$", "nr", "".join(spelling)), term)
    return terms


_TERMS = _terms()
_OTHER_WORDS = (
    context.GROUPINGS
    | (context.PEOPLE | context.THINGS | context.DELIVERY | context.GENERIC | context.KEYS | context.FIGURES)
    | context.CLINICAL_TABLES
    | context.TABLE_FILLER
)
_LONG_TERMS = frozenset(word for word, term in _TERMS.items() if term.is_sure and len(word) >= _SHORTEST_STEM)
_SHORT_PARTS = frozenset({"id", "nr", "no", "is", "has", "ip", "zip", "dob", "ssn", "tel", "fax", "plz", "nom"})
_PARTS = _SHORT_PARTS | {word for word in (*_TERMS, *_OTHER_WORDS) if len(word) >= _SHORTEST_PART}


@lru_cache(maxsize=1 << 16)
def telling_words(name: str) -> Words:
    """
    >>> telling_words("Kundenname_2"), telling_words("date_de_naissance"), telling_words("microphone")
    (('kunden', 'name', '2'), ('date', 'naissance'), ('microphone',))
    """
    return tuple(part for word in words(name)[-_MOST_WORDS:] for part in _parts(word))


@lru_cache(maxsize=1 << 16)
def _parts(word: str) -> Words:
    if word.isdigit():
        return (word,)
    pieces = [piece for piece in _LETTERS_OR_DIGITS.findall(word) if piece not in context.STOP_WORDS]
    return tuple(part for piece in pieces for part in _split(piece) or _split_compound(piece))


def _split(word: str, most: int = 4) -> Words:
    """Only into known words with nothing left over, or there would be a `phone` in `microphone`."""
    if word in _PARTS:
        return (word,)
    if most > 1 and len(word) <= _LONGEST_WORD:
        for cut in range(len(word) - 2, 1, -1):
            if word[:cut] in _PARTS and (rest := _split(word[cut:], most - 1)):
                return (word[:cut], *rest)
    return ()


def _split_compound(word: str) -> Words:
    """A long term is no accident, even beside a word that is not known: `hauptdiagnose`, `diagnoseschluessel`."""
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if len(word) <= _LONGEST_WORD else ():
        if word[cut:] in _LONG_TERMS or word[:cut] in _LONG_TERMS:
            return word[:cut], word[cut:]
    return (word,)


@lru_cache(maxsize=1 << 16)
def terms_in(parts: Words) -> tuple[Found, ...]:
    """From left to right, less those that lie inside a longer one."""
    found, reached = [], 0
    for start in range(len(parts)):
        text, longest = "", None
        for end, part in enumerate(parts[start : start + _LONGEST_TERM], start + 1):
            text += part
            if end > reached and (term := _TERMS.get(text) or _variant(text, text == part)):
                longest, reached = Found(term, parts[:start], text, parts[end:]), end
        if longest and longest.term.category:
            found.append(longest)
    return tuple(found)


def _variant(text: str, is_one_word: bool) -> Term | None:
    return _plural(text) or (_medical(text) if is_one_word and not text.isdigit() else None)


@lru_cache(maxsize=1 << 16)
def _medical(word: str) -> Term | None:
    """No list has every disease and operation, but their names end alike."""
    return _TERMS["disease"] if _MEDICAL_ENDING.search(word) else None


def _plural(text: str) -> Term | None:
    """Never sure, since it may be a count."""
    if len(text) <= _SHORTEST_PART or not text.endswith(("s", "en")):
        return None
    term = _TERMS.get(text[:-1]) or (_TERMS.get(text[:-2]) if text[-2] == "e" and text[:-2] in _LONG_TERMS else None)
    return term._replace(is_sure=False) if term and text not in ("logins", "names", "locations", "handles") else None
