"""Turns a select list into columns."""

import re
from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import BlindSpotKind
from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.functions import words
from ropagate.lineage.sql.expression.names import defined, find_source, name_parts
from ropagate.lineage.sql.expression.operands import spread
from ropagate.lineage.sql.expression.structs import element, is_closed, members
from ropagate.lineage.sql.parse.dialects import Grammar
from ropagate.lineage.sql.parse.parsing import Unreadable
from ropagate.lineage.sql.parse.star_repairs import APPLY_TO_EACH
from ropagate.lineage.sql.query.positions import renamed
from ropagate.lineage.sql.query.stars import Match, expand, match_columns
from ropagate.lineage.sql.query.table_functions import table_function
from ropagate.lineage.sql.rows import Rows, Slot, field_slots, open_end
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, pack

_GENERATORS = words(
    """
    explode explodeouter posexplode posexplodeouter inline inlineouter stack jsontuple parseurltuple
    """
)
_EXPANDED_RECORDS = re.compile(r"jsonb?each(text)?|each")
# Joining a table to itself with `*` doubles its columns each time. No warehouse takes many more than this.
_MOST_COLUMNS = 20_000
_COPIES = (exp.Paren, exp.Cast, exp.TryCast)


def select_list(items: Sequence[exp.Expr], scope: Scope) -> tuple[Rows, list[Slot]]:
    """The columns, and those of them that hold no aggregate."""
    slots: list[Slot] = []
    plain: list[Slot] = []
    spares: list[Slot] = []
    grammar = scope.context.grammar
    for item in items:
        aggregates = scope.aggregates
        rows = _several(item, scope)
        added = _expression(item, len(slots), scope) if rows is None else rows.slots
        if grammar.dialect == "clickhouse" and len(scope.sources) > 1 and type(item) is not exp.Alias:
            added = [_qualified(slot, scope) for slot in added]
        spares += rows.spares if rows else ()
        slots += added
        if len(slots) > _MOST_COLUMNS:
            raise Unreadable(BlindSpotKind.TOO_LARGE, f"A query in it has over {_MOST_COLUMNS:,} columns.")
        plain += added if scope.aggregates == aggregates else ()
        if grammar.lateral_aliases and type(item) is exp.Alias and added:
            scope.aliases[grammar.alias_key(added[0].name)] = added[0].value
    return Rows(slots, list(dict.fromkeys(spares))), plain


def _qualified(slot: Slot, scope: Scope) -> Slot:
    """ClickHouse keeps the table in the name of a column that several joined tables have. Versions differ on when."""
    having = [source for source in scope.sources if not slot.is_open and source.rows.find(slot.name)]
    for source in having[int(len(scope.sources) == 2) :] if len(having) > 1 else ():
        if source.rows.listed(slot.name) is slot.value:
            return replace(slot, name=f"{source.name}.{slot.name}", is_guessed=True)
    return slot


def _expression(item: exp.Expr, place: int, scope: Scope) -> list[Slot]:
    if type(item) is exp.Column and type(name := item.args["this"]) is exp.Identifier:
        return [Slot(scope.context.grammar.spell(name), scope.value(item))]
    alias, node = _alias_and_expression(item, scope.context.grammar)
    scope.matches = None
    value = defined(alias, scope) if alias in scope.definitions else scope.value(node)
    if scope.matches is not None:
        return [_repeated(node, alias, match, scope) for match in scope.matches]
    value = _shown(value, node)
    return [Slot(alias, value) if alias else _unnamed(node, value, place, scope)]


def _alias_and_expression(item: exp.Expr, grammar: Grammar) -> tuple[str, exp.Expr]:
    if type(item) is exp.Alias:
        return grammar.spell(item.args["alias"]), item.this
    if type(item) is exp.EQ and item.this.is_string and grammar.dialect == "tsql":  # 'name' = x
        return item.this.name, item.expression
    return item.alias if type(item) is exp.Subquery else "", item


def _shown(value: Value, node: exp.Expr) -> Value:
    copied = node
    while isinstance(copied, _COPIES):
        copied = copied.this
    return value if type(copied) is exp.Column or not value.inputs else value.with_node(node)


def _repeated(node: exp.Expr, alias: str, match: Match, scope: Scope) -> Slot:
    """DuckDB's `f(columns('(.*)_id')) as "\\1"`, for one of the columns."""
    slot, groups = match
    scope.match = replace(slot, value=slot.whole) if slot.holds_fields else slot
    value = scope.value(node)
    scope.match = None
    value = value if type(node) is exp.Columns else _shown(value, node)
    if slot.is_open:
        return open_end(pack(value) if alias else value)
    name = re.sub(r"\\(\d)", lambda number: [*groups, *[""] * 10][int(number[1])], alias) if alias else slot.name
    return replace(slot, name=name, value=value)


def _unnamed(node: exp.Expr, value: Value, place: int, scope: Scope) -> Slot:
    grammar = scope.context.grammar
    last = node.unnest() if type(node) is exp.Paren else node
    last = last.this if type(last) is exp.Column else last.expression if type(last) is exp.Dot else last
    if type(last) is exp.Identifier:
        return Slot(grammar.spell(last), value)
    while isinstance(node, (*_COPIES, exp.Window, exp.Filter, exp.Bracket)):
        node = node.this
    if type(node) is exp.Column and type(node.this) is exp.Identifier:
        return Slot(grammar.spell(node.this), value, is_guessed=True)
    if isinstance(node, exp.Func) and grammar.dialect in ("postgres", "redshift"):
        return Slot((node.name if isinstance(node, exp.Anonymous) else node.sql_name()).lower(), value, is_guessed=True)
    return Slot(f"_col{place}", value, is_guessed=True)


