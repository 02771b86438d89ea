"""Parses a model's SQL, or says why it cannot, without ever quoting it."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokens import Token, TokenType

from ropagate.lineage.model import BlindSpotKind
from ropagate.lineage.sql.pipes import rewrite_pipe
from ropagate.lineage.sql.repairs import repair
from ropagate.lineage.sql.tokens import Word, levels, text_of, words_of

# The compiled parser overflows the stack, and so ends the process, at a few thousand levels.
DEEPEST_NESTING = 300

_OPENING = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE}
_CLOSING = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
# These nest without brackets: not not x, - - x, x -> y -> z, array<array<int>>, a join b join c on ... on ...
_PREFIXES = {TokenType.NOT, TokenType.DASH, TokenType.PLUS, TokenType.TILDE, TokenType.INTERVAL, TokenType.PARAMETER}
_CHAINING = {TokenType.ARROW, TokenType.COLON_EQ, TokenType.FARROW, TokenType.LT, TokenType.PIPE_GT, TokenType.JOIN}
_UNCHAINING = {TokenType.COMMA, TokenType.AND, TokenType.OR, TokenType.WHEN, TokenType.SELECT, TokenType.ON}
_NESTING = _OPENING | _PREFIXES | _CHAINING

STRINGS = {kind for kind in TokenType if kind.name.endswith("STRING")}

# Valid SQL that parses, but into something else.
_MISREAD = {"clickhouse": re.compile(r"\bstrict\b", re.IGNORECASE), "snowflake": re.compile(r"\*\*|->>")}
_QUERIES = (exp.Query, exp.Values, exp.Pivot, exp.Summarize)

# Its warnings quote SQL.
logging.getLogger("sqlglot").disabled = True


class Unreadable(Exception):
    def __init__(self, kind: BlindSpotKind, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Parsed:
    tree: exp.Expr
    # Each string's value, and how it is written between its quotes.
    strings: Sequence[tuple[str, str]]


@cache
def dialect_named(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


def parse(sql: str, dialect: str, is_traced_apart: Callable[[str], bool]) -> Parsed:
    """`is_traced_apart` knows the CTEs whose text is not needed, so that a fault in one stays its own."""
    tokens = _tokenize(sql, dialect)
    strings = [(token.text, sql[token.start : token.end + 1]) for token in tokens if token.token_type in STRINGS]
    failures = []
    for text in _readings(sql, tokens, dialect, is_traced_apart):
        try:
            statements = (
                dialect_named(dialect).parser().parse(tokens if text is sql else _tokenize(text, dialect), text)
            )
        except RecursionError:
            raise
        except Exception as error:  # The parser also fails on odd input with IndexError and the like.
            failures.append(error)
        else:
            return Parsed(_only_query(statements), strings)
    first = failures[0]
    place = (
        first.errors[0] if isinstance(first, ParseError) and first.errors and not _needs_rewriting(sql, dialect) else {}
    )
    where = f" near line {place['line']} of the compiled code" if place.get("line") else ""
    raise Unreadable(BlindSpotKind.UNPARSABLE, f"Its SQL could not be parsed{where}.")


def _needs_rewriting(sql: str, dialect: str) -> bool:
    return "|>" in sql or bool(dialect in _MISREAD and _MISREAD[dialect].search(sql))


def _readings(sql: str, tokens: list[Token], dialect: str, is_traced_apart: Callable[[str], bool]) -> Iterator[str]:
    if not _needs_rewriting(sql, dialect):
        yield sql
    words = words_of(tokens, sql)
    for level in levels(words):
        for name, keyword, body in zip(level, level[1:], level[2:], strict=False):
            if keyword.key == "AS" and body.key == "(" and is_traced_apart(name.text.strip('"`[]')):
                body.inside = [Word("select 1")]
    repair(words, dialect)
    for level in levels(words):
        rewrite_pipe(level)
    yield text_of(words)


def _tokenize(sql: str, dialect: str) -> list[Token]:
    try:
        tokens = dialect_named(dialect).tokenize(sql)
    except TokenError:
        raise Unreadable(BlindSpotKind.UNPARSABLE, "Its SQL has a string or a comment that never ends.") from None
    if len(tokens) > DEEPEST_NESTING and _is_too_deep([token.token_type for token in tokens]):
        raise Unreadable(BlindSpotKind.TOO_LARGE, f"Its SQL is nested more than {DEEPEST_NESTING} levels deep.")
    return tokens


def _is_too_deep(kinds: Sequence[TokenType]) -> bool:
    if sum(map(_NESTING.__contains__, kinds)) <= DEEPEST_NESTING:
        return False
    around: list[tuple[int, TokenType]] = []
    base = chained = prefixes = 0
    for kind in kinds:
        if kind in _OPENING:
            around.append((base, kind))
            base, chained, prefixes = base + chained + prefixes + 1, 0, 0
        elif around and (kind in _CLOSING or (kind is TokenType.END and around[-1][1] is TokenType.CASE)):
            base, chained, prefixes = around.pop()[0], 0, 0
        else:
            prefixes = prefixes + 1 if kind in _PREFIXES else 0
            chained = 0 if kind in _UNCHAINING else chained + (kind in _CHAINING)
        if base + chained + prefixes > DEEPEST_NESTING:
            return True
    return False


def _only_query(statements: Sequence[exp.Expr | None]) -> exp.Expr:
    found = [statement for statement in statements if statement and not isinstance(statement, exp.Semicolon)]
    if len(found) != 1 or not isinstance(found[0], _QUERIES):
        raise Unreadable(BlindSpotKind.UNSUPPORTED, "Its SQL is not one query.")
    return found[0]
