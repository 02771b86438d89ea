"""Parses dbt's selectors: a space is "or", a comma is "and", and `+` and `@` walk the graph."""

import re
import sys
from typing import NamedTuple

from ropagate.privacy.spelling import did_you_mean, quoted

METHODS = ("tag", "path", "file", "fqn", "source", "exposure", "package", "resource_type", "group", "config", "meta")
ANY_DEPTH = sys.maxsize

_TERM = re.compile(r"(?P<at>@)?(?P<up>[0-9]{0,4}\+)?(?P<body>[^+@]+)(?P<down>\+[0-9]{0,4})?")
# People write `tag: crm` and `a, b`, which dbt would read as an empty tag and an empty name.
_GAP_AFTER_COLON = re.compile(r":\s+")
_EXAMPLES = "Write selectors as for dbt: orders, tag:crm, path:models/marketing, +exposure:mailer."


class Term(NamedTuple):
    method: str
    # What follows the method's name: ("materialized",) in `config.materialized:table`.
    keys: tuple[str, ...]
    value: str
    parents: int = 0
    children: int = 0
    parents_of_children: bool = False


def parse_selector(text: str) -> list[list[Term]]:
    """A union of intersections. A fault is a ValueError."""
    alternatives = _GAP_AFTER_COLON.sub(":", text).split()
    if not alternatives:
        raise ValueError(f"A selector is empty. {_EXAMPLES}")
    if any(not term for alternative in alternatives for term in alternative.split(",")):
        raise ValueError(
            f"{quoted(text)} has a comma with nothing on one side. For 'or', write a list, as in [a, b]; "
            "for 'and', write a,b with no space."
        )
    return [[_term(term) for term in alternative.split(",")] for alternative in alternatives]


def _term(text: str) -> Term:
    match = _TERM.fullmatch(text)
    if not match or (match["at"] and (match["up"] or match["down"])):
        raise ValueError(f"{quoted(text)} is not a selector. {_EXAMPLES}")
    prefix, colon, value = match["body"].partition(":")
    if not colon:
        prefix, value = _implied_method(prefix), prefix
    method, *keys = prefix.lower().split(".")
    if method not in METHODS:
        raise ValueError(
            f"{quoted(method)} is not a selector method that a policy can use.{did_you_mean(method, METHODS)} "
            f"Use one of: {', '.join(METHODS)}."
        )
    if not value or bool(keys) != (method in ("config", "meta")):
        raise ValueError(f"{quoted(text)} is not a whole selector. {_EXAMPLES}")
    return Term(method, tuple(keys), value, _depth(match["up"]), _depth(match["down"]), bool(match["at"]))


def _implied_method(value: str) -> str:
    if "/" in value or "\\" in value:
        return "path"
    return "file" if value.lower().endswith((".sql", ".py", ".csv")) else "fqn"


def _depth(operator: str | None) -> int:
    return int(operator.strip("+") or ANY_DEPTH) if operator else 0
