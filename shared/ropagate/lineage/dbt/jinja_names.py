"""The column names in SQL that still holds Jinja, and so cannot be parsed."""

import re
from functools import lru_cache

from ropagate.lineage.dbt.raw_code import without_comments
from ropagate.lineage.sql.expression.functions import DATE_PARTS, PSEUDO_COLUMNS, words

_FLAGS = re.IGNORECASE | re.DOTALL
_NOT_A_COLUMN = re.compile(r"\{[{%].*?[%}]\}|'[^']*'|(?:::|\bas\s)\s*\w+|\w+\s*[(.]", _FLAGS)
_KEYWORDS = (
    PSEUDO_COLUMNS | DATE_PARTS | words("and as case else end false in interval is like not null or then true when")
)
_ENDS_A_CASE = re.compile(r"(?!.*\bcase\b).*\bend\b", re.IGNORECASE)
_LOOPS = re.compile(r"\{%-?\s*for\b.*\bendfor\s*-?%\}", _FLAGS)


def with_names_only(code: str) -> str:
    return _NOT_A_COLUMN.sub(" ", code.lower())


def names_in(code: str) -> set[str]:
    return set(re.findall(r"\b[^\W\d]\w*", with_names_only(code))) - _KEYWORDS


@lru_cache(maxsize=256)
def names_in_loops(raw_code: str) -> frozenset[str]:
    """What the model's `for` loops read, and what those names are made from. Empty if that cannot be told."""
    code = without_comments(raw_code)
    loops = _LOOPS.search(code)
    pending = sorted(names_in(loops[0])) if loops else []
    found = set(pending)
    while pending:
        for expression in re.findall(rf"^(.*)\bas\s+{pending.pop()}\b", code, re.IGNORECASE | re.MULTILINE):
            names = names_in(expression)
            if not names or expression.count("(") != expression.count(")") or _ENDS_A_CASE.match(expression):
                return frozenset()  # It started on an earlier line.
            pending += names - found
            found |= names
    return frozenset(found)
