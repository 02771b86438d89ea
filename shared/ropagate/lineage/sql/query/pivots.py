"""PIVOT and UNPIVOT, after a table or as DuckDB's statements."""

from collections.abc import Sequence
from itertools import product, takewhile

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.sql.expression.function_names import function_name
from ropagate.lineage.sql.expression.operands import spread
from ropagate.lineage.sql.expression.structs import blend, unite
from ropagate.lineage.sql.query.grouping import Groups
from ropagate.lineage.sql.query.positions import renamed
from ropagate.lineage.sql.query.stars import match_columns
from ropagate.lineage.sql.rows import FromItem, Rows, Slot, open_end
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import NOTHING, Value, grouping_of, pack

_MOST_CELLS = 10_000


def pivoted(pivot: exp.Pivot, rows: Rows, around: Scope, sources: Sequence[FromItem]) -> FromItem:
    scope = around.over(rows, sources)
    slots = _unpivot(pivot, scope) if pivot.unpivot else _pivot(pivot, scope)
    alias = pivot.args.get("alias")
    names = [scope.context.grammar.spell(name) for name in alias.columns] if alias else []
    result = (
        renamed(Rows(slots), names, scope.context)
        if names and not any(s.is_loose for s in slots)
        else _renamed_loosely(slots, names, scope)
    )
    return FromItem(pivot.alias.lower() or (sources[0].name if sources else ""), Rows(result.slots, rows.spares))


def _renamed_loosely(slots: Sequence[Slot], names: Sequence[str], scope: Scope) -> Rows:
    """The aliases cover every column, so those of the last, new columns are certain even if the first are not."""
    fixed = list(takewhile(lambda slot: not slot.is_loose, slots))
    if len(names) > len(fixed) and all(slot.is_open for slot in slots[len(fixed) :]):  # the data's own columns
        values = [slot.value for slot in fixed] + [pack(*Rows(slots[len(fixed) :]).values())] * len(names)
        return Rows([*map(Slot, names, values), *slots[len(fixed) :]])
    placed = next((count for count, slot in enumerate(reversed(slots)) if slot.is_loose), 0)
    if not names or not 0 < placed <= len(names):
        return renamed(Rows(slots), names, scope.context)
    first = renamed(Rows(slots[:-placed]), names[:-placed], scope.context).slots
    return Rows(
        [*first, *[Slot(name, slot.value) for name, slot in zip(names[-placed:], slots[-placed:], strict=True)]]
    )


def _remaining(used: Sequence[exp.Expr], scope: Scope) -> list[Slot]:
    names = {
        name.name.lower() for node in used for name in node.find_all(exp.Column, exp.Identifier) if _is_column(name)
    }
    return [slot for slot in scope.rows.slots if slot.name.lower() not in names]


def _is_column(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column) or (isinstance(node.parent, exp.Dot) and node.arg_key == "this")


def _pivot(pivot: exp.Pivot, scope: Scope) -> list[Slot]:
    is_statement = pivot.this is not None
    aggregates = (pivot.args.get("using") or []) if is_statement else pivot.expressions
    fields = pivot.expressions if is_statement else pivot.fields
    keys = [field.this if isinstance(field, exp.In) else field for field in fields]
    if group := pivot.args.get("group"):
        kept = [Slot(key.alias_or_name, scope.value(key)) for key in group.expressions]
    else:
        kept = _remaining([*aggregates, *keys], scope)
    for slot in kept:
        scope.context.shape_rows("group by", slot.whole)
    key_values = [scope.value(key) for key in keys]
    groups = Groups(grouping_of([slot.whole for slot in kept] + key_values), scope)
    defaults = [scope.value(default)] if (default := pivot.args.get("default_on_null")) else []
    cells = []
    for aggregate in aggregates or [exp.Count(this=exp.Star())]:
        value = groups.settle(scope.value(aggregate))
        cells.append((aggregate, blend("pivot", [value, *defaults], key_values).with_node(aggregate)))
    return kept + _cells(fields, cells, scope)


