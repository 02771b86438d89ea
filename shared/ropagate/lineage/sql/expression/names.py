"""Finds what a name in an expression means."""

from collections.abc import Sequence

from sqlglot import exp

from ropagate.lineage.sql.expression.functions import DATE_PARTS, PSEUDO_COLUMNS, ROW_FUNCTIONS
from ropagate.lineage.sql.expression.structs import read_path, unite
from ropagate.lineage.sql.parse.dialects import Grammar
from ropagate.lineage.sql.rows import FromItem, Rows
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, constant, pack


def name_parts(node: exp.Expr, grammar: Grammar) -> list[str] | None:
    """The parts of `a.b.c`, however the parser built it; None if the node is not a name."""
    if isinstance(node, exp.Column):
        args = node.args
        if type(args["this"]) is not exp.Identifier:
            return None
        return [*qualifiers(node, grammar), grammar.spell(args["this"])]
    if type(node) is exp.Identifier:
        return [grammar.spell(node)]
    if type(node) is exp.Dot and type(node.expression) is exp.Identifier:
        before = name_parts(node.this, grammar)
        return before and [*before, grammar.spell(node.expression)]
    return None


def qualifiers(column: exp.Column, grammar: Grammar) -> list[str]:
    args = column.args
    if args.get("table") is None:
        return []
    if not (args.get("db") or args.get("catalog")):
        return [grammar.spell(args["table"])]
    return [grammar.spell(args[key]) for key in ("catalog", "db", "table") if args.get(key)]


def own_column(name: str, scope: Scope) -> Value | None:
    """What most names are, found quickly: a listed column in a scope where nothing can hide one."""
    context = scope.context
    may_be_hidden = scope.bindings or scope.definitions or scope.aliases_compete or context.variables
    return None if may_be_hidden or context.grammar.dialect == "bigquery" else scope.rows.listed(name)


def resolve(parts: Sequence[str], scope: Scope) -> Value:
    found = look_up(parts, scope)
    if scope.context.variables and (variable := scope.context.variables.get(parts[0].lower())):
        return unite([read_path(variable, parts[1:]), *([found] if found else [])])
    if found is not None:
        return found
    name = parts[-1].lower()
    if name in PSEUDO_COLUMNS or name in DATE_PARTS or name.startswith(("$", "@", "metadata$")):
        return constant(name)
    candidates = [value for level in scope.outwards() for value in level.rows.last_resort(parts[0])]
    if candidates:
        return read_path(unite(candidates), parts[1:])
    return scope.assume_everything(f"No table in scope has a column named {parts[-1]}.")


def look_up(parts: Sequence[str], scope: Scope) -> Value | None:
    """None if the name is neither listed nor possibly in an open end."""
    if scope.bindings and parts[0].lower() in scope.bindings:
        return read_path(scope.bindings[parts[0].lower()], parts[1:])
    if len(parts) == 1:
        return _unqualified(parts[0], scope)
    found = _qualified(parts, scope)
    if found is None:
        found = scope.rows.listed(".".join(parts))  # ClickHouse's nested columns
    if found is None and (scope.context.grammar.dotted_fields or scope.rows.find(parts[0])):
        struct = _unqualified(parts[0], scope)
        found = struct and read_path(struct, parts[1:])
    if found is None and scope.rows.find(parts[-1]):  # an alias that was lost, as by `dbt build --empty`
        found = scope.rows.listed(parts[-1])
    if found is None and not scope.context.grammar.dotted_fields:
        found = _unqualified(parts[-1], scope)
    return found


def find_source(parts: Sequence[str], scope: Scope) -> tuple[FromItem, int, Scope] | None:
    """The table that the name starts with, how many parts name it, and the scope that has it."""
    names = list(map(str.lower, parts[:3]))
    level: Scope | None = scope
    while level is not None:
        for place in range(len(names) - 1, 0, -1):
            for source in level.sources:
                if source.name == names[place] and source.schema == names[place - 1]:
                    return source, place + 1, level
        for source in reversed(level.sources):
            if source.name == names[0] and source.spelling in ("", parts[0]):
                return source, 1, level
        level = level.outer
    return None


