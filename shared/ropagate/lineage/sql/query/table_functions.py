"""Functions that make rows: every way to expand an array or a document."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import Transform
from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.names import name_parts
from ropagate.lineage.sql.expression.operands import operands_of
from ropagate.lineage.sql.expression.structs import element, entry_keys, entry_values, is_closed, read_field, unite
from ropagate.lineage.sql.labels import displaced_rows
from ropagate.lineage.sql.query.embedded import embedded_query
from ropagate.lineage.sql.query.positions import by_name, by_position
from ropagate.lineage.sql.query.table_arguments import passed_table, passed_through, unnamed
from ropagate.lineage.sql.query.tables import assume_unknown, read_table, split_name
from ropagate.lineage.sql.rows import Rows, Slot, field_slots, open_end
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import NOTHING, Value, compute, pack

# The columns of each function. After a colon, what a column holds if it is not the values: keys, or nothing.
_EXPANDERS = {
    "flatten": "seq:none key:keys path:keys index:none value this:all",
    "jsoneach jsonbeach jsoneachtext jsonbeachtext each": "key:keys value",
    "variantexplode variantexplodeouter": "pos:none key:keys value",
    "jsonarrayelements jsonbarrayelements jsonarrayelementstext jsonbarrayelementstext": "value",
    "jsonobjectkeys jsonbobjectkeys skeys": "key:keys",
    "openjson": "key:keys value type:none",
    "duckdb.jsoneach duckdb.jsontree": "key:keys value type:none atom id:none parent:none fullkey:keys path:keys",
}
_SPLITTERS = {
    "splittotable strtoksplittotable": "seq:none index:none value",
    "stringsplit": "value ordinal:none",
    "regexpsplittotable stringtotable regexpmatches jsonbpathquery svals": "value",
    "generateseries explodinggenerateseries range numbers generatesubscripts": "value",
    "generator": "",
}
_COLUMNS = {name: columns.split() for names, columns in (_EXPANDERS | _SPLITTERS).items() for name in names.split()}
_COMPUTING = {name for names in _SPLITTERS for name in names.split()}
_RECORD_READERS = re.compile(r"jsonb?(to|populate)record(set)?")
_TABLE_NAMERS = ("identifier", "dynamicidentifier", "querytable", "table")


def table_function(node: exp.Expr, names: Sequence[str], scope: Scope) -> Rows:
    """`names` are the column aliases, which tell an array from a map."""
    if isinstance(node, exp.Window):
        return _partitioned(node, scope)
    name, arguments = _call(node, scope)
    if node.is_string or (name in _TABLE_NAMERS and arguments and arguments[0].is_string):
        return read_table(split_name((arguments or [node])[0].name, scope.context.grammar.fold), scope)
    if name == "querytable" and arguments and (listed := arguments[0].expressions) and all(t.is_string for t in listed):
        tables = [displaced_rows(read_table(split_name(table.name), scope)) for table in listed]
        return by_name(tables) if arguments[1:] and arguments[1].this is True else by_position(tables, scope.context)
    if (
        name in ("table", "view", "stream")
        and len(arguments) == 1
        and not name_parts(arguments[0], scope.context.grammar)
    ):
        inner = arguments[0]
        return (
            scope.context.query(inner, scope.inner())
            if isinstance(inner, exp.Query)
            else table_function(inner, names, scope)
        )
    if (table := passed_through(name, node, arguments, scope)) is not None:
        return table
    if name in (*_TABLE_NAMERS, "merge") and not scope.context.tables.suspects():
        return assume_unknown("a table that is only named when it runs", scope.context, is_named=False)
    if name not in _RULES and name not in _COLUMNS and (table := embedded_query(arguments, scope)):
        return _crosstab(table, names, node) if name.startswith("crosstab") else _hidden(table, node)
    rule = _RULES.get(name) or (
        _expand if name in _COLUMNS else _record if _RECORD_READERS.fullmatch(name) else _unknown
    )
    slots = rule(name, node, arguments, names, scope)
    slots = [replace(slot, value=slot.value.with_node(node)) for slot in slots]
    return Rows(slots, [open_end(pack(*[slot.value for slot in slots]))])


def _hidden(table: Rows, node: exp.Expr) -> Rows:
    """Its expressions are part of a string, and so are never shown."""
    return table.mapped(lambda _, value: value.with_node(node), {})


def _crosstab(table: Rows, names: Sequence[str], node: exp.Expr) -> Rows:
    """The query gives a row's name, any extras, a category and a value. Only the name keeps its place for certain."""
    row, *others = table.values()
    cell = pack(*others[:-2], *others[-1:], compute("crosstab", others[-2:-1]))
    first, *rest = names or ["row_name"]
    cells = [Slot(name, cell) for name in rest] if names else [open_end(cell)]
    return _hidden(Rows([Slot(first, row), *cells]), node)


