"""Weighs one word of a name: does the column hold that data, and is it a person's?"""

import re
from enum import Enum, IntEnum, auto
from functools import lru_cache

from ropagate.privacy.marks.guessing import context
from ropagate.privacy.marks.guessing.subject import Subject
from ropagate.privacy.marks.guessing.terms import SPECIAL, Found, Needs, Words, terms_in

# A flag, a code or a date gives these away: `is_smoker`, `race_id`. `has_phone` and `phone_id` give no number away.
TRAITS = SPECIAL | {"demographic", "consent", "employment", "financial"}

_NUMBERED = frozenset({"phone", "national_id", "payment_card", "bank_account", "address", "vehicle"})
# Loaders give a number's type to a column of nulls, so that type only settles words that may be counts.
_COUNTABLE = frozenset({"emails", "mail", "phones", "addresses", "nombre", "comments", "mobile", "feedback"})
_TELLS_TRAIT = context.GENERIC | context.GROUPINGS
_LEAVES_DATA = context.SAME_DATA | context.PEOPLE | context.DELIVERY
_ONLY_ABOUT_DATA = context.ABOUT | context.BOOKKEEPING | context.AMOUNTS
_CHAIN_PARTIES = frozenset({"owner", "sender", "receiver", "recipient", "holder", "creator", "buyer", "borrower"})
_PLACES = frozenset({"location", "region", "country", "city", "commune"})
_LONGEST_ABBREVIATION = 3


class Odds(IntEnum):
    NO = 0
    LIKELY = 1
    SURE = 2


class ValueKind(Enum):
    FLAG = auto()
    NUMBER = auto()
    TIME = auto()
    BYTES = auto()
    OTHER = auto()


_TYPES = {
    ValueKind.FLAG: r"bool|bit$",
    ValueKind.NUMBER: r"(?!point)\w*int\d*\b|integer|num|dec|float|double|real",
    ValueKind.TIME: r"date|time",
    ValueKind.BYTES: r"(var)?binary|byte",
}


@lru_cache(maxsize=1024)
def kind_of(data_type: str) -> ValueKind:
    return next((kind for kind, start in _TYPES.items() if re.match(start, data_type, re.IGNORECASE)), ValueKind.OTHER)


def odds_of(found: Found, subject: Subject, kind: ValueKind) -> Odds:
    holds = _tells_trait(found, subject, kind) if found.term.category in TRAITS else _holds_value(found, subject, kind)
    return holds and min(holds, _is_persons(found, subject), Odds.SURE if found.term.is_sure else Odds.LIKELY)


def owner(before: Words, after: Words) -> str:
    """The nearest word decides: `company_contact_email` is a person's, and `customer_company_phone` is not."""
    nearest_first = (word for word in (*reversed(before), *after) if word not in _PLACES)
    return next((word for word in nearest_first if word in context.PEOPLE or word in context.THINGS), "")


def _if(condition: object, odds: Odds = Odds.SURE) -> Odds:
    return odds if condition else Odds.NO


def _tells_trait(found: Found, subject: Subject, kind: ValueKind) -> Odds:
    category, before, after = found.term.category, found.before, found.after
    figures = context.FIGURES.intersection((*before, *after))
    is_counted = figures - {"total"} or before[-1:] == ("number",) or (figures and category == "consent")
    if is_counted or not context.BOOKKEEPING.isdisjoint(after):
        return Odds.NO
    if category == "financial":
        return _if(kind not in (ValueKind.FLAG, ValueKind.TIME) and not {"id", "type", "date", "code"} & {*after})
    # A key into a list of codes stands for its value, as `race_id` does. The table's own key does not.
    if category == "health" and after == ("id",) and found.text != "disability":
        is_foreign = not any(word.startswith(found.text[:-1]) for word in subject.name)
        return _if(is_foreign and found.term.needs is not Needs.PATIENTS and subject.is_about_people, Odds.LIKELY)
    return _if((category, *after) != ("consent", "id"))


