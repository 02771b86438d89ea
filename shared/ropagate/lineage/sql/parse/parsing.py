"""Parses a model's SQL, or says why it cannot, without ever quoting it."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, chain, repeat
from operator import attrgetter

from sqlglot import Dialect, Tokenizer, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from ropagate.lineage.dbt.table_names import EPHEMERAL_PREFIX
from ropagate.lineage.model import BlindSpotKind
from ropagate.lineage.sql.parse.arrow_repairs import with_json_arrows
from ropagate.lineage.sql.parse.pipe_repairs import rewrite_pipe
from ropagate.lineage.sql.parse.repairs import repair
from ropagate.lineage.sql.parse.tokens import MADE_UP, levels, text_of, words_of

# The compiled parser overflows the stack, and so ends the process, at a few thousand levels.
DEEPEST_NESTING = 300
# Tokens and tree can take some hundred times the memory of the text.
_LONGEST_SQL = 2_000_000
# On date(date(date(...))) and on joins without ON it backtracks, doubling its work with each. This ends that.
_NODES_PER_TOKEN = 30
_SPARE_NODES = 100_000
# On struct(struct(...)) it backtracks without making nodes, so each counts as many levels. BigQuery allows 15.
_STRUCT_LEVELS = 17

_OPENING = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE}
_CLOSING = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
# These nest without brackets: not not x, - - x, x -> y -> z, array<array<int>>, a join b join c on ... on ...
_PREFIXES = {TokenType.NOT, TokenType.DASH, TokenType.PLUS, TokenType.TILDE, TokenType.INTERVAL, TokenType.PARAMETER}
_CHAINING = {TokenType.ARROW, TokenType.COLON_EQ, TokenType.FARROW, TokenType.LT, TokenType.PIPE_GT, TokenType.JOIN}
_UNCHAINING = {
    TokenType[name] for name in ("COMMA", "AND", "OR", "WHEN", "SELECT", "ON", "USING", "CROSS", "DPIPE", "PLUS")
}
_MOST_LEVELS = dict.fromkeys(_OPENING | _PREFIXES | _CHAINING, 1) | {TokenType.STRUCT: _STRUCT_LEVELS}
_BEARING_ON_DEPTH = {*_MOST_LEVELS, *_CLOSING, *_UNCHAINING, TokenType.END}

STRINGS = {kind for kind in TokenType if kind.name.endswith("STRING")}
_PAREN_STEPS = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_kind_of = attrgetter("token_type")

# Valid SQL that parses, but into something else.
_PIPE = re.compile(r"\|>")
_MISREAD = {
    "clickhouse": re.compile(r"\b(strict|apply)\b", re.IGNORECASE),
    "postgres": re.compile('&"'),
    "snowflake": re.compile(r"\*\*|->>"),
}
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
    # What the tree was made from, which may have been rewritten for the parser.
    tokens: Sequence[Token]
    sql: str
    # The statements of a script that come before its query.
    preamble: Sequence[exp.Expr]
    # The nodes of all its statements: those that can hold others, and names, words and literals.
    branches: Sequence[exp.Expr]
    leaves: Sequence[exp.Expr]

    def release(self) -> None:
        """Each node points at its parent. Without that, the tree is freed at once, and far faster."""
        for node in chain(self.branches, self.leaves):
            node.parent = None


@cache
def dialect_named(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


@cache
def tokenizer_of(dialect: str) -> Tokenizer:
    """Making one costs a fifth of using it. Only one thread traces at a time, so it can be shared."""
    return dialect_named(dialect).tokenizer()


def parse(sql: str, dialect: str, is_traced_apart: Callable[[str], bool]) -> Parsed:
    """`is_traced_apart` knows the CTEs whose text is not needed, so that a fault in one stays its own."""
    if len(sql) > _LONGEST_SQL:
        raise Unreadable(BlindSpotKind.TOO_LARGE, f"Its compiled SQL has over {_LONGEST_SQL:,} characters.")
    tokens = _tokenize(sql, dialect)
    if EPHEMERAL_PREFIX in sql.lower():
        tokens = _without_bodies(tokens, is_traced_apart)
    _refuse_deep_nesting(tokens)
    strings = [(token.text, sql[token.start : token.end + 1]) for token in tokens if token.token_type in STRINGS]
    where = ""
    if not _needs_rewriting(tokens, sql, dialect):
        try:
            return _script(_statements(tokens, sql, dialect), strings, tokens, sql)
        except ParseError as error:
            line = error.errors[0].get("line") if error.errors else None
            where = f" near line {line} of the compiled code" if line else ""
    sql = _rewritten(tokens, sql, dialect)
    tokens = _tokenize(sql, dialect)
    _refuse_deep_nesting(tokens)
    for token in tokens:  # The parser knows the clause in every dialect, but the keyword only in some.
        if token.token_type is TokenType.VAR and token.text.upper() == "MATCH_RECOGNIZE":
            token.token_type = TokenType.MATCH_RECOGNIZE
    try:
        return _script(_statements(tokens, sql, dialect), strings, tokens, sql)
    except ParseError:
        raise Unreadable(BlindSpotKind.UNPARSABLE, f"Its SQL could not be parsed{where}.") from None


def _statements(tokens: list[Token], sql: str, dialect: str) -> list[exp.Expr | None]:
    parser = dialect_named(dialect).parser(max_nodes=_SPARE_NODES + _NODES_PER_TOKEN * len(tokens))
    try:
        return parser.parse(with_json_arrows(tokens, sql, dialect), sql)
    except ParseError as error:
        if str(error).startswith("Maximum number of AST nodes"):
            raise Unreadable(BlindSpotKind.TOO_LARGE, "Its SQL is nested too deeply to parse in time.") from None
        raise
    except RecursionError:
        raise
    except Exception:  # On odd input the parser also fails with IndexError and the like.
        raise ParseError("") from None


def _without_bodies(tokens: Sequence[Token], is_traced_apart: Callable[[str], bool]) -> list[Token]:
    steps = list(map(_PAREN_STEPS.get, map(_kind_of, tokens), repeat(0)))
    depths = list(accumulate(steps))
    kept: list[Token] = []
    rest = 0
    for place in [place for place, step in enumerate(steps) if step == 1 and place > 1]:
        if place > rest and tokens[place - 1].token_type is TokenType.ALIAS and is_traced_apart(tokens[place - 2].text):
            kept += [*tokens[rest : place + 1], Token(TokenType.SELECT, "select", start=MADE_UP)]
            try:
                rest = depths.index(depths[place] - 1, place)
            except ValueError:
                return kept
    return [*kept, *tokens[rest:]]


def _needs_rewriting(tokens: Sequence[Token], sql: str, dialect: str) -> bool:
    """The text is searched first, which is fast, but finds what stands in strings and comments too."""
    starts = {found.start() for found in _MISREAD.get(dialect, _PIPE).finditer(sql)}
    return bool(starts) and any(token.start in starts for token in tokens)


def _rewritten(tokens: Sequence[Token], sql: str, dialect: str) -> str:
    words = words_of(tokens, sql)
    repair(words, dialect)
    for level in levels(words):
        rewrite_pipe(level)
    return text_of(words)


def _tokenize(sql: str, dialect: str) -> list[Token]:
    try:
        return tokenizer_of(dialect).tokenize(sql)
    except TokenError:
        raise Unreadable(BlindSpotKind.UNPARSABLE, "Its SQL has a string or a comment that never ends.") from None


def _refuse_deep_nesting(tokens: Sequence[Token]) -> None:
    if _is_too_deep(list(map(_kind_of, tokens))):
        raise Unreadable(BlindSpotKind.TOO_LARGE, "Its SQL is nested too deeply to parse.")


def _is_too_deep(kinds: Sequence[TokenType]) -> bool:
    if sum(map(_MOST_LEVELS.get, kinds, repeat(0))) <= DEEPEST_NESTING:
        return False
    around: list[tuple[int, int, TokenType]] = []
    base = chained = prefixes = 0
    for kind in kinds:
        if not prefixes and kind not in _BEARING_ON_DEPTH:
            continue
        if kind in _OPENING:
            around.append((base, chained + (kind is TokenType.L_BRACKET), kind))  # x[1][2][3] nests too
            base, chained, prefixes = base + chained + prefixes + 1, 0, 0
        elif around and (kind in _CLOSING or (kind is TokenType.END and around[-1][2] is TokenType.CASE)):
            (base, chained, _), prefixes = around.pop(), 0
        else:
            prefixes = prefixes + 1 if kind in _PREFIXES else _STRUCT_LEVELS * (kind is TokenType.STRUCT)
            chained = 0 if kind in _UNCHAINING else chained + (kind in _CHAINING)
        if base + chained + prefixes > DEEPEST_NESTING:
            return True
    return False


def _script(
    statements: Sequence[exp.Expr | None], strings: Sequence[tuple[str, str]], tokens: Sequence[Token], sql: str
) -> Parsed:
    found = [statement for statement in statements if statement and not isinstance(statement, exp.Semicolon)]
    if not found or not isinstance(found[-1], _QUERIES):
        raise Unreadable(BlindSpotKind.UNSUPPORTED, "Its SQL is not one query.")
    branches: list[exp.Expr] = list(found)
    leaves: list[exp.Expr] = []
    for node in branches:
        for child in node.iter_expressions():
            (leaves if child.is_primitive else branches).append(child)
    return Parsed(found[-1], strings, tokens, sql, found[:-1], branches, leaves)