def _several(item: exp.Expr, scope: Scope) -> Rows | None:
    """The columns of an item that can give more than one."""
    if type(item) is exp.Alias:
        inner = item.this
        if type(inner) is exp.Anonymous and inner.name.lower() == "untuple":
            return _prefixed(field_slots(scope.value(inner.expressions[0])), f"{item.alias}.")
        return _duckdb_unnest(inner, item.alias, scope) if type(inner) is exp.Explode else None
    if type(item) is exp.Column:
        if type(item.this) is exp.Identifier:
            return _spark_pattern(item, scope)
        rows = expand(item, scope)
        if rows and scope.context.grammar.dialect == "clickhouse" and not find_source([item.table], scope):
            return _prefixed(rows.slots, f"{item.table}.")
        return rows or _spark_pattern(item, scope)
    if type(item) is exp.Aliases:
        names = [scope.context.grammar.spell(name) for name in item.expressions]
        rows = expand(item.this, scope) or table_function(item.this, names, scope)
        return renamed(rows, names, scope.context)
    if type(item) is exp.Dot:
        return _dotted(item, scope)
    if isinstance(item, exp.QueryTransform):
        value = scope.context.assume("It runs a script on its rows.", [scope.value(item)])
        names = [column.name for column in item.args["schema"].expressions] if item.args.get("schema") else []
        return Rows([Slot(name, value) for name in names or ("key", "value")])
    return expand(item, scope) or (_generated(item, scope) if isinstance(item, exp.Func) else None)


def _generated(function: exp.Expr, scope: Scope) -> Rows | None:
    name, dialect = function_name(function), scope.context.grammar.dialect
    if name in _GENERATORS and dialect in ("databricks", "hive"):
        rows = table_function(function, [], scope)
        scope.context.multiply_rows([] if name == "stack" else rows.values())
        return rows
    if name == "untuple":
        return _prefixed(field_slots(scope.value(function.expressions[0])), "")
    if type(function) is exp.Anonymous and function.name == APPLY_TO_EACH:
        return _applied(function, scope)
    if name == "columns" and dialect == "clickhouse":
        return Rows(spread(function, scope) or [])
    return _duckdb_unnest(function, "", scope) if name == "explode" else None


def _prefixed(fields: Sequence[Slot], prefix: str) -> Rows:
    """The columns that ClickHouse makes of a tuple."""
    return Rows([s if s.is_open else replace(s, name=prefix + s.name.lstrip("#"), is_guessed=True) for s in fields])


def _dotted(item: exp.Dot, scope: Scope) -> Rows | None:
    function = item.this.unnest()
    if item.is_star and isinstance(function, exp.Anonymous) and _EXPANDED_RECORDS.fullmatch(function_name(function)):
        return table_function(function, [], scope)
    if isinstance(item.expression, exp.Anonymous) and item.expression.name.lower() == "columns":
        located = find_source(name_parts(item.this, scope.context.grammar) or [""], scope)
        matches = match_columns(item.expression.expressions[0], scope, located and located[0].rows)
        return Rows([slot for slot, _ in matches])
    return expand(item, scope)


def _duckdb_unnest(function: exp.Expr, alias: str, scope: Scope) -> Rows | None:
    """unnest gives a struct's fields as columns, and with `recursive` those of the structs inside it as well."""
    if scope.context.grammar.dialect != "duckdb" or function.find(exp.Columns):
        return None
    subject = scope.value(function.this).with_node(function)
    options = {option.name.lower(): option.expression for option in function.expressions}
    if not options and (subject.depth or (alias and not is_closed(subject))):
        return None
    if subject.depth and not subject.fields:
        return Rows([Slot(alias or "unnest", element(subject).with_depth(0), is_guessed=not alias)])
    if not is_closed(subject):
        return Rows([Slot(alias or "unnest", element(subject), is_loose=True), open_end(pack(subject))])
    subject = subject.with_depth(0)
    if set(options) <= {"recursive"}:
        return Rows(_leaves(subject) if options else field_slots(subject))
    return Rows([Slot(alias or "unnest", subject, is_loose=True), open_end(pack(subject))])


def _leaves(struct: Value) -> list[Slot]:
    slots = []
    for name, member in members(struct):
        if member.depth or not member.fields:
            slots.append(Slot(name, member, is_guessed=name.startswith("#")))
        else:
            slots += _leaves(member) if is_closed(member) else [open_end(pack(member))]
    return slots


def _spark_pattern(column: exp.Column, scope: Scope) -> Rows | None:
    """With `spark.sql.parser.quotedRegexColumnNames`, a quoted name is a pattern."""
    if (
        scope.context.grammar.dialect != "databricks"
        or not re.search(r"\.[+*]|^\(.+\|.+\)$", column.name)
        or scope.rows.find(column.name)
    ):
        return None
    located = find_source([column.table], scope) if column.table else None
    pattern = exp.Literal.string(f"(?i)^(?:{column.name})$")
    return Rows([slot for slot, _ in match_columns(pattern, scope, located and located[0].rows)])


def _applied(item: exp.Expr, scope: Scope) -> Rows:
    """ClickHouse's `* apply (x -> f(x))`. Each column is named after its expression."""
    columns, function = item.expressions
    body = function.this
    name = body.name if isinstance(body, exp.Anonymous) else body.key.removesuffix("digest")
    slots = []
    for slot in (_several(columns, scope) or Rows([Slot("", scope.value(columns))])).slots:
        with scope.binding({function.expressions[0].name.lower(): slot.whole}):
            value = scope.value(body).with_node(body)
        is_plain = len(list(body.walk())) == 2 and isinstance(body, exp.Func)
        named = replace(slot, name=f"{name}({slot.name})", value=value, is_guessed=slot.is_guessed or not is_plain)
        slots.append(open_end(value) if slot.is_open else named)
    return Rows(slots)
