"""The types of a policy's values. Each takes what people type and gives one spelling, which it also accepts."""

from collections.abc import Callable, Mapping
from datetime import date
from pathlib import PureWindowsPath
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from ropagate.privacy.policy.countries import read_country
from ropagate.privacy.policy.durations import read_days
from ropagate.privacy.policy.legal_terms import ARTICLE_9_CONDITIONS, LEGAL_BASES, MECHANISMS, Terms
from ropagate.privacy.policy.selector_syntax import parse_selector
from ropagate.privacy.spelling import quoted, squash

EXPORT_SUFFIXES = tuple(f".{kind}{packed}" for kind in ("csv", "tsv", "txt") for packed in ("", ".gz"))

Item = TypeVar("Item")


def listed(value: object) -> object:
    """One item may stand without its brackets."""
    if value is None:
        return ()
    return (value,) if isinstance(value, str | Mapping) else value


def base_name(path: str) -> str:
    return PureWindowsPath(path).name


def _text(value: object) -> object:
    """Line breaks and runs of spaces are layout, so folding a long purpose is no change."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    if not isinstance(value, str):
        raise ValueError("This must be text.")
    if not value.strip():
        raise ValueError("This is empty. Fill it in, or leave it out.")
    return " ".join(value.encode(errors="replace").decode().split())


def _selector(value: object) -> object:
    # In a YAML list, `- tag: crm` is a mapping.
    if isinstance(value, Mapping) and len(value) == 1:
        [(method, argument)] = value.items()
        value = f"{method}:{argument}" if isinstance(argument, str) else value
    text = str(_text(value))
    parse_selector(text)
    return text


def _export_path(path: str) -> str:
    if not path.lower().endswith(EXPORT_SUFFIXES) or "\0" in path:
        raise ValueError(f"{quoted(path)} is not a CSV file. Save the export as .csv, .tsv or .txt.")
    return path.replace("\\", "/")


def _article(value: object) -> object:
    number = squash(str(value)).removeprefix("article").removeprefix("art")
    if number not in ("9", "10"):
        raise ValueError(f"{quoted(value)} is not 9 or 10. Leave it out for an ordinary category.")
    return int(number)


def _day(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError(f"{quoted(value)} is not a date. Write the year first, as in 2026-03-31.") from None


def _mode(value: object) -> str:
    return Terms("a gate mode", {"block": "blocking enforce", "warn": "warn_only warning"}).read(value)


def _reads(read: Callable[[object], object], *types: str, examples: list[object]) -> BeforeValidator:
    """Editors offer the examples, and accept the other spellings too."""
    schema = WithJsonSchema({"type": list(types), "examples": examples})
    return BeforeValidator(read, json_schema_input_type=Annotated[object, schema])


def _one_of(terms: Terms) -> BeforeValidator:
    return _reads(terms.read, "string", examples=list(terms.synonyms))


Text = Annotated[str, BeforeValidator(_text, json_schema_input_type=str | float)]
Many = Annotated[tuple[Item, ...], BeforeValidator(listed)]
Days = Annotated[int, _reads(read_days, "integer", "string", examples=[730, "2 years"])]
Day = Annotated[date, _reads(_day, "string", examples=["2026-03-31"])]
Country = Annotated[str, _reads(read_country, "string", "boolean", examples=["US", "GB", "IN"])]
LegalBasis = Annotated[str, _one_of(LEGAL_BASES)]
Article9Condition = Annotated[str, _one_of(ARTICLE_9_CONDITIONS)]
Mechanism = Annotated[str, _one_of(MECHANISMS)]
Selector = Annotated[str, _reads(_selector, "string", "object", examples=["tag:crm", "path:models/marketing", "*"])]
ExportPath = Annotated[Text, AfterValidator(_export_path)]
Article = Annotated[Literal[9, 10], _reads(_article, "integer", "string", examples=[9, 10])]
Mode = Annotated[Literal["block", "warn"], _reads(_mode, "string", examples=["block", "warn"])]
