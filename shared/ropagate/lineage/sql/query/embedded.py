"""SQL that stands in a string: query('select ...'), crosstab, dblink, openquery and the like."""

import re
from collections.abc import Sequence

from sqlglot import exp

from ropagate.lineage.sql.labels import displaced_rows
from ropagate.lineage.sql.parse.parsing import Unreadable, parse
from ropagate.lineage.sql.rows import Rows
from ropagate.lineage.sql.scope import Scope

_QUERY = re.compile(r"[\s(]*(?:select|with|from)\s", re.IGNORECASE)
_TEXTS = (exp.Literal, exp.RawString, exp.Heredoc, exp.National, exp.ByteString)


def embedded_query(arguments: Sequence[exp.Expr], scope: Scope) -> Rows | None:
    """The rows of the first argument that is a query. None if there is none that can be read."""
    context = scope.context
    text = next((text for text in map(_text, arguments) if _QUERY.match(text)), None)
    if text is None:
        return None
    if text not in context.embedded:
        try:
            parsed = parse(text, context.grammar.dialect, lambda _: False)
            context.embedded[text] = None if parsed.preamble else parsed.tree
        except Unreadable:
            context.embedded[text] = None
    tree = context.embedded[text]
    return displaced_rows(context.query(tree, Scope(context))) if tree else None


def _text(argument: exp.Expr) -> str:
    """A piece that is only known when it runs stands as a parameter, which parses where a value may stand."""
    while isinstance(argument, exp.Cast | exp.Paren):
        argument = argument.this
    pieces = list(argument.flatten()) if isinstance(argument, exp.DPipe) else [argument]
    text = ""
    for piece in pieces:
        if not isinstance(piece, _TEXTS) and not re.search(r"[=<>]\s*'?$", text):
            return ""
        text += piece.name if isinstance(piece, _TEXTS) else "0"
    return text
