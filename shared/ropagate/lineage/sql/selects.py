"""Evaluates one SELECT, clause by clause."""

from collections.abc import Sequence

from sqlglot import exp

from ropagate.lineage.sql.grouping import Groups, group_keys, key_values
from ropagate.lineage.sql.joins import add_conditions, read_from
from ropagate.lineage.sql.patterns import match_recognize
from ropagate.lineage.sql.pivots import pivoted
from ropagate.lineage.sql.rows import Rows, Slot, struct_of, value_table
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.select_list import select_list
from ropagate.lineage.sql.stars import without
from ropagate.lineage.sql.structs import unite
from ropagate.lineage.sql.values import Value, compute, pack


def select(node: exp.Select, scope: Scope) -> Rows:
    context = scope.context
    with context.apart() as effects:
        _read_tables(node, scope)
        reads_tables = bool(effects.reads)
        rows, plain = select_list(node.expressions, scope)
        keys = _pick_rows(node, rows.slots, plain, scope)
    slots = list(rows.slots)
    if scope.aggregates or scope.has_windows:
        # A count over nothing but an outer row's array is a fact about that row.
        groups = Groups(keys, scope, are_single_rows=bool(scope.correlated) and not reads_tables)
        slots = [slot._replace(value=groups.settle(slot.value)) for slot in slots]
        terms = effects.terms.items()
        effects.terms = {key: term._replace(value=groups.settle(term.value)) for key, term in terms}
    context.effects.add(effects)
    slots = _interpolated(node, slots, scope)
    for excluded in node.args.get("exclude") or ():
        slots = without(slots, excluded, scope)
    return _shaped(node, Rows(slots, rows.spares, sources=scope.sources), scope)


def _read_tables(node: exp.Select, scope: Scope) -> None:
    args = node.args
    if scope.context.grammar.dialect == "clickhouse":
        scope.definitions = {**scope.scalars, **_aliases_within(node)}
    scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}
    if args.get("from_"):
        read_from(args["from_"].this, _in_written_order(args.get("joins") or [], args.get("laterals") or []), scope)
    elif args.get("joins") or args.get("laterals"):
        read_from(exp.Subquery(this=exp.Select()), [*(args.get("joins") or ()), *(args.get("laterals") or ())], scope)
    for pivot in args.get("pivots") or ():
        scope.sources = [pivoted(pivot, scope.rows, scope, scope.sources)]
        scope.rows = scope.sources[0].rows
    if args.get("match"):
        match_recognize(args["match"], scope)


def _in_written_order(joins: Sequence[exp.Expr], laterals: Sequence[exp.Expr]) -> Sequence[exp.Expr]:
    def start(node: exp.Expr) -> int:
        return min((name.meta.get("start", 0) for name in node.find_all(exp.Identifier) if name.meta), default=0)

    return sorted([*joins, *laterals], key=start) if joins and laterals else joins or laterals


def _aliases_within(node: exp.Select) -> dict[str, exp.Expr]:
    def is_elsewhere(part: exp.Expr) -> bool:
        return part is not node and isinstance(
            part, exp.Query | exp.Join | exp.With | exp.Star | exp.Order | exp.Struct
        )

    return {part.alias: part.this for part in node.walk(prune=is_elsewhere) if type(part) is exp.Alias}


def _pick_rows(node: exp.Select, outputs: Sequence[Slot], plain: Sequence[Slot], scope: Scope) -> list[Value]:
    """Record what picks, groups and orders the rows. The result is the GROUP BY keys."""
    args = node.args
    for clause in ("prewhere", "where"):
        add_conditions("where", args[clause].this if args.get(clause) else None, scope)
    if connect := args.get("connect"):
        add_conditions("connect by", connect.args.get("start"), scope)
        add_conditions("connect by", connect.args.get("connect"), scope)
    if not any(
        args.get(clause) for clause in ("group", "having", "qualify", "distinct", "order", "sort", "cluster", "limit")
    ):
        return []
    scope.aliases = {slot.name.lower(): slot.value for slot in outputs if not slot.is_open}
    keys = group_keys(args["group"], outputs, plain, scope) if args.get("group") else []
    scope.aliases_compete = True
    for clause in ("having", "qualify"):
        add_conditions(clause, args[clause].this if args.get(clause) else None, scope)
    if distinct := args.get("distinct"):
        on = distinct.args.get("on")
        for value, key in key_values([on or exp.Star()], outputs, scope, outputs_first=True):
            scope.context.shape_rows("distinct", value, key)
    limit_rows(node, outputs, scope)
    return keys


