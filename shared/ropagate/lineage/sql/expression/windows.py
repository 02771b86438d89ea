"""What can follow a function call: OVER, FILTER, WITHIN GROUP and IGNORE NULLS."""

from sqlglot import exp

from ropagate.lineage.sql.expression.calls import call_over
from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.functions import Role, role_of
from ropagate.lineage.sql.expression.structs import blend
from ropagate.lineage.sql.labels import Masks, branches_left, displaced, narrowed
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import EACH_ROW, Value, grouping_of, ungrouped

WRAPPERS = (exp.Window, exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)


def wrapped_call(node: exp.Expr, scope: Scope) -> Value:
    """The keys and conditions around a call all decide its value."""
    label, window = "", None
    masks: Masks = {}
    ordered: list[exp.Expr] = []
    deciding: list[Value] = []
    while isinstance(node, WRAPPERS):
        label += f" {node.key}"
        if isinstance(node, exp.Window):
            window = node
        elif isinstance(node, exp.WithinGroup):
            ordered = node.expression.expressions
        elif isinstance(node, exp.Filter):
            deciding.append(scope.value(node.expression.this))
            masks = branches_left(node.expression.this, scope) if scope.rows.unions else {}
        node = node.this
    value, keys = _over(node, window, scope) if window else (scope.value(node), [])
    value = narrowed(value, masks)
    if ordered and role_of(function_name(node)) is Role.PICK_FIRST:  # percentile_disc(0.5) within group (order by x)
        value = blend(label, [scope.value(key.this) for key in ordered], [value, *deciding, *keys])
    else:
        value = blend(label, [value], [*deciding, *[scope.value(key) for key in ordered], *keys])
    if window and function_name(node) == "rownumber" and not _definition(window, scope)[0]:
        value = value.with_inputs((*value.inputs, EACH_ROW))
    return displaced(value) if window else value


def _over(function: exp.Expr, window: exp.Window, scope: Scope) -> tuple[Value, list[Value]]:
    scope.has_windows = True
    partition, order, frame = _definition(window, scope)
    keys = [scope.value(key) for key in partition]
    # A sum over less than its whole partition gives single rows away, so it is no statistic.
    is_whole = frame.text("start").upper() == frame.text("end").upper() == "UNBOUNDED" if frame else order is None
    grouping = (
        (*grouping_of(keys), *scope.rows.pinned, scope.outer_keys)
        if is_whole and not (frame and frame.args.get("exclude"))
        else None
    )
    is_plain = isinstance(function, exp.Func)  # as against schema.f(x)
    value = call_over(function, scope, grouping) if is_plain else ungrouped(scope.value(function))
    return value, keys + [scope.value(part) for part in (order, frame) if part]


def _definition(window: exp.Window, scope: Scope) -> tuple[list[exp.Expr], exp.Expr | None, exp.Expr | None]:
    """Its partition, order and frame, with those of the named windows that it builds on."""
    chain = [window]
    while len(chain) <= len(scope.windows) and chain[-1].alias.lower() in scope.windows:
        chain.append(scope.windows[chain[-1].alias.lower()])
    partition, order, frame = (
        next((link.args[key] for link in chain if link.args.get(key)), None)
        for key in ("partition_by", "order", "spec")
    )
    return partition or [], order, frame
