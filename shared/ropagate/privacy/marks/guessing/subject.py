"""What a table's rows are about, by its name and its columns' names."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ropagate.privacy.marks.guessing import context
from ropagate.privacy.marks.guessing.terms import SPECIAL, Needs, Words, telling_words, terms_in

_OF_A_PERSON = frozenset({"name", "birth_date", "national_id", "demographic", "ethnicity"})
# A table with health data in one column in so many is a medical record.
_CLINICAL_ONE_IN = 6


class Subject(NamedTuple):
    # The telling words of the table's name.
    name: Words = ()
    # What most of its columns start with, as `c` in `c_name`.
    prefix: str = ""
    # Each row is a person; or it is at least a person's, as an order is.
    is_people: bool = False
    is_about_people: bool = False
    # Shops or products, or a list of codes.
    is_things: bool = False
    is_about_patients: bool = False
    is_on_chain: bool = False
    # What each row records of a person, if the table is named for that: `health` for `prescriptions`.
    records: str = ""
    has_address: bool = False
    has_contact_details: bool = False
    lists_refusals: bool = False
    # Its columns were seen, and none has to do with a person.
    shows_no_one: bool = False


@lru_cache(maxsize=8192)
def subject_by_name(table: str) -> Subject:
    every = telling_words(table.rpartition(".")[2])
    # What stands before `__` is the system that the table is from.
    own = telling_words(table.rpartition(".")[2].rpartition("__")[2])
    name = tuple(word for word in own if word not in context.TABLE_FILLER and not word.isdigit())
    head = name[-1] if name else ""
    names_people = not context.PEOPLE.isdisjoint(name)
    phrases = {*name, *map("".join, pairwise(name)), *map("".join, zip(name, name[1:], name[2:], strict=False))}
    is_codes = head in context.CODE_LISTS or (not names_people and not context.CODE_LISTS.isdisjoint(every))
    is_owned_by_thing = not names_people and len(name) > 1 and name[-2] in context.THINGS
    names_things = head in context.THINGS or "".join(name[-2:]) in context.THINGS
    is_things = is_codes or (names_things and not names_people) or (is_owned_by_thing and "addr" in head)
    return Subject(
        name,
        is_people=head in context.PEOPLE or (names_people and bool(terms_in((head,)))),
        is_about_people=not is_things and (names_people or head in context.RECORDS),
        is_things=is_things,
        is_about_patients=not is_things and not context.PATIENTS.isdisjoint(name),
        is_on_chain=not context.CHAINS.isdisjoint(telling_words(table)),
        lists_refusals=not is_codes and not context.REFUSALS.isdisjoint(phrases),
    )


def subject_of(table: str, columns: Iterable[str]) -> Subject:
    named = subject_by_name(table)
    names = [parts for column in columns if (parts := telling_words(column))]
    prefix = _shared_prefix(names)
    counts = Counter(sign for parts in names for sign in _signs(without_prefix(parts, prefix)))
    signs = counts.keys()
    # A table of jobs or devices with a birth date in it is one of people after all.
    # One trait alone is as often a report's dimension or an advert's audience.
    shows_people = bool(signs & {"name", "national_id"}) or counts["demographic"] + counts["ethnicity"] > 1
    is_people = named.is_people or "birth_date" in signs or (shows_people and not named.is_things)
    is_things = named.is_things and not is_people and "patient" not in signs
    is_about_people = is_people or named.is_about_people or (not is_things and "person" in signs)
    is_clinical = counts["health"] * _CLINICAL_ONE_IN >= max(len(names), 2 * _CLINICAL_ONE_IN) or (
        not context.CLINICAL_TABLES.isdisjoint(named.name) and bool(signs & {"health", "person_id"})
    )
    is_about_patients = named.is_about_patients or "patient" in signs or (is_about_people and is_clinical)
    return named._replace(
        prefix=prefix,
        is_people=is_people,
        is_about_people=is_about_people,
        is_things=is_things,
        is_about_patients=is_about_patients,
        records=_recorded(named.name, is_about_patients=is_about_patients) if "key" in signs else "",
        has_contact_details=not is_things and "contact" in signs and context.RECORDS.isdisjoint(named.name),
        is_on_chain="chain" in signs or (named.is_on_chain and "location" not in signs),
        has_address="location" in signs,
        shows_no_one=not is_about_people,
    )


def _recorded(name: Words, *, is_about_patients: bool) -> str:
    if is_about_patients and not context.CARE_TABLES.isdisjoint(name):
        return "health"
    terms = (each.term for each in terms_in(name) if each.term.needs is not Needs.PATIENTS)
    return next((term.category for term in terms if term.category in SPECIAL or term.category == "financial"), "")


def is_list_of_things(subject: Subject) -> bool:
    """Of shops or codes, or of diagnoses with no patient in sight."""
    is_named_for_data = bool(terms_in(subject.name)) or not context.CLINICAL_TABLES.isdisjoint(subject.name)
    return subject.is_things or (subject.shows_no_one and is_named_for_data)


def _shared_prefix(names: list[Words]) -> str:
    for prefix, count in Counter(parts[0] for parts in names if len(parts) > 1).most_common(1):
        is_telling = prefix in context.PEOPLE or prefix in context.THINGS or prefix in context.DELIVERY
        starts_a_term = any(not each.before for parts in names if parts[0] == prefix for each in terms_in(parts))
        if count > max(2, len(names) / 2) and not is_telling and not starts_a_term:
            return prefix
    return ""


def without_prefix(parts: Words, prefix: str) -> Words:
    return parts[1:] if len(parts) > 1 and parts[0] == prefix else parts


def is_persons_key(parts: Words) -> bool:
    """`customer_id`, `id_cliente`, or just `patient`."""
    rest = [word for word in parts if word not in context.KEYS]
    is_named = bool(rest) and rest[-1] in context.PEOPLE
    return is_named and (len(rest) < len(parts) or (len(rest) == 1 and not rest[0].endswith("s")))


@lru_cache(maxsize=1 << 16)
def _signs(parts: Words) -> frozenset[str]:
    """What one column says of its table: the categories that it plainly holds, and whose key it is."""
    signs = set()
    if "".join(parts) in context.CHAIN_COLUMNS:
        signs.add("chain")
    if parts in (("encounter", "id"), ("encounter",)):
        signs |= {"person", "key", "patient"}
    if is_persons_key(parts):
        signs |= {"person", "key"}
        if not context.PATIENTS.isdisjoint(parts):
            signs.add("patient")
        if parts[0] in ("person", "member"):
            signs.add("person_id")
    for term, before, text, after in terms_in(parts):
        if term.category in ("location", "health") and term.needs in (Needs.ROWS_ABOUT_PEOPLE, Needs.NO_OTHER_OWNER):
            signs.add(term.category)
        elif not before and not after and text == "age":
            signs.add("demographic")
        elif term.needs in (Needs.NOTHING, Needs.NO_OTHER_OWNER) and context.GENERIC.issuperset(after):
            if term.category == "name" and term.needs is not Needs.NOTHING:
                continue  # Drugs and repositories have full names too.
            if not before and term.category in _OF_A_PERSON:
                signs.add(term.category)
            elif term.needs is Needs.NOTHING or term.category in ("email", "ip_address"):
                signs.add("person")
            if context.SAME_DATA.issuperset(before) and term.category in ("email", "phone"):
                signs.add("contact")
        elif term.needs is Needs.A_PERSON and not context.PEOPLE.isdisjoint((*before[-1:], *after[:1])):
            signs.add("person")
    return frozenset(signs)
