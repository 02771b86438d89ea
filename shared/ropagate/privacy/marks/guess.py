"""Guesses what a column holds from its name, its type, its description and the subject of its table."""

from functools import lru_cache
from typing import NamedTuple

from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.marks.guessing import context
from ropagate.privacy.marks.guessing.descriptions import Described, described
from ropagate.privacy.marks.guessing.subject import Subject, is_persons_key, subject_by_name, without_prefix
from ropagate.privacy.marks.guessing.terms import SPECIAL, Needs, Words, telling_words, terms_in
from ropagate.privacy.marks.guessing.weighing import TRAITS, Odds, ValueKind, kind_of, odds_of, owner

_MAIL_HEADERS = frozenset({"to", "from", "cc", "bcc", "replyto", "recipient", "recipients", "sender"})
_MESSAGE_PARTS = frozenset({"subject", "content", "text", "message", "description", "body"})
_PAPERWORK = context.BOOKKEEPING | context.ADMINISTRATION | {"id", "ids", "uuid", "guid", "source", "number"}
_NEVER_DESCRIBED = context.BOOKKEEPING | {"id", "key", "at", "type", "url"}
# Whole names that mean something only in a table of people.
_BARE = dict.fromkeys(("first", "middle", "last", "maiden", "given", "family", "alias"), "name") | {
    "drivers": "national_id",
    "contact": "phone",
    "dod": "demographic",
}


class Guess(NamedTuple):
    category: str
    # Sure and grave enough to stop a pull request. The others are only suggested.
    is_sure: bool = False


def guess_category(column: str, table: str = "", data_type: str = "") -> str | None:
    """For the gate, which blocks on a guess, so doubt means no."""
    parts = _words_of(column)
    found = _by_terms(parts, subject_by_name(table), kind_of(data_type)) if terms_in(parts) else None
    return found.category if found and found.is_sure else None


def guess(column: str, subject: Subject, data_type: str = "", description: str = "") -> Guess | None:
    parts, kind = without_prefix(_words_of(column), subject.prefix), kind_of(data_type)
    if not parts:
        return None
    by_name = _by_terms(parts, subject, kind) or _by_table(parts, subject, kind)
    if by_name and (by_name.category, subject.records) == ("free_text", "health"):
        by_name = Guess("health")
    if not description:
        return by_name
    said = described(description)
    if by_name is None:
        return _by_description(said, parts, subject, kind)
    # `name`, described as "Name of the store", is no person's.
    is_open = len(parts) == 1 and by_name.category not in TRAITS | {"free_text"}
    return None if is_open and owner(said.phrase, ()) in context.THINGS else by_name


def says_who_refused(column: str, subject: Subject) -> bool:
    """Whether this column of a list of opt-outs or erasures names the person, or holds their answer."""
    parts, found = _words_of(column), guess(column, subject)
    is_contact = found is not None and found.category in ("email", "phone", "online_id", "device_id")
    return is_contact or is_persons_key(parts) or not context.ANSWERS.isdisjoint(parts)


@lru_cache(maxsize=1 << 16)
def _words_of(column: str) -> Words:
    parts = telling_words(column)
    return ("user", *parts[2:]) if len(parts) > 2 and parts[0] in context.ACTS and parts[1] == "by" else parts


def _by_terms(parts: Words, subject: Subject, kind: ValueKind) -> Guess | None:
    """Article 9 or 10 data comes first, then the surer guess, then the later word."""
    best: tuple[bool, Odds, int, str] | None = None
    for found in terms_in(parts):
        if odds := odds_of(found, subject, kind):
            ranked = (found.term.category in SPECIAL, odds, len(found.before), found.term.category)
            best = max(best or ranked, ranked)
    return Guess(best[-1], best[1] is Odds.SURE) if best else None


def _by_table(parts: Words, subject: Subject, kind: ValueKind) -> Guess | None:
    """A name that says nothing alone: `value` in `phone_numbers`, `code` in `conditions`, `cc` in `emails`."""
    if not subject.name or subject.is_things:
        return None
    if kind in (ValueKind.OTHER, ValueKind.NUMBER) and (category := _of_message(parts, subject)):
        return Guess(category)
    if subject.is_people and len(parts) == 1 and parts[0] in _BARE:
        return Guess(_BARE[parts[0]])
    if subject.records and _is_recorded(parts, subject.records, kind):
        return Guess(subject.records)
    # As a number, `supervisor` would be a key.
    if subject.is_about_people and parts[-1] in context.ROLES and kind is ValueKind.OTHER:
        return Guess("name") if context.FLAGS.isdisjoint(parts) and context.KEYS.isdisjoint(parts) else None
    is_generic = all(word in context.GENERIC or word.isdigit() for word in parts)
    if not is_generic or parts[-1] in ("status", "source", "url", "text"):
        return None
    *before, head = subject.name[-3:]
    singulars = ((*before, noun) for noun in (head.removesuffix("s"), head))
    telling = (name for name in singulars if name[-1] == "card" or any(not each.after for each in terms_in(name)))
    joined = (_by_terms((*name, *parts), subject, kind) for name in telling)
    return next((Guess(found.category) for found in joined if found), None)


def _of_message(parts: Words, subject: Subject) -> str | None:
    if parts in (("to", "number"), ("from", "number")):
        return "phone"
    if subject.is_on_chain or context.MESSAGE_TABLES.isdisjoint(subject.name):
        return None
    if not context.MAIL_TABLES.isdisjoint(subject.name):
        if "".join(parts) in _MAIL_HEADERS or (parts[-1] == "address" and "".join(parts[-2:-1]) in _MAIL_HEADERS):
            return "email"
        if parts[-2:] in (("to", "name"), ("from", "name")):
            return "name"
    is_plain = all(word in context.SAME_DATA or word in subject.name or len(word) < 3 for word in parts[:-1])
    is_message = subject.name[-1] in context.MESSAGE_TABLES or parts[-1] == "message"
    return "free_text" if parts[-1] in _MESSAGE_PARTS and is_plain and is_message else None


def _is_recorded(parts: Words, category: str, kind: ValueKind) -> bool:
    """In a table of a person's prescriptions or offences, all but keys, times and paperwork tell of them."""
    if kind is ValueKind.TIME or owner(parts, ()) or not _PAPERWORK.isdisjoint(parts):
        return False
    is_amount = not context.AMOUNTS.isdisjoint(parts)
    return is_amount if category == "financial" else not is_amount and parts != ("encounter",)


def _by_description(said: Described, parts: Words, subject: Subject, kind: ValueKind) -> Guess | None:
    if parts[-1] in _NEVER_DESCRIBED or not context.FIGURES.isdisjoint(parts):
        return None
    # The name has the word and was turned down, as `email_format` is. A loose description does not undo that.
    turned_down = {each.term.category for each in terms_in(parts) if each.term.needs is not Needs.A_PERSON}
    found = _by_terms(said.phrase, subject, kind)
    if found and found.category not in turned_down:
        return Guess(found.category)
    return Guess(UNSPECIFIED) if said.is_personal else None