def _qualified(parts: Sequence[str], scope: Scope) -> Value | None:
    located = find_source(parts[:-1], scope)
    if located is None:
        return None
    source, length, level = located
    value = source.rows.listed(parts[length]) if source.rows.row is None else None
    value = read_path(value, parts[length + 1 :]) if value else _not_listed(source.rows, parts[length:], scope)
    if scope.context.grammar.dotted_fields and (level is not scope or not source.rows.find(parts[length])):
        struct = scope.rows.listed(parts[0])  # a column may share the table's name
        if struct is not None and struct is not source.rows.row:
            is_possible = source.rows.find(parts[length]) or source.rows.open_ends
            value = _either(read_path(struct, parts[1:]), [value] if value and is_possible else [])
    if value is None:
        value = scope.context.assume(f"{parts[0]} has no column named {parts[length]}.", source.rows.values())
    return correlate(value, scope, level)


def _not_listed(rows: Rows, parts: Sequence[str], scope: Scope) -> Value | None:
    if rows.row is not None:
        listed = rows.listed(parts[0])
        is_own_name = listed is rows.row and not scope.context.grammar.dotted_fields
        return read_path(rows.row, parts[1:] if is_own_name else parts)
    if scope.context.grammar.dialect == "postgres" and parts[0] in ROW_FUNCTIONS:  # t.to_jsonb is to_jsonb(t)
        return rows.whole_row()
    value = rows.listed(".".join(parts)) if len(parts) > 1 else None
    if value is not None:
        return value
    value = rows.column(parts[0])
    return value and read_path(value, parts[1:])


def correlate(value: Value, scope: Scope, level: Scope) -> Value:
    """Note, in each scope from this one out to `level`, that it uses an outer value."""
    while scope is not level and scope.outer is not None:
        scope.correlated.append(value)
        scope = scope.outer
    return value


def _unqualified(name: str, scope: Scope) -> Value | None:
    possible: list[Value] = []
    level: Scope | None = scope
    while level is not None:
        found = _known_in(level, name, possible)
        if found is not None:
            return _either(correlate(found, scope, level), possible) if possible or level is not scope else found
        unlisted = level.rows.unlisted(name)
        possible += unlisted if possible else [correlate(value, scope, level) for value in unlisted]
        level = None if possible and level.is_sealed else level.outer
    return unite(possible) if possible else None


def _either(likely: Value, possible: Sequence[Value]) -> Value:
    """The likely value keeps its shape and fields, so that they do not depend on whether there is a catalog."""
    if not possible:
        return likely
    return likely.with_inputs(unite([likely, *[pack(value) if value.fields else value for value in possible]]).inputs)


def _known_in(scope: Scope, name: str, possible: list[Value]) -> Value | None:
    """What the name is known to mean in one scope. An alias or a row may yet be hidden by an unlisted column."""
    grammar, key = scope.context.grammar, name.lower()
    if key in scope.bindings:
        return scope.bindings[key]
    if name in scope.definitions and not (scope.columns_first and scope.rows.find(name)):
        possible += scope.rows.unlisted(name) if scope.columns_first else []
        return defined(name, scope)
    if grammar.dialect == "bigquery" and key not in scope.aliases and (row := _row_named(key, scope)):
        return row
    column = scope.rows.listed(name)
    if column is not None:
        alias = scope.aliases.get(grammar.alias_key(name)) if scope.aliases_compete else None
        return column if alias is None or alias is column else _either(alias, [column])
    found = scope.aliases.get(grammar.alias_key(name)) or _row_named(key, scope)
    if found is not None:
        possible += scope.rows.unlisted(name)
    return found


def _row_named(key: str, scope: Scope) -> Value | None:
    for source in scope.sources:
        if source.name == key and (scope.context.grammar.whole_rows or source.rows.row is not None):
            return source.rows.whole_row()
    return None


def defined(name: str, scope: Scope) -> Value:
    """The value of one of ClickHouse's aliases. Inside its own expression, its name means the column."""
    definition, scalars = scope.definitions.pop(name), scope.scalars
    scope.scalars = {other: node for other, node in scalars.items() if other != name}
    value = definition if isinstance(definition, Value) else scope.value(definition)
    scope.definitions[name], scope.scalars = value, scalars
    return value
