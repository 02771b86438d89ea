"""An expression as people see it. Strings and long numbers may be salts, so none is shown."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from operator import attrgetter

from sqlglot import ErrorLevel, exp
from sqlglot.tokenizer_core import Token, TokenType

from ropagate.lineage.sql.parse.parsing import STRINGS, Parsed, dialect_named, tokenizer_of
from ropagate.lineage.sql.parse.tokens import BRACKET_STEPS

_MOST_NODES = 300
_LONGEST_TEXT = 240
_LONG_NUMBER = re.compile(r"\d{5}")
_SECRET_KINDS = STRINGS | {TokenType.HINT}
_BEFORE_ITEM = (TokenType.COMMA, TokenType.SELECT)
# What can stand between SELECT and its first item.
_SELECT_OPTIONS = ("distinct", "hint", "kind", "limit", "operation_modifiers")


class Display:
    """Writing an expression may change its tree, so this is used only once evaluation is over."""

    def __init__(self, parsed: Parsed, dialect: str, rendered: frozenset[str]) -> None:
        self._parsed, self._dialect, self._rendered = parsed, dialect, rendered
        # In a dialect that is not known, double quotes may make a string.
        self._secret_kinds = _SECRET_KINDS if dialect else _SECRET_KINDS | {TokenType.IDENTIFIER}
        self._texts: dict[int, str] = {}

    def text(self, node: exp.Expr | None) -> str:
        if node is None:
            return ""
        if id(node) not in self._texts:
            written = _tokens_of_item(node, self._parsed.tokens)
            text = self._redacted(written, self._parsed.sql) if written else self._generated(node)
            self._texts[id(node)] = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
        return self._texts[id(node)]

    def _generated(self, node: exp.Expr) -> str:
        """From the tree, which is slower than from the tokens, and not quite what the author wrote."""
        parts = list(islice(node.walk(), _MOST_NODES))
        if len(parts) == _MOST_NODES:
            return "(a long expression)"
        for part in parts if self._rendered else ():  # The parser turns some strings into keywords and names.
            is_made_from_string = type(part) is exp.Var or type(part.parent) is exp.PropertyEQ
            if is_made_from_string and type(part.this) is str and part.this.lower() in self._rendered:
                part.set("this", "…")
        dialect = dialect_named(self._dialect)
        generator = dialect.generator(unsupported_level=ErrorLevel.IGNORE, comments=False, normalize_functions="lower")
        try:
            sql = generator.generate(node, copy=False)
            return self._redacted(tokenizer_of(self._dialect).tokenize(sql), sql)
        except Exception:  # The generator cannot write all that the parser reads, and its errors quote SQL.
            return "(an expression)"

    def _redacted(self, tokens: Sequence[Token], sql: str) -> str:
        """On one line, and without comments."""
        text, end = "", tokens[0].start
        for token in tokens:
            start = token.start
            if start < end:  # The tokenizer makes a cast of a number's suffix.
                continue
            text += " " if start > end else ""
            end = token.end + 1
            if token.token_type in self._secret_kinds:
                text += "'…'"
            elif token.token_type is TokenType.NUMBER and _LONG_NUMBER.search(token.text):
                text += "…"
            else:
                text += sql[start:end]
            if len(text) > _LONGEST_TEXT:
                break
        return " ".join(text.split())


def _tokens_of_item(node: exp.Expr, tokens: Sequence[Token]) -> Sequence[Token]:
    """The `x` of `x as name` in a select list. The tree keeps only the places of names, so others cannot be found."""
    item = node.parent
    if type(item) is not exp.Alias or type(item.parent) is not exp.Select:
        return ()
    if item.index == 0 and any(map(item.parent.args.get, _SELECT_OPTIONS)):
        return ()
    name_start = item.args["alias"].meta.get("start", 0)
    end = bisect_left(tokens, name_start, hi=len(tokens) - 1, key=attrgetter("start")) - 1
    if end < 0 or tokens[end].token_type is not TokenType.ALIAS or tokens[end + 1].start != name_start:
        return ()
    depth = angles = 0
    for start in range(end, 0, -1):
        kind = tokens[start - 1].token_type
        if not depth and kind in _BEFORE_ITEM:
            # The comma may be that of `array<struct<a int, b int>>[]`.
            return () if angles and node.find(exp.DataType) else tokens[start:end]
        depth += BRACKET_STEPS.get(kind, 0)
        angles += kind is TokenType.GT
    return ()
