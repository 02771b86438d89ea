"""Takes a node of the syntax tree apart, whatever its class."""

from msgspec import Struct, field
from sqlglot import exp

from ropagate.lineage.sql.expression.functions import DATE_PARTS
from ropagate.lineage.sql.query.stars import expand, match_columns
from ropagate.lineage.sql.rows import Slot
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Grouping, Value, shape_of

_AROUND_ARGUMENT = (exp.Order, exp.Limit, exp.HavingMax, exp.IgnoreNulls, exp.RespectNulls)


def operands_of(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    """The node's children, `this` first, and a label for its keywords and for which children it has."""
    label = ""
    operands: list[exp.Expr] = []
    for key, argument in node.args.items():
        if argument is None or argument is False:
            continue
        if isinstance(argument, exp.Expr):
            operands.insert(0 if key == "this" else len(operands), argument)
            label += f" {key}"
        elif isinstance(argument, list):
            operands += [item for item in argument if isinstance(item, exp.Expr)]
        else:
            label += f" {key}={argument}".lower()
    return label, operands


class Call(Struct):
    node: exp.Expr
    scope: Scope
    name: str
    # The name, with keywords such as DISTINCT.
    label: str
    arguments: list[exp.Expr]
    # The keys of an ORDER BY among the arguments, and the like.
    deciding: list[Value] = field(default_factory=list)
    # What it aggregates over; None for a running or sliding window.
    grouping: Grouping | None = None

    def values(self) -> list[Value]:
        """The arguments' values, with stars spread out."""
        values: list[Value] = []
        for argument in self.arguments:
            slots = spread(argument, self.scope)
            values += [self._value(argument)] if slots is None else [slot.whole for slot in slots]
        return values

    def _value(self, argument: exp.Expr) -> Value:
        value = self.scope.value(argument)
        # In a function that the parser does not know, `day` may be a keyword or a column.
        if type(self.node) is exp.Anonymous and type(argument) is exp.Column and argument.name.lower() in DATE_PARTS:
            return value.with_shape(shape_of(argument.name.lower())) if len(self.arguments) > 1 else value
        return value

    def open_first_argument(self) -> None:
        """`f(distinct x order by y limit 3)` has all of that inside its first argument."""
        for place, argument in enumerate(self.arguments):
            while isinstance(argument, _AROUND_ARGUMENT):
                label, (argument, *keys) = operands_of(argument)
                self.label += label
                self.deciding += [self.scope.value(key) for key in keys]
            self.arguments[place] = argument
        if self.arguments and isinstance(self.arguments[0], exp.Distinct):
            self.label += " distinct"
            self.arguments[:1] = self.arguments[0].expressions


def spread(argument: exp.Expr, scope: Scope) -> list[Slot] | None:
    """The columns that one argument stands for, if it stands for several."""
    if type(argument) is exp.Literal or (type(argument) is exp.Column and type(argument.this) is exp.Identifier):
        return None
    if type(argument) is exp.Anonymous and argument.name.lower() == "unpack" and argument.expressions:
        inner = argument.expressions[0]
        return [slot for slot, _ in match_columns(inner.this, scope)] if type(inner) is exp.Columns else None
    if type(argument) is exp.Columns:
        is_spread = argument.args.get("unpack") or scope.context.grammar.dialect == "clickhouse"
        return [slot for slot, _ in match_columns(argument.this, scope)] if is_spread else None
    rows = expand(argument, scope)
    return None if rows is None else list(rows.slots)