def _call(node: exp.Expr, scope: Scope) -> tuple[str, list[exp.Expr]]:
    dialect = scope.context.grammar.dialect
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
        name, arguments = _call(node.expression, scope)
        return name, [node.this, *arguments] if name == "nodes" else arguments
    name = function_name(node)
    arguments = list(node.expressions) if isinstance(node, exp.Anonymous) else operands_of(node)[1]
    if name == "explode" and dialect == "snowflake":
        is_input = [isinstance(part, exp.Kwarg) and part.name.lower() == "input" for part in arguments]
        return "flatten", [arguments.pop(is_input.index(True)), *arguments] if any(is_input) else arguments
    if isinstance(node, exp.OpenJSON):
        return ("jsontable" if node.expressions else name), [
            part for part in (node.this, node.args.get("path")) if part
        ]
    return (f"{dialect}.{name}" if f"{dialect}.{name}" in _COLUMNS else name), arguments


_Rule = Callable[[str, exp.Expr, Sequence[exp.Expr], Sequence[str], Scope], list[Slot]]


def _expand(name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope) -> list[Slot]:
    values = [scope.value(argument) for argument in arguments]
    keeps_layout = all(isinstance(part, exp.Kwarg) and part.name.lower() in ("outer", "mode") for part in arguments[1:])
    subject = values[0] if values and keeps_layout else pack(*values)
    if name in _COMPUTING:
        subject = compute(name, values)
    is_array = subject.depth > 0 or "arrayelements" in name
    held = {
        "": element(subject) if is_array else entry_values(subject),
        "keys": NOTHING if is_array else entry_keys(subject),
        "all": element(subject).with_depth(subject.depth),
        "none": NOTHING,
    }
    columns = [column.partition(":") for column in _COLUMNS[name]]
    is_guessed = len(columns) == 1 and "arrayelements" not in name
    return [Slot(scope.context.grammar.fold(column), held[kind], is_guessed=is_guessed) for column, _, kind in columns]


def _explode(
    name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope
) -> list[Slot]:
    subject = scope.value(arguments[0])
    position = [Slot("pos", NOTHING)] if name.startswith("pos") else []
    entries = [Slot("key", entry_keys(subject)), Slot("value", entry_values(subject))]
    width = len(names) - len(position)
    if width == 2 or (not names and not subject.depth and is_closed(subject)):
        return position + entries
    elements = [Slot("col", element(subject))]
    return position + elements + ([] if names or subject.depth else [replace(slot, is_loose=True) for slot in entries])


def _inline(name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope) -> list[Slot]:
    return spread_struct(element(scope.value(arguments[0])), names)


def spread_struct(struct: Value, names: Sequence[str]) -> list[Slot]:
    """A column for each field. Where their order is not known, each name may be any of them."""
    if names and not (is_closed(struct) and len(struct.fields) >= len(names)):
        return [Slot(name, pack(struct)) for name in names]
    return field_slots(struct)


