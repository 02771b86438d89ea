"""The safety net: each column that a query mentions must have been evaluated, or stand where it moves no data.

The parser can drop an argument or take it for a keyword, and a clause can lack a rule. Either would read as clean.
"""

from collections import Counter
from collections.abc import Collection, Set

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from ropagate.lineage.sql.expression.functions import DATE_PARTS, words
from ropagate.lineage.sql.parse.parsing import Parsed

_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
_OPENING = TokenType.L_PAREN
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


def unaccounted(parsed: Parsed, evaluated: Collection[int], columns: Set[str]) -> list[str]:
    """Those of these columns, in lower case, that the SQL mentions more often than its evaluation explains."""
    tokens, wanted = parsed.tokens, columns - _SOFT_KEYWORDS
    mentions = Counter(
        [
            name
            for token, after in zip(tokens, [*tokens[1:], tokens[-1]], strict=True)
            if (name := token.text.lower()) in wanted
            if token.token_type in _NAMES and after.token_type is not _OPENING
        ]
    )
    if not mentions:
        return []
    unexplained = {id(part) for column in _passed_over(parsed, evaluated) for part in column.this.walk()}
    explained = Counter(
        [
            node.args["this"].lower() if type(node) is exp.Identifier else _word_explained(node, evaluated)
            for node in parsed.leaves
            if not unexplained or id(node) not in unexplained
        ]
    )
    explained.update([node.name.lower() for node in parsed.branches if type(node) is exp.JSONPathKey])
    return sorted(mentions - explained)


def _passed_over(parsed: Parsed, evaluated: Collection[int]) -> list[exp.Expr]:
    columns = [node for node in parsed.branches if type(node) is exp.Column and id(node) not in evaluated]
    return [column for column in columns if not column.is_star and not _moves_nothing(column)]


def _word_explained(leaf: exp.Expr, evaluated: Collection[int]) -> str:
    """The parser makes a unit, or a literal without a place, of some names."""
    if type(leaf) is exp.Literal:
        return "" if leaf.meta_get("start") is not None else leaf.name.lower()
    is_skipped_unit = type(leaf) is exp.Var and leaf.arg_key == "unit" and id(leaf) not in evaluated
    return "" if is_skipped_unit else leaf.name.lower()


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
