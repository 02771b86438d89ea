"""Evaluates an expression. Syntax without a rule of its own computes its result from everything inside it."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from ropagate.lineage.model import Transform
from ropagate.lineage.sql.expression.calls import call
from ropagate.lineage.sql.expression.casts import cast
from ropagate.lineage.sql.expression.functions import BUILT_IN_SCHEMAS, DATE_PARTS, METHODS
from ropagate.lineage.sql.expression.json_syntax import pair, subscript
from ropagate.lineage.sql.expression.members import concatenated, with_keys
from ropagate.lineage.sql.expression.names import find_source, look_up, name_parts, own_column, qualifiers, resolve
from ropagate.lineage.sql.expression.operands import operands_of
from ropagate.lineage.sql.expression.structs import blend, collect, element, nest, read_field, read_position, unite
from ropagate.lineage.sql.expression.subqueries import exists, membership, scalar
from ropagate.lineage.sql.expression.windows import WRAPPERS, wrapped_call
from ropagate.lineage.sql.labels import NULL_LABEL, label_of
from ropagate.lineage.sql.query.parts import asked_for_presence
from ropagate.lineage.sql.query.positions import at_position
from ropagate.lineage.sql.query.stars import expand, match_columns
from ropagate.lineage.sql.rows import struct_of
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import NOTHING, Value, compute, constant, shape_of

# A longer chain of operators counts as one operation: its logic would otherwise grow with the square of its length.
_LONGEST_CHAIN = 40
_CHAINED = (
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
    exp.DPipe,
    exp.And,
    exp.Or,
    exp.BitwiseAnd,
    exp.BitwiseOr,
    exp.BitwiseXor,
)
_RENDERED = constant("rendered")
_NULL = constant("null").with_routes((), NULL_LABEL)
_ZERO_BASED = ("databricks", "hive", "redshift", "snowflake")


def evaluate(node: exp.Expr, scope: Scope) -> Value:
    rule = _RULES.get(type(node))
    if rule is not None:
        return rule(node, scope)
    return call(node, scope) if isinstance(node, exp.Func) else _operator(node, scope)


def _operator(node: exp.Expr, scope: Scope) -> Value:
    label, operands = operands_of(node)
    return compute(node.key + label, [evaluate(operand, scope) for operand in operands])


def _chain(node: exp.Expr, scope: Scope) -> Value:
    links, first = [], node
    while isinstance(first, _CHAINED):
        links.append(first)
        first = first.this
        while type(first) is exp.Paren:
            first = first.this
    value = evaluate(first, scope)
    if len(links) > _LONGEST_CHAIN:
        name = " ".join(link.key for link in links)
        return compute(name, [value, *[evaluate(link.expression, scope) for link in reversed(links)]])
    for link in reversed(links):
        # Postgres's jsonb - 'key'
        rest = value.parts and type(link) is exp.Sub and with_keys(value, [link.expression], scope, are_kept=False)
        other = NOTHING if rest else evaluate(link.expression, scope)
        if type(link) is exp.DPipe and scope.context.grammar.dialect == "postgres":
            rest = _joined_documents(link, value, other)
        value = rest or compute(link.key, [value, other])
    return value


def _joined_documents(link: exp.Expr, left: Value, right: Value) -> Value | None:
    """Beside a string, `||` may join text. Beside an object that the SQL builds, it merges."""
    is_text = any(side.is_string and not side.name.lstrip().startswith("{") for side in (link.this, link.expression))
    return None if is_text else concatenated(left, right)


def _column(node: exp.Column, scope: Scope) -> Value:
    grammar, last = scope.context.grammar, node.args["this"]
    scope.context.evaluated.add(id(node))
    if type(last) is exp.Identifier:
        name = grammar.spell(last)
        if node.args.get("table"):
            return resolve([*qualifiers(node, grammar), name], scope)
        return own_column(name, scope) or resolve([name], scope)
    if type(last) is exp.Star:
        return _star(node, scope)
    table = qualifiers(node, grammar)
    if table and last.is_int:  # ClickHouse's pair.1
        return read_position(resolve(table, scope), int(last.name) - 1)
    located = find_source(table, scope) if table else None
    if located and type(last) is exp.Parameter and last.this.is_int:  # t.$2
        return at_position(located[0].rows.slots, int(last.name) - 1, scope.context)
    return scope.assume_everything("It names a column in a way that is not understood.")


def _identifier(node: exp.Identifier, scope: Scope) -> Value:
    """The parser leaves lambda parameters, and the columns before a method call, as bare identifiers."""
    return resolve([scope.context.grammar.spell(node)], scope)


def _star(node: exp.Expr, scope: Scope) -> Value:
    rows = expand(node, scope) or scope.rows
    return rows.row or struct_of(rows.slots)


def _dot(node: exp.Dot, scope: Scope) -> Value:
    left, right = node.this, node.expression
    if parts := name_parts(node, scope.context.grammar):
        return resolve(parts, scope)
    if type(right) is exp.Star:
        return _star(node, scope)
    if type(right) is exp.Identifier or right.is_string:
        return read_field(evaluate(left, scope), right.name)
    if right.is_int:
        return read_position(evaluate(left, scope), int(right.name) - 1)
    if isinstance(right, exp.Func):
        return _dotted_call(left, right, scope)
    return _operator(node, scope)


def _dotted_call(left: exp.Expr, function: exp.Func, scope: Scope) -> Value:
    """Either `schema.f(x)` or `x.f()`."""
    grammar = scope.context.grammar
    parts = name_parts(left, grammar)
    if parts is None:
        return call(function, scope, receiver=left)
    if function.name.lower() in ("columns", "identifier") and (located := find_source(parts, scope)):
        return call(function, scope.over(located[0].rows))
    is_built_in = parts[-1].lower() in BUILT_IN_SCHEMAS and not scope.rows.find(parts[-1])
    has_methods = grammar.dialect == "duckdb" or scope.rows.find(parts[-1]) or METHODS.fullmatch(function.name.lower())
    if has_methods and not is_built_in and look_up(parts, scope) is not None:
        return call(function, scope, receiver=left)
    return call(function, scope, is_foreign=not is_built_in)


def _parameter(node: exp.Parameter, scope: Scope) -> Value:
    if node.this.is_int and scope.context.grammar.dialect == "snowflake":
        return at_position(scope.rows.slots, int(node.name) - 1, scope.context)
    return scope.context.variables.get(node.name.lower()) or constant(f"parameter {node.name.lower()}")


def _literal(node: exp.Expr, scope: Scope) -> Value:
    text = node.name
    if text.lower() in scope.context.rendered and not node.is_number:
        return _RENDERED
    label = label_of(text, node.is_string) if type(node) is exp.Literal else None
    return Value((), shape_of(f"literal {text}"), label=label)


def _boolean(node: exp.Boolean, scope: Scope) -> Value:
    return _operator(node, scope).with_routes((), label_of(str(node.this).lower(), False))


def _is(node: exp.Is, scope: Scope) -> Value:
    value = _operator(node, scope)
    return asked_for_presence(value) if type(node.expression) is exp.Null else value


def _word(node: exp.Expr, scope: Scope) -> Value:
    """A keyword such as a date part, which the parser may have made from a string."""
    text = node.name.lower()
    # The parser takes whatever stands in a date part's place for one, as the last of datediff('day', a, b).
    is_date_bin = type(node.parent) is exp.DateBin
    if node.arg_key == "unit" and text not in DATE_PARTS and (is_date_bin or _may_be_column(node, scope)):
        scope.context.evaluated.add(id(node))
        return resolve([scope.context.grammar.fold(text)], scope)
    return _RENDERED if text in scope.context.rendered else constant(f"word {text}")


def _may_be_column(word: exp.Expr, scope: Scope) -> bool:
    if any(level.rows.find(word.name) for level in scope.outwards()):
        return True
    first = word.parent and word.parent.this
    return (
        isinstance(first, exp.Literal | exp.Column) and first.name.lower() in DATE_PARTS and bool(scope.rows.open_ends)
    )


def _lambda(node: exp.Lambda, scope: Scope) -> Value:
    """Its parameters hold nothing here, as the function that takes it computes from all its arguments."""
    with scope.binding(
        {name.name.lower(): constant(f"parameter {place}") for place, name in enumerate(node.expressions)}
    ):
        return evaluate(node.this, scope)


def _comprehension(node: exp.Comprehension, scope: Scope) -> Value:
    bound = {node.expression.name.lower(): element(evaluate(node.args["iterator"], scope))}
    if position := node.args.get("position"):
        bound[position.name.lower()] = NOTHING
    with scope.binding(bound):
        condition = node.args.get("condition")
        return blend("comprehension", [evaluate(node.this, scope)], [evaluate(condition, scope)] if condition else [])


def _columns(node: exp.Columns, scope: Scope) -> Value:
    """In DuckDB the whole expression is repeated for each column; until then, any of them."""
    if scope.match is not None:
        return scope.match.value
    scope.matches = match_columns(node.this, scope)
    return unite([slot.whole for slot, _ in scope.matches])


def _bracket(node: exp.Bracket, scope: Scope) -> Value:
    value = evaluate(node.this, scope)
    for index in node.expressions:
        # Where the parser takes it for an array, it swaps the index for a new literal that counts from zero.
        is_as_written = "start" in index.meta and scope.context.grammar.dialect != "bigquery"
        first = int(node.args.get("offset") or is_as_written)
        counts_from_zero = node.args.get("offset") is None and scope.context.grammar.dialect in _ZERO_BASED
        value = subscript(value, index, scope, first_position=first, first_element=0 if counts_from_zero else first)
    return value


def _map_literal(node: exp.ToMap, scope: Scope) -> Value:
    """Unlike a struct's, its keys are expressions."""
    if type(node.this) is not exp.Struct:  # The parser reads map {...}[k] as map ({...}[k]).
        whole = entries = node.this.copy()
        while type(entries) is not exp.Struct:
            entries = entries.this
        entries.replace(exp.ToMap(this=entries.copy()))
        scope.context.evaluated.update(map(id, node.find_all(exp.Column)))
        return evaluate(whole, scope)
    return nest(member for entry in node.this.expressions for member in pair(entry.this, entry.expression, scope))


