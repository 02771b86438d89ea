"""The safety net: each column that a query mentions must have been evaluated, or stand where it moves no data.

The parser can drop an argument or take it for a keyword, and a clause can lack a rule. Either would read as clean.
"""

from collections import Counter
from collections.abc import Collection

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from ropagate.lineage.sql.expression.functions import DATE_PARTS, words
from ropagate.lineage.sql.parse.parsing import Parsed

_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
# These have rules that go by the name, or only pass a value to something that provably ignores it.
_BY_NAME = (exp.Order, exp.Sort, exp.Cluster, exp.Distribute, exp.Group, exp.Distinct, exp.Limit, exp.Offset)
_BY_NAME_TOO = (
    exp.Star,
    exp.Columns,
    exp.Pivot,
    exp.Hint,
    exp.TableSample,
    exp.Table,
    exp.MatchRecognize,
    exp.Dot,
    exp.AtIndex,
)
_OTHER_NAMES = ("using", "windows", "exclude", "settings", "on", "search", "cycle", "for_", "locks")
# Words that the tokenizer does not know for keywords, and that columns are named after.
_SOFT_KEYWORDS = DATE_PARTS | words(
    """
    absent at both content current document empty error first following format input json key keys last leading
    local mode name next nulls of only path preceding prior rest source ties time trailing unbounded value zone
    """
)


def unaccounted(parsed: Parsed, evaluated: Collection[int], columns: Collection[str]) -> list[str]:
    """Those of these columns, in lower case, that the SQL mentions more often than its evaluation explains."""
    tokens = parsed.tokens
    mentions = Counter(
        name
        for token, after in zip(tokens, [*tokens[1:], tokens[-1]], strict=True)
        if token.token_type in _NAMES and (name := token.text.lower()) in columns
        if after.token_type is not TokenType.L_PAREN and name not in _SOFT_KEYWORDS
    )
    nodes = [parsed.tree, *parsed.preamble] if mentions else []
    for node in nodes:
        kind = type(node)
        if kind is exp.Column and id(node) not in evaluated and not node.is_star and not _moves_nothing(node):
            nodes += [part for part in node.iter_expressions() if part is not node.this]
        elif not node.is_primitive:
            nodes += node.iter_expressions()
            if kind is exp.JSONPathKey:
                mentions[node.name.lower()] -= 1
        elif kind is not exp.Var or node.arg_key != "unit" or id(node) in evaluated:
            mentions[node.name.lower()] -= kind is not exp.Literal or "start" not in node.meta
    return sorted(name for name, count in mentions.items() if count > 0)


def _moves_nothing(column: exp.Expr) -> bool:
    node = column
    while node.parent is not None:
        if isinstance(node.parent, exp.Query | exp.Join | exp.With):
            return isinstance(node, _BY_NAME) or (node.arg_key in _OTHER_NAMES and not _is_join_condition(node))
        if isinstance(node.parent, _BY_NAME_TOO):
            return True
        node = node.parent
    return True


def _is_join_condition(node: exp.Expr) -> bool:
    return node.arg_key == "on" and isinstance(node.parent, exp.Join)
