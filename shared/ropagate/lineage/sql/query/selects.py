"""Evaluates one SELECT, clause by clause."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import COMPUTING, ROW_KEY
from ropagate.lineage.sql.expression.structs import unite
from ropagate.lineage.sql.labels import displaced_rows
from ropagate.lineage.sql.query.conditions import add_conditions
from ropagate.lineage.sql.query.grouping import Groups, group_keys, key_values
from ropagate.lineage.sql.query.joins import read_from
from ropagate.lineage.sql.query.lists import bypass_unmatched
from ropagate.lineage.sql.query.match_recognize import match_recognize
from ropagate.lineage.sql.query.ordering import limit_rows
from ropagate.lineage.sql.query.pivots import pivoted
from ropagate.lineage.sql.query.select_list import select_list
from ropagate.lineage.sql.query.stars import without
from ropagate.lineage.sql.rows import Rows, Slot, struct_of, value_table
from ropagate.lineage.sql.scope import Scope, Term
from ropagate.lineage.sql.values import Grouping, Value, grouping_of, pack, ungrouped

_LATER_CLAUSES = ("group", "having", "qualify", "distinct", "order", "sort", "cluster", "limit", "offset", "sample")


def select(node: exp.Select, scope: Scope) -> Rows:
    context = scope.context
    with context.apart() as effects:
        _read_tables(node, scope)
        reads_tables = bool(effects.reads)
        rows, plain = select_list(node.expressions, scope)
        keys = _pick_rows(node, rows.slots, plain, scope)
    slots = list(rows.slots)
    bypass_unmatched(effects, slots, scope)
    pinned = _pinned(node, scope)
    picked_by = effects.picked_by() if scope.has_windows else ()
    for slot in slots if scope.has_windows else ():
        if slot.value.node and slot.value.node.find(exp.Window):
            context.before_windows.setdefault(id(slot.value.node), picked_by)
    if scope.aggregates or scope.has_windows:
        # A count over nothing but an outer row's array is a fact about that row.
        groups = Groups(
            (*grouping_of(keys), *pinned), scope, are_single_rows=bool(scope.correlated) and not reads_tables
        )
        slots = [replace(slot, value=groups.settle(slot.value)) for slot in slots]
        terms = effects.terms.items()
        effects.terms = {key: replace(term, value=groups.settle(term.value)) for key, term in terms}
    context.effects.add(effects)
    slots = _interpolated(node, slots, scope)
    for excluded in node.args.get("exclude") or ():
        slots = without(slots, excluded, scope)
    is_one_row = _takes_one_row(node) and not scope.aggregates
    rows = Rows(slots, rows.spares, None, scope.sources, (ROW_KEY,) if is_one_row else pinned, scope.rows.unions)
    return _shaped(node, rows, scope).like(rows)


def _read_tables(node: exp.Select, scope: Scope) -> None:
    args = node.args
    if scope.context.grammar.dialect == "clickhouse":
        scope.definitions = {**scope.scalars, **_aliases_within(node)}
        scope.columns_first = any("prefer_column_name_to_alias" in each.sql() for each in args.get("settings") or ())
    scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}
    if args.get("from_"):
        joins = _in_written_order(args.get("joins") or [], args.get("laterals") or [])
        # CONNECT BY, a pivot and MATCH_RECOGNIZE see the rows before WHERE does.
        where = None if any(map(args.get, ("connect", "pivots", "match"))) else args.get("where")
        read_from(args["from_"].this, joins, scope, where and where.this)
    elif args.get("joins") or args.get("laterals"):
        read_from(exp.Subquery(this=exp.Select()), [*(args.get("joins") or ()), *(args.get("laterals") or ())], scope)
    for pivot in args.get("pivots") or ():
        scope.sources = [pivoted(pivot, scope.rows, scope, scope.sources)]
        scope.rows = scope.sources[0].rows
    if (args.get("match") or args.get("connect")) and scope.rows.unions:
        scope.rows = displaced_rows(scope.rows)
        scope.sources = [source._replace(rows=displaced_rows(source.rows)) for source in scope.sources]
    if args.get("match"):
        match_recognize(args["match"], scope)
    for key in args["group"].expressions if args.get("group") else ():
        if type(key) is exp.Anonymous and key.name.lower() in ("window", "session_window"):  # Spark makes it a column
            scope.bindings = {**scope.bindings, key.name.lower(): scope.value(key)}


def _in_written_order(joins: Sequence[exp.Expr], laterals: Sequence[exp.Expr]) -> Sequence[exp.Expr]:
    def start(node: exp.Expr) -> int:
        return min((name.meta.get("start", 0) for name in node.find_all(exp.Identifier) if name.meta), default=0)

    return sorted([*joins, *laterals], key=start) if joins and laterals else joins or laterals


def _aliases_within(node: exp.Select) -> dict[str, exp.Expr]:
    def is_elsewhere(part: exp.Expr) -> bool:
        return part is not node and isinstance(part, exp.Query | exp.Join | exp.With | exp.Star | exp.Order)

    parts = list(node.walk(prune=is_elsewhere))
    in_tuples = {
        part.name: part.expression for part in parts if type(part) is exp.PropertyEQ and type(part.parent) is exp.Struct
    }
    return in_tuples | {part.alias: part.this for part in parts if type(part) is exp.Alias}


def _pick_rows(node: exp.Select, outputs: Sequence[Slot], plain: Sequence[Slot], scope: Scope) -> list[Value]:
    """Record what picks, groups and orders the rows. The result is the GROUP BY keys."""
    args = node.args
    for clause in ("prewhere", "where"):
        add_conditions("where", args[clause].this if args.get(clause) else None, scope)
    if connect := args.get("connect"):
        add_conditions("connect by", connect.args.get("start"), scope)
        add_conditions("connect by", connect.args.get("connect"), scope)
    if not any(map(args.get, _LATER_CLAUSES)):
        return []
    scope.aliases = {scope.context.grammar.alias_key(slot.name): slot.value for slot in outputs if not slot.is_open}
    keys = group_keys(args["group"], outputs, plain, scope) if args.get("group") else []
    scope.aliases_compete = True
    if scope.aggregates and args.get("having"):
        scope.aliases = {
            name: ungrouped(value) if any(r.groupings for r in value.inputs) else value
            for name, value in scope.aliases.items()
        }
    for clause in ("having", "qualify"):
        add_conditions(clause, args[clause].this if args.get(clause) else None, scope)
    if distinct := args.get("distinct"):
        on = distinct.args.get("on")
        picked_by = scope.context.effects.picked_by() if on else None
        for value in key_values([on or exp.Star()], outputs, scope, outputs_first=True):
            scope.context.add_term(Term("distinct", value, ranks_after=picked_by))
    limit_rows(node, outputs, scope)
    return keys


def _pinned(node: exp.Select, scope: Scope) -> Grouping:
    """`where id = 7` leaves one group, as if it were a key. So does such a filter further up."""
    if not node.args.get("where"):
        return scope.rows.pinned
    condition = node.args["where"].this.unnest()
    terms = list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
    with scope.context.apart():
        values = [scope.value(column) for term in terms if (column := _fixed_column(term))]
    # `rn = 1` picks a row of each partition.
    return tuple(sorted({*scope.rows.pinned, *grouping_of(each for each in values if _is_plain(each))}))


def _is_plain(value: Value) -> bool:
    return all(route.transform not in COMPUTING for route in value.inputs) or not isinstance(value.node, exp.Window)


def _fixed_column(term: exp.Expr) -> exp.Expr | None:
    if isinstance(term, exp.Or):
        columns = {_fixed_column(each) for each in term.flatten()}
        return columns.pop() if len(columns) == 1 else None
    if isinstance(term, exp.In) and not term.args.get("negate"):
        pairs = [(term.this, term.expressions)]
    elif isinstance(term, exp.EQ | exp.NullSafeEQ):
        pairs = [(term.this, [term.expression]), (term.expression, [term.this])]
    elif isinstance(term, exp.Between) and term.args["low"] == term.args["high"]:
        pairs = [(term.this, [term.args["low"]])]
    else:
        return None
    for one, others in pairs:
        while isinstance(one, exp.Lower | exp.Upper | exp.Trim | exp.Cast):
            one = one.this
        if type(one) is exp.Column and others and all(type(each) is exp.Literal and each.name for each in others):
            return one
    return None


def _takes_one_row(node: exp.Select) -> bool:
    limit = node.args.get("limit")
    count = limit and not limit.expressions and (limit.args.get("count") or limit.args.get("expression"))
    return isinstance(count, exp.Literal) and count.name == "1"


def _interpolated(node: exp.Select, slots: list[Slot], scope: Scope) -> list[Slot]:
    """ClickHouse's ORDER BY ... WITH FILL INTERPOLATE (a AS b) fills the gaps in one column from others."""
    for fill in node.args["order"].find_all(exp.WithFill) if node.args.get("order") else ():
        fillers = {part.alias: scope.value(part) for part in fill.args.get("interpolate") or () if part.alias}
        slots = [replace(s, value=unite([s.value, fillers[s.name]])) if s.name in fillers else s for s in slots]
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
        numbered.append(replace(slot, name=name))
    return numbered
