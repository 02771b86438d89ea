"""Reads what the person is known by. No message here repeats a value."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ropagate.errors import UnusableInput
from ropagate.privacy import category_names
from ropagate.privacy.handles.model import KeyKind, Pointer
from ropagate.privacy.model import Analysis, Form, Table
from ropagate.privacy.spelling import squash
from ropagate.reports.subject.composite import as_one_text, in_part
from ropagate.reports.subject.places import Place
from ropagate.text import listing

LONGEST_VALUE = 1000
_SHARED = ("name", "address")
_HOW = "Write it as email=VALUE, or as TABLE.COLUMN=VALUE for a key."


class Given(NamedTuple):
    domain: str
    value: str
    is_identifier: bool
    # For a key of several columns: its last column alone, and whether that is all that was given.
    last_column: str = ""
    is_part: bool = False

    def gathered(self) -> dict[str, str]:
        whole = {} if self.is_part else {self.domain: self.value}
        return whole | ({in_part(self.domain): self.last_column} if self.last_column else {})


class Request(NamedTuple):
    given: list[Given]
    # Categories that were given, and by which this project cannot be searched.
    unused: list[str]


def read_request(analysis: Analysis, places: Sequence[Place], texts: Iterable[str]) -> Request:
    pointers = [(table, each) for table, handle in places for each in handle.pointers if not each.unites]
    usable = [(table, each) for table, each in pointers if each.kind in (KeyKind.IDENTIFIER, KeyKind.PERSON)]
    given, unused = [], []
    said = list(map(_split, texts))
    scopes = [(name, value, column) for name, value in said if (column := _scope_named(usable, name))]
    for name, value in said:
        category = next((each for each in analysis.categories if squash(each) == squash(name)), None)
        category = category or ("." not in name and category_names.find_category(name)) or ""
        if category not in _SHARED and (pointer := _find(usable, name, category)):
            given.append(_given(pointer, value, [(column, value) for _, value, column in scopes]))
        elif _scope_named(usable, name):
            continue
        elif category:
            unused.append(category)
        else:
            raise UnusableInput("An identifier is of no known category, and names no person's key.", _choices(usable))
    if given:
        return Request(list(dict.fromkeys(given)), list(dict.fromkeys(unused)))
    if lacking := [each for each in unused if each not in _SHARED]:
        raise UnusableInput(f"No column that finds a person holds {listing(lacking)} in the clear.", _choices(usable))
    cause = "A name or an address is shared by too many people." if unused else "Nothing says who the person is."
    raise UnusableInput(cause, f"Give something that is theirs alone. {_choices(usable)}")


def _scope_named(usable: Sequence[tuple[Table, Pointer]], name: str) -> str:
    """`customers.tenant_id` says within what a key is meant, and finds nobody by itself."""
    columns = ((table, *pair) for table, each in usable for pair in zip(each.within, each.scope, strict=False))
    wanted = f".{name.lower()}"
    return next((scope for table, own, scope in columns if f".{table.name}.{own}".lower().endswith(wanted)), "")


def _given(pointer: Pointer, value: str, scopes: Sequence[tuple[str, str]]) -> Given:
    if not pointer.scope:
        return Given(pointer.domain, value, pointer.kind is KeyKind.IDENTIFIER)
    within = [{value for name, value in scopes if name == column} for column in pointer.scope]
    if any(len(each) > 1 for each in within):
        raise UnusableInput(f"There are several values for {listing(pointer.scope)}.", "Make a script for each.")
    if all(within):
        return Given(pointer.domain, as_one_text([min(each) for each in within], value), False, value)
    if pointer.is_scope_declared:
        table = pointer.domain.rpartition(".")[0]
        raise UnusableInput(
            f"{pointer.domain} is unique only together with {listing(pointer.scope)}.",
            f"Give that too, as in {table}.{pointer.scope[0]}=VALUE.",
        )
    return Given(pointer.domain, "", False, value, is_part=True)


def _split(text: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise UnusableInput("An identifier does not say what kind it is.", _HOW)
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" and value[0] not in value[1:-1]:
        value = value[1:-1].strip()
    if not value:
        raise UnusableInput("An identifier is empty, and would match everybody who lacks one.", _HOW)
    if len(value) > LONGEST_VALUE or not value.isprintable():
        raise UnusableInput(
            f"An identifier has a line break, an invisible character or over {LONGEST_VALUE:,} characters.",
            "Type it again.",
        )
    return name, value


def _find(usable: Sequence[tuple[Table, Pointer]], name: str, category: str) -> Pointer | None:
    """By category, else as a column. An `id` of two kinds of people is never guessed."""
    wanted = f".{name.lower()}"
    by_column = [each for table, each in usable if f".{table.name}.{each.column}".lower().endswith(wanted)]
    found = (
        [each for _, each in usable if each.domain == category]
        or [each for each in by_column if each.is_own]
        or [each for table, each in usable if each.is_own and _is_marked(table, each.column, category)]
        or ([each for _, each in usable if each.kind is KeyKind.PERSON] if category == "person_id" else by_column)
    )
    domains = {each.domain: each for each in found}
    if len(domains) > 1:
        raise UnusableInput(
            "The same value may mean a different person in each of these keys.",
            f"Name one, as in {min(domains)}=VALUE: {', '.join(sorted(domains))}.",
        )
    return found[0] if found else None


def _is_marked(table: Table, column: str, category: str) -> bool:
    flows = (flow for flow in table.flows if flow.column.lower() == column.lower())
    return any(flow.category == category and flow.form is Form.RAW for flow in flows)


def _choices(usable: Sequence[tuple[Table, Pointer]]) -> str:
    domains = sorted({(each.kind is KeyKind.PERSON, each.domain) for _, each in usable})
    if not domains:
        return "Mark the columns that hold identifiers, such as e-mail addresses. `ropagate suggest` lists some."
    return f"This project can be searched by: {', '.join(domain for _, domain in domains)}."
