"""The name under which a call is looked up in `functions.py`."""

from sqlglot import exp

_NAMED_BY_SQL = (exp.Anonymous, exp.AnonymousAggFunc, exp.ParameterizedAgg)


def function_name(node: exp.Expr) -> str:
    return (node.name.lower() if isinstance(node, _NAMED_BY_SQL) else node.key).replace("_", "")