def _cells(fields: Sequence[exp.Expr], cells: Sequence[tuple[exp.Expr, Value]], scope: Scope) -> list[Slot]:
    labels = [_labels(field, scope) for field in fields]
    count = len(cells)
    for options in labels:
        count *= len(options)
    if not 0 < count <= _MOST_CELLS:  # the data decides what columns there are
        has_suffixes = scope.context.grammar.dialect != "bigquery" and len(cells) > 1
        return [
            open_end(pack(value), f"_{node.alias.lower()}" if node.alias and has_suffixes else "")
            for node, value in cells
        ]
    return [
        _cell(combination, aggregate, value, len(cells) > 1, scope)
        for combination in product(*labels)
        for aggregate, value in cells
    ]


def _labels(field: exp.Expr, scope: Scope) -> list[tuple[str, bool]]:
    """For each listed value, its part of a column's name, and whether that is only a guess."""
    grammar = scope.context.grammar
    options = field.expressions if isinstance(field, exp.In) else []
    if any(isinstance(option, exp.PivotAny | exp.Query) for option in options):
        return []
    labels = []
    for option in options:
        if option.alias:
            labels.append((grammar.spell(option.args["alias"]), False))
        elif option.is_string and grammar.dialect == "snowflake":
            labels.append((f"'{option.name}'", False))
        else:
            name = "_".join(part.name for part in option.expressions) if isinstance(option, exp.Tuple) else option.name
            is_plain = (
                isinstance(option, exp.Column) or option.is_string or (option.is_int and grammar.dialect != "bigquery")
            )
            is_respelled = grammar.dialect == "bigquery" and not name.isidentifier()
            labels.append((name or option.key, not is_plain or not name or is_respelled))
    return labels


def _cell(
    labels: Sequence[tuple[str, bool]], aggregate: exp.Expr, value: Value, is_one_of_many: bool, scope: Scope
) -> Slot:
    grammar = scope.context.grammar
    parts = [label for label, _ in labels]
    is_guessed = any(is_guess for _, is_guess in labels)
    if aggregate.alias and (is_one_of_many or grammar.dialect != "databricks"):
        alias = grammar.spell(aggregate.args["alias"])
        parts.insert(0 if grammar.dialect == "bigquery" else len(parts), alias)
    elif is_one_of_many:
        columns = ", ".join(column.name for column in aggregate.find_all(exp.Column))
        parts.append(f"{function_name(aggregate)}({columns})")
        is_guessed = True
    return Slot("_".join(parts), value, is_guessed=is_guessed)


def _unpivot(pivot: exp.Pivot, scope: Scope) -> list[Slot]:
    spell = scope.context.grammar.spell
    if pivot.this is None:
        label, options, targets = pivot.fields[0].this, pivot.fields[0].expressions, _listed(pivot.expressions[0])
    else:
        into = pivot.args.get("into")
        label, options = into.this if into else exp.to_identifier("name"), pivot.expressions
        targets = (
            [name for part in into.expressions for name in _listed(part)] if into else [exp.to_identifier("value")]
        )
    groups = [group for option in options for group in _unpivoted(option.unalias(), scope)]
    taken = {slot.name.lower() for group in groups for slot in group if not slot.is_open}
    kept = [
        slot
        for slot in _remaining([o.unalias() for o in options if not o.find(exp.Columns, exp.Star)], scope)
        if slot.name.lower() not in taken
    ]
    values = []
    for place, target in enumerate(targets):
        united = [
            slot.whole
            for group in groups
            for slot in (group[place : place + 1] if len(group) == len(targets) else group)
        ]
        values.append(Slot(spell(_bare(target)), unite(united * 2 if len(united) == 1 else united)))
    labels = [Slot(spell(_bare(name)), NOTHING) for name in _listed(label)]
    return kept + (values + labels if scope.context.grammar.dialect in ("bigquery", "tsql") else labels + values)


def _unpivoted(option: exp.Expr, scope: Scope) -> list[list[Slot]]:
    """The columns that make each new row."""
    if isinstance(option, exp.Tuple):
        return [[Slot(part.name, scope.value(part)) for part in option.expressions]]
    if (slots := spread(option, scope)) is not None:
        return [[slot] for slot in slots]
    if picker := option.find(exp.Columns):
        value = scope.value(option)
        return [[replace(slot, value=value)] for slot, _ in match_columns(picker.this, scope)]
    return [[Slot(option.name, scope.value(option))]]


def _listed(node: exp.Expr) -> list[exp.Expr]:
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node.unnest()]


def _bare(name: exp.Expr) -> exp.Expr:
    return name.this if isinstance(name, exp.Column) else name
