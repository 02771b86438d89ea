"""Reads what a column's description says that the column is."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from ropagate.privacy.marks.guessing.context import word_set
from ropagate.privacy.marks.guessing.terms import Words, telling_words, terms_in
from ropagate.privacy.spelling import words

_LONGEST = 300
_CLAUSE_END = re.compile(r"[.,;:(\n]| - ")
_POSSESSIVE = re.compile(r"['\u2019]s\b")
_PERSONAL = re.compile(r"\b(pii|personal data|personally identifi\w+|personenbezogen\w*)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(no|not|non|without|whether|if|free|removed|keine?|nicht)\b", re.IGNORECASE)
_OPENING = word_set(
    """the a an this field column contains stores holds represents indicates specifies is boolean flag indicating
    indicator that true der die das le la l el il lo de het"""
)
_OF = word_set("of for des der du de del van di della")
# The noun phrase ends at one of these.
_ONWARD = word_set(
    """that which who when where used associated with in on at to from by as if is was are provided given entered
    linked related such e i"""
)


class Described(NamedTuple):
    # What the column is, worded as a name would be: "The e-mail address of the buyer" gives `buyer email address`.
    phrase: Words
    # It says outright that the column holds personal data.
    is_personal: bool


@lru_cache(maxsize=1 << 14)
def described(description: str) -> Described:
    text = description[:_LONGEST].strip()
    is_personal = bool(_PERSONAL.search(text)) and not _DENIAL.search(text)
    parts = list(words(_POSSESSIVE.sub("", _CLAUSE_END.split(text, 1)[0])))
    while parts and parts[0] in _OPENING:
        del parts[0]
    if parts[:1] in (["whether"], ["if"]):
        # Only a trait can be told by a flag.
        return Described(("is", *telling_words(" ".join(parts[1:8]))), is_personal)
    parts = " ".join(parts).replace("e mail", "email").split()
    parts[1:] = takewhile(lambda word: word not in _ONWARD, parts[1:])
    cut = next((at for at, word in enumerate(parts) if at and word in _OF and not _joins_a_term(parts, at)), len(parts))
    owner = telling_words(" ".join(parts[cut + 1 :]))[-1:]
    return Described((*owner, *telling_words(" ".join(parts[:cut]))), is_personal)


def _joins_a_term(parts: list[str], at: int) -> bool:
    """As `of` does in "date of birth", and does not in "name of the user" or "type of phone"."""
    phrase = telling_words(" ".join(parts[at - 1 : at + 2]))
    return len(phrase) > 1 and any(not each.before and not each.after for each in terms_in(phrase))