def _stack(name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope) -> list[Slot]:
    count, *cells = arguments
    values = [scope.value(cell) for cell in cells]
    if not count.is_int or int(count.to_py()) < 1 or any(cell.is_star for cell in cells):
        return [Slot(name, pack(*values)) for name in names] or [open_end(pack(*values))]
    width = -(-len(values) // int(count.to_py()))
    return [
        Slot(f"col{place}", unite([*values[place::width], NOTHING.with_shape(values[place].shape)]))
        for place in range(width)
    ]


def _json_tuple(
    name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope
) -> list[Slot]:
    document, *keys = [scope.value(argument) for argument in arguments]
    return [Slot(f"c{place}", pack(document, key)) for place, key in enumerate(keys)]


def _record(name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope) -> list[Slot]:
    document = element(unite([scope.value(argument) for argument in arguments]))
    return [Slot(name, read_field(document, name)) for name in names] or field_slots(document)


def _shred(name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope) -> list[Slot]:
    """JSON_TABLE, XMLTABLE, OPENJSON ... WITH and .nodes(): each column is some part of the document."""
    definitions = (exp.ColumnDef, exp.JSONColumnDef, exp.OpenJSONColumnDef)
    passed = [part for part in arguments if not isinstance(part, (*definitions, exp.JSONSchema, exp.XMLNamespace))]
    document = pack(*[scope.value(part) for part in passed])
    columns = [
        column
        for column in node.find_all(*definitions, bfs=False)
        if column.this and not column.find_ancestor(exp.DataType)
    ]
    spell = scope.context.grammar.spell

    def held(column: exp.Expr) -> Value:
        defaults = [scope.value(each.this) for each in column.find_all(exp.DefaultColumnConstraint)]
        return NOTHING if column.args.get("ordinality") else pack(document, *defaults)

    slots = [Slot(spell(column.this), held(column)) for column in columns]
    return slots or [Slot(name, document) for name in names]


def _exclude(
    name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope
) -> list[Slot]:
    """Trino's exclude_columns(input => table(t), columns => descriptor(a))"""
    calls = {part.name.lower(): part.expressions for part in map(unnamed, arguments) if isinstance(part, exp.Anonymous)}
    table = passed_table(calls["table"][0], scope) if calls.get("table") else None
    if table is None:
        return _unknown(name, node, arguments, names, scope)
    excluded = {column.name.lower() for column in calls.get("descriptor", ())}
    return [slot for slot in table.slots if slot.name.lower() not in excluded]


def _unknown(
    name: str, node: exp.Expr, arguments: Sequence[exp.Expr], names: Sequence[str], scope: Scope
) -> list[Slot]:
    """It computes its columns from its arguments, and may read tables of its own."""
    context = scope.context
    if context.grammar.dialect == "postgres" and not isinstance(node, exp.Anonymous | exp.Dot):  # from lower(x) as y
        return [Slot(name, scope.value(node), is_guessed=True)]
    # A string may name a table, or hold a query that could not be read.
    names_table = any(" from " in part.name.lower() for each in arguments for part in each.find_all(exp.Literal))
    values = assume_unknown("a table function", context, is_named=not names_table).values()
    passed = []
    for argument in arguments:
        table = passed_table(argument, scope)
        if table is not None:
            values.append(context.assume("It hands a table to a function.", table.values()))
        elif scope.sources or scope.outer:  # or else it can name no column
            passed.append(scope.value(argument))
    value = pack(compute(name.rpartition(".")[2], passed), *values, transform=Transform.COMPUTED)
    return [Slot(name, value) for name in names] or [open_end(value)]


def _partitioned(window: exp.Window, scope: Scope) -> Rows:
    """table(f(x) over (partition by y))"""
    value = pack(scope.value(window), *assume_unknown("a table function", scope.context).values())
    return Rows([open_end(value)])


_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("explode", "explodeouter", "posexplode", "posexplodeouter"), _explode),
    **dict.fromkeys(("inline", "inlineouter"), _inline),
    **dict.fromkeys(("jsontable", "xmltable", "nodes"), _shred),
    "excludecolumns": _exclude,
    "jsontuple": _json_tuple,
    "parseurltuple": _json_tuple,
    "stack": _stack,
}
