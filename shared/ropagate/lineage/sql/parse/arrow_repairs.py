"""Tells JSON's `->` from a lambda's. As a function's argument, the parser takes `doc -> 'a'` for a lambda."""

import re
from collections.abc import Sequence

from sqlglot.tokenizer_core import Token, TokenType

_ONLY_LAMBDAS = ("bigquery", "clickhouse", "databricks", "snowflake", "trino")
_HIGHER_ORDER = re.compile(r"((list|array)_)?(transform|apply|filter|reduce)|columns", re.IGNORECASE)
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET)
_BEFORE_ARGUMENT = (*_OPENING, TokenType.COMMA, TokenType.DISTINCT, TokenType.ALL, TokenType.FARROW, TokenType.COLON_EQ)


def with_json_arrows(tokens: list[Token], sql: str, dialect: str) -> list[Token]:
    """Put a plus before each such document. The parser drops it, and no lambda starts with one."""
    if dialect in _ONLY_LAMBDAS or "->" not in sql:
        return tokens
    documents = set()
    brackets: list[int] = []
    for place, token in enumerate(tokens):
        kind = token.token_type
        if kind in _OPENING:
            brackets.append(place)
        elif kind in _CLOSING:
            del brackets[-1:]
        elif kind is TokenType.ARROW and brackets and place > 2:
            start = place - (3 if tokens[place - 1].token_type is TokenType.R_PAREN else 1)
            if tokens[start - 1].token_type in _BEFORE_ARGUMENT and not _takes_lambda(tokens, brackets[-1], start):
                documents.add(start)
    marked = []
    for place, token in enumerate(tokens):
        if place in documents:
            marked.append(Token(TokenType.PLUS, "+", token.line, token.col, token.start, token.start))
        marked.append(token)
    return marked


def _takes_lambda(tokens: Sequence[Token], bracket: int, start: int) -> bool:
    """The first argument of a higher-order function is its array, unless that stands before a dot."""
    name = tokens[bracket - 1].text
    is_array = (
        start == bracket + 1 and name.lower() != "columns" and tokens[bracket - 2].token_type is not TokenType.DOT
    )
    return bool(_HIGHER_ORDER.fullmatch(name)) and not is_array
