"""GROUP BY and ORDER BY keys, and the groups that a count or a sum is taken over."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.sql.query.positions import at_position
from ropagate.lineage.sql.rows import Slot
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Grouping, Value, grouping_of, merge

_KEY_LISTS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)


def _keys(nodes: Sequence[exp.Expr]) -> Iterator[exp.Expr]:
    for node in nodes:
        while isinstance(node, exp.Paren | exp.Ordered):
            node = node.this
        if isinstance(node, _KEY_LISTS):
            yield from _keys(node.expressions)
        else:
            yield node


def key_values(nodes: Sequence[exp.Expr], outputs: Sequence[Slot], scope: Scope, *, outputs_first: bool) -> list[Value]:
    """Keys may be expressions, the select list's names, its positions, or ALL of it."""
    found: list[Value] = []
    for key in _keys(nodes):
        is_bare = isinstance(key, exp.Identifier) or (type(key) is exp.Column and not key.table)
        named = [slot.value for slot in outputs if slot.name.lower() == key.name.lower()] if is_bare else []
        if key.is_int:
            found.append(at_position(outputs, int(key.to_py()) - 1, scope.context))
        elif type(key) is exp.PositionalColumn and outputs_first:
            found.append(at_position(outputs, int(key.name) - 1, scope.context))
        elif is_everything(key, scope):
            found += [slot.whole for slot in outputs]
        elif named and (outputs_first or not scope.rows.find(key.name)):
            found += named
        else:
            found.append(scope.value(key))
    return found


def is_everything(key: exp.Expr, scope: Scope) -> bool:
    is_word = isinstance(key, exp.Var | exp.Column) and key.name.lower() in ("all", "auto")
    return type(key) is exp.Star or (is_word and not scope.rows.find(key.name))


def group_keys(group: exp.Expr, outputs: Sequence[Slot], plain: Sequence[Slot], scope: Scope) -> list[Value]:
    """`plain` are the outputs without aggregates. With grouping sets, all keys together make the finest groups."""
    nodes = list(group.iter_expressions())
    if (group.args.get("all") and not nodes) or any(is_everything(node, scope) for node in nodes):
        keys = [slot.whole for slot in plain]
    else:
        keys = key_values(
            nodes, outputs, scope, outputs_first=scope.context.grammar.dialect in ("bigquery", "clickhouse")
        )
    for value in keys:
        scope.context.shape_rows("group by", value)
    return keys


class Groups:
    """Puts the real keys where evaluation left `Scope.group_keys` and `Scope.outer_keys`."""

    def __init__(self, keys: Grouping, scope: Scope, *, are_single_rows: bool = False) -> None:
        self._columns = {scope.group_keys: keys, scope.outer_keys: grouping_of(scope.correlated)}
        self._outer_keys = scope.outer_keys
        self._are_single_rows = are_single_rows

    def settle(self, value: Value) -> Value:
        if not any(route.groupings for route in value.inputs):
            return value
        return value.with_inputs(
            merge([replace(route, groupings=self._real(route.groupings)) for route in value.inputs])
        )

    def _real(self, groupings: Sequence[Grouping]) -> tuple[Grouping, ...]:
        real = [
            tuple(sorted({column for key in grouping for column in self._columns.get(key, (key,))}))
            for grouping in groupings
            if not (self._are_single_rows and self._outer_keys in grouping)
        ]
        return tuple(dict.fromkeys(real))