def _tuple(node: exp.Tuple, scope: Scope) -> Value:
    return nest((f"#{place}", evaluate(member, scope)) for place, member in enumerate(node.expressions, 1))


def _array(node: exp.Array, scope: Scope) -> Value:
    if len(node.expressions) == 1 and isinstance(node.expressions[0], exp.Query):
        return collect(scalar(node.expressions[0], scope))
    return call(node, scope)


def _transform_script(node: exp.Expr, scope: Scope) -> Value:
    return compute(node.key, [evaluate(column, scope) for column in node.expressions], Transform.UNTRACED)


def _inside(node: exp.Expr, scope: Scope) -> Value:
    return evaluate(node.args["this"], scope)


def _named_argument(node: exp.Expr, scope: Scope) -> Value:
    return evaluate(node.expression, scope)


_Rule = Callable[[Any, Scope], Value]
_STRINGS = (exp.RawString, exp.ByteString, exp.UnicodeString, exp.National, exp.Heredoc, exp.HexString, exp.BitString)

_RULES: dict[type[exp.Expr], _Rule] = {
    **dict.fromkeys((exp.Column, exp.Pseudocolumn), _column),
    **dict.fromkeys((exp.Literal, *_STRINGS), _literal),
    **dict.fromkeys((exp.Paren, exp.Alias, exp.Collate, exp.Prior, exp.Variadic, exp.FormatJson), _inside),
    **dict.fromkeys((exp.Kwarg, exp.PropertyEQ, exp.ModelAttribute), _named_argument),
    **dict.fromkeys((exp.Cast, exp.TryCast, exp.JSONCast, exp.Convert, exp.CastToStrType), cast),
    **dict.fromkeys((exp.Select, exp.Subquery, exp.Union, exp.Intersect, exp.Except, exp.Values), scalar),
    **dict.fromkeys((exp.Var, exp.NextValueFor, exp.SessionParameter, exp.Placeholder), _word),
    **dict.fromkeys(_CHAINED, _chain),
    **dict.fromkeys(WRAPPERS, wrapped_call),
    exp.Array: _array,
    exp.Boolean: _boolean,
    exp.Bracket: _bracket,
    exp.Columns: _columns,
    exp.Comprehension: _comprehension,
    exp.DataType: lambda node, scope: constant(f"type {node.this}"),
    exp.Dot: _dot,
    exp.Exists: exists,
    exp.Identifier: _identifier,
    exp.In: membership,
    exp.Lambda: _lambda,
    exp.Is: _is,
    exp.Null: lambda node, scope: _NULL,
    exp.Parameter: _parameter,
    exp.PositionalColumn: lambda node, scope: at_position(scope.rows.slots, int(node.name) - 1, scope.context),
    exp.QueryTransform: _transform_script,
    exp.Star: _star,
    exp.Table: scalar,
    exp.ToMap: _map_literal,
    exp.Tuple: _tuple,
}