def limit_rows(node: exp.Expr, outputs: Sequence[Slot], scope: Scope) -> None:
    """ORDER BY only picks rows if some are then dropped, or if they go into one value in that order."""
    args = node.args
    limit, offset, distinct = args.get("limit"), args.get("offset"), args.get("distinct")
    for part in (limit, offset):  # ClickHouse's LIMIT 1 BY x
        for value, key in key_values(part.expressions if part else [], outputs, scope, outputs_first=True):
            scope.context.shape_rows("distinct", value, key)
    is_distinct_on = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    if not (limit or offset or is_distinct_on or args.get("for_") or _is_cut_outside(node)):
        return
    for ordered in [
        key for clause in ("order", "sort", "cluster") if args.get(clause) for key in args[clause].expressions
    ]:
        direction = "descending" if ordered.args.get("desc") else "ascending"
        for value, key in key_values([ordered], outputs, scope, outputs_first=True):
            scope.context.shape_rows("order by", compute(direction, [value]), value.node or key)


def _is_cut_outside(node: exp.Expr) -> bool:
    """`array(select ... order by x)`, and `select ... from (select ... order by x) limit 1`."""
    parent = node.parent
    while isinstance(parent, exp.Subquery | exp.From) and not parent.args.get("limit"):
        parent = parent.parent
    is_cut = isinstance(parent, exp.Query) and parent.args.get("limit") and not parent.args.get("order")
    return isinstance(parent, exp.Array) or bool(is_cut)


def _interpolated(node: exp.Select, slots: list[Slot], scope: Scope) -> list[Slot]:
    """ClickHouse's ORDER BY ... WITH FILL INTERPOLATE (a AS b) fills the gaps in one column from others."""
    for fill in node.args["order"].find_all(exp.WithFill) if node.args.get("order") else ():
        fillers = {part.alias: scope.value(part) for part in fill.args.get("interpolate") or () if part.alias}
        slots = [s._replace(value=unite([s.value, fillers[s.name]])) if s.name in fillers else s for s in slots]
    return slots


def _shaped(node: exp.Select, rows: Rows, scope: Scope) -> Rows:
    """Clauses that make one value of each row, or of all of them."""
    kind, document = node.text("kind").upper(), node.args.get("for_")
    if document and document.text("kind").upper() in ("JSON", "XML"):
        return Rows([Slot("_col0", pack(*rows.values()), is_guessed=True)])
    if kind == "STRUCT":
        return Rows(rows.slots, rows.spares, struct_of(rows.slots))
    if kind == "VALUE" and len(rows.slots) == 1:
        return value_table(rows.slots[0].whole, "")
    if scope.context.grammar.dialect == "duckdb":
        rows.slots = _numbered(rows.slots)
    return rows


def _numbered(slots: Sequence[Slot]) -> Sequence[Slot]:
    """DuckDB calls a second `id` `id_1`. Where places are not known, a name may be any of its bearers."""
    if len({slot.name.lower() for slot in slots}) == len(slots):
        return slots
    numbered: list[Slot] = []
    taken: set[str] = set()
    for slot in slots:
        name, number = slot.name, 0
        while name.lower() in taken and not slot.is_open:
            number += 1
            name = f"{slot.name}_{number}"
        taken.add(name.lower())
        numbered.append(slot._replace(name=name))
    return numbered