def _holds_value(found: Found, subject: Subject, kind: ValueKind) -> Odds:
    """Whether the column is the data itself, and not a flag, a figure or a setting that has to do with it."""
    category, before, after = found.term.category, found.before, found.after
    if kind is ValueKind.FLAG or (kind is ValueKind.TIME and category != "birth_date"):
        return Odds.NO
    if (kind is ValueKind.NUMBER and found.text in _COUNTABLE) or (kind is ValueKind.BYTES and category == "address"):
        return Odds.NO
    if context.FIGURES.intersection((*before, *after)) - {"num"} or not context.FLAGS.isdisjoint(before):
        return Odds.NO
    is_counted = category not in _NUMBERED and not {"num", "number"}.isdisjoint(before)
    # In French this is a count: `nombre_clients`.
    if is_counted or (found.text == "nombre" and after and after[0].endswith("s")):
        return Odds.NO
    allows_codes = category == "location" or found.term.needs is Needs.NOTHING
    unknown = [
        word
        for word in after
        if not (word in _LEAVES_DATA or word.isdigit() or (allows_codes and word in context.CODED))
    ]
    if category == "email" and not {"text", "html", "preview"}.isdisjoint(after):
        return Odds.NO
    if not unknown:
        return Odds.SURE
    if not _ONLY_ABOUT_DATA.isdisjoint(unknown):
        return Odds.NO
    if found.term.needs is Needs.NOTHING:
        return Odds.LIKELY
    # An unknown word, as in `phone_ext`, takes a table of people. Too much is said of e-mails and names even for that.
    is_crowded = category in ("email", "name", "free_text")
    is_short = all(len(word) <= _LONGEST_ABBREVIATION or _shortens(word, subject) for word in unknown)
    return _if(subject.is_people and (is_short or not is_crowded), Odds.LIKELY)


def _shortens(word: str, subject: Subject) -> bool:
    """As `stu` in `stu_name` does in a table of students."""
    return any(whole.startswith(word) for whole in subject.name if whole in context.PEOPLE)


def _is_persons(found: Found, subject: Subject) -> Odds:
    term, before, after = found.term, found.before, found.after
    if term.needs is Needs.NOTHING:
        return Odds.SURE
    whose = owner(before, after)
    if whose and whose not in context.PEOPLE:
        return Odds.NO
    is_named = bool(whose) or (not subject.is_things and not context.DELIVERY.isdisjoint((*before, *after)))
    if term.category == "address":
        return _is_postal(found, subject, is_named=is_named)
    if term.needs is Needs.NO_OTHER_OWNER:
        return _if(is_named or not (subject.is_things or _lists_codes_of(found, subject)))
    if term.needs is Needs.ROWS_ABOUT_PEOPLE:
        return _if(is_named or subject.is_about_people)
    if term.needs is Needs.PATIENTS:
        is_measured = subject.is_people and found.text in ("height", "weight") and not before
        return _if(is_measured or (subject.is_about_patients and context.ADMINISTRATION.isdisjoint(after)))
    return _is_own(found, subject)


def _is_own(found: Found, subject: Subject) -> Odds:
    """`name`, `age` and the like, which things have as often as people do."""
    category, after = found.term.category, found.after
    qualifiers = [word for word in found.before if word not in context.SAME_DATA and not word.isdigit()]
    if not context.PEOPLE.isdisjoint(after[:1]):
        return Odds.SURE
    if category in TRAITS and not all(word in _TELLS_TRAIT or word.isdigit() for word in after):
        return _if(subject.is_people or (after[0] in ("at", "in") and subject.is_about_people), Odds.LIKELY)
    if not qualifiers:
        is_likely = subject.has_contact_details if category == "name" else subject.is_about_people
        return Odds.SURE if subject.is_people else _if(is_likely and found.text not in context.AMBIGUOUS, Odds.LIKELY)
    if qualifiers[-1] in context.PEOPLE or (category == "name" and qualifiers[-1] in context.ADDRESSEES):
        return Odds.SURE
    if category == "name":
        return _if(subject.is_people and _shortens(qualifiers[-1], subject), Odds.LIKELY)
    return _if(subject.is_people and found.text not in context.AMBIGUOUS, Odds.LIKELY)


def _is_postal(found: Found, subject: Subject, *, is_named: bool) -> Odds:
    """Wallets and contracts have addresses too, and so do their owners and senders."""
    others = {word for word in (*found.before, *found.after) if word not in context.SAME_DATA and not word.isdigit()}
    if not is_named and (subject.is_things or subject.shows_no_one):
        return Odds.NO
    if found.term.needs is Needs.A_PERSON:
        return _if(subject.is_people and not others, Odds.LIKELY)
    if found.text not in ("address", "addr") or others & context.DELIVERY or "line" in found.after:
        return Odds.SURE
    if subject.is_on_chain or others & context.CHAINS or others & {"from", "to"}:
        return Odds.NO
    if not others:
        return Odds.SURE if subject.is_about_people or not subject.name else Odds.LIKELY
    if is_named and not others & _CHAIN_PARTIES:
        return Odds.SURE
    return _if(subject.is_about_people and (subject.has_address or not others & _CHAIN_PARTIES), Odds.LIKELY)


def _lists_codes_of(found: Found, subject: Subject) -> bool:
    """`diagnosis_name` in a table of diagnoses that names no patient."""
    if not subject.shows_no_one or found.term.category not in TRAITS:
        return False
    return any(each.term.category == found.term.category for each in terms_in(subject.name))
