"""An expression as people see it. Strings and long numbers may be salts, so none is shown."""

import re
from functools import cached_property
from itertools import islice

from sqlglot import ErrorLevel, Generator, exp
from sqlglot.tokenizer_core import TokenType

from ropagate.lineage.sql.parsing import STRINGS, dialect_named, tokenizer_of

_MOST_NODES = 300
_LONGEST_TEXT = 240
_LONG_NUMBER = re.compile(r"\d{5}")
_MAY_HIDE_SOMETHING = re.compile(r"""['"$]|\d{5}""")


class Display:
    """Writing an expression may change its tree, so this is used only once evaluation is over."""

    def __init__(self, dialect: str, rendered: frozenset[str]) -> None:
        self._tokenizer = tokenizer_of(dialect)
        self._dialect = dialect
        # In a dialect that is not known, double quotes may make a string.
        self._secret_kinds = STRINGS if dialect else STRINGS | {TokenType.IDENTIFIER}
        self._rendered = rendered
        self._texts: dict[int, str] = {}

    @cached_property
    def _generator(self) -> Generator:
        return dialect_named(self._dialect).generator(unsupported_level=ErrorLevel.IGNORE, comments=False)

    def text(self, node: exp.Expr | None) -> str:
        if node is None:
            return ""
        if id(node) not in self._texts:
            text = self._write(node)
            self._texts[id(node)] = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
        return self._texts[id(node)]

    def _write(self, node: exp.Expr) -> str:
        parts = list(islice(node.walk(), _MOST_NODES))
        if len(parts) == _MOST_NODES:
            return "(a long expression)"
        for part in parts if self._rendered else ():  # The parser turns some strings into keywords and names.
            is_made_from_string = type(part) is exp.Var or type(part.parent) is exp.PropertyEQ
            if is_made_from_string and type(part.this) is str and part.this.lower() in self._rendered:
                part.set("this", "…")
        try:
            return self._redact(self._generator.generate(node, copy=False))
        except Exception:  # The generator cannot write all that the parser reads, and its errors quote SQL.
            return "(an expression)"

    def _redact(self, sql: str) -> str:
        if not _MAY_HIDE_SOMETHING.search(sql):
            return sql
        kept, end = [], 0
        for token in self._tokenizer.tokenize(sql):
            if token.token_type in self._secret_kinds:
                kept += [sql[end : token.start], "'…'"]
            elif token.token_type is TokenType.NUMBER and _LONG_NUMBER.search(token.text):
                kept += [sql[end : token.start], "…"]
            else:
                continue
            end = token.end + 1
        return "".join(kept) + sql[end:]
