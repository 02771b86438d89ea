"""What is known of one expression, and what operations do to it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ropagate.lineage.model import COMPUTING, MARKER, ROW_KEY, ColumnRef, Field, Input, Label, Transform

if TYPE_CHECKING:
    from sqlglot import exp

Grouping = tuple[ColumnRef, ...]

# While a query is evaluated, an input of this name stands for which rows its node has.
ROWS = "#rows"

_LARGEST_DIGEST = 2**63 - 1
_ARGUMENT_STEP = 0x1E3779B97F4A7C15
# Forgetting a grouping can only overstate a form, and without a bound the routes through diamonds multiply.
_MOST_GROUPINGS = 3

# Looking a member up in its enum is slow, and this one is asked for in every operation.
_CARRIED = Transform.CARRIED


class Value(Struct, eq=False):
    """Never changed once made. An input has an `into` only if the value has `fields`."""

    inputs: tuple[Input, ...] = ()
    shape: int = 0
    fields: tuple[Field, ...] = ()
    depth: int = 0
    # The last expression that did more than copy.
    node: "exp.Expr | None" = None
    # For a struct or an array just as the SQL spelled it out: its members with their exact names, or its elements.
    parts: Sequence[tuple[str, "Value"]] = ()
    label: Label | None = None

    def with_inputs(self, inputs: tuple[Input, ...]) -> "Value":
        return Value(inputs, self.shape, self.fields, self.depth, self.node)

    def with_shape(self, shape: int) -> "Value":
        return Value(self.inputs, shape, self.fields, self.depth, self.node)

    def with_depth(self, depth: int) -> "Value":
        return Value(self.inputs, self.shape, self.fields, max(depth, 0), self.node)

    def with_node(self, node: "exp.Expr") -> "Value":
        return Value(self.inputs, self.shape, self.fields, self.depth, node, self.parts, self.label)

    def with_routes(self, inputs: tuple[Input, ...], label: Label | None) -> "Value":
        """The same value, of which more is known or less."""
        return Value(inputs, self.shape, self.fields, self.depth, self.node, (), label)


@lru_cache(maxsize=1 << 14)
def shape_of(name: str, *parts: int) -> int:
    text = f"{name}{parts}".encode(errors="surrogatepass")
    return int.from_bytes(blake2b(text, digest_size=8).digest()) & _LARGEST_DIGEST


def constant(name: str) -> Value:
    return Value((), shape_of(name))


# A row number, a pivot's label: something that no column decides.
NOTHING = constant("nothing")
EACH_ROW = Input(*ROW_KEY)
# The sense of a list whose rows are left out, however that is written.
LEFT_OUT = shape_of("left out")

_SEPARATORS = frozenset(
    shape_of(f"literal {text}") for text in ("", " ", "-", "_", "|", "||", ",", ", ", ":", "/", "~")
)
# fmt: off
_COMBINING = frozenset((
    "add", "and", "case", "coalesce", "concat", "concatws", "div", "dpipe", "greatest", "if", "least", "mul",
    "nullif", "or", "order", "sub",
))
# fmt: on


def merge(inputs: Sequence[Input]) -> tuple[Input, ...]:
    """Routes that differ only in their logic and sieves become one, so that diamonds do not multiply them."""
    if len(inputs) < 2:
        return tuple(inputs)
    merged: dict[object, Input] = {}
    for route in inputs:
        key = route.node, route.column, route.transform, route.field, route.into, route.groupings, route.branches
        known = merged.setdefault(key, route)
        if known is not route and known != route:
            sieves = known.sieves and tuple([each for each in known.sieves if each in route.sieves])
            is_cut = known.is_cut_to_day and route.is_cut_to_day
            merged[key] = replace(route, logic=known.logic | route.logic, sieves=sieves, is_cut_to_day=is_cut)
    return tuple(merged.values())


def operate(name: str, arguments: Sequence[tuple[Value, Transform]]) -> Value:
    """One operation, with what it does to each argument. The caller adds the fields of any that it carries."""
    shape, steps = _steps_of(name, *[(value.shape, not value.inputs) for value, _ in arguments])
    inputs = [
        Input(
            route.node,
            route.column,
            route.transform if route.transform > transform else transform,
            route.field,
            route.into if transform <= _CARRIED else (),
            route.groupings,
            route.logic | step if route.logic else step,
            route.branches,
            route.sieves,
            route.is_cut_to_day,
        )
        for (value, transform), step in zip(arguments, steps, strict=True)
        for route in value.inputs
    ]
    return Value(merge(inputs), shape)


@lru_cache(maxsize=1 << 12)
def _steps_of(name: str, *arguments: tuple[int, bool]) -> tuple[int, list[frozenset[int]]]:
    """Given each argument's shape and whether it is a constant: the operation's shape, and what each one enters."""
    shape = step = shape_of(name, *[own for own, _ in arguments])
    fixed = [own for own, is_constant in arguments if is_constant and own not in _SEPARATORS]
    # It only puts its arguments together, so that one more does nothing new to the others.
    is_combining = name.startswith(" ") or name.partition(" ")[0] in _COMBINING
    # Each condition of a CASE has a step of its own.
    shared = [-shape_of(name, other) for other in fixed] if is_combining and not name.startswith(("case", "if")) else []
    steps = []
    for place, (_, is_constant) in enumerate(arguments):
        step = (step + _ARGUMENT_STEP) & _LARGEST_DIGEST
        treatment = () if is_constant else shared if is_combining else (-shape_of(name, place, *fixed),)
        steps.append(frozenset((step, *treatment)))
    return shape, steps


def treated(value: Value, name: str, others: Iterable[Value] = ()) -> Value:
    """With a step that counts as something done to the value, in which the constants among the others count too."""
    step = frozenset((-shape_of(name, *[other.shape for other in others if not other.inputs]),))
    return value.with_inputs(tuple([replace(route, logic=route.logic | step) for route in value.inputs]))


def compute(name: str, arguments: Iterable[Value], transform: Transform = Transform.COMPUTED) -> Value:
    return operate(name, [(value, transform) for value in arguments])


def of_columns(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    return tuple([route for route in inputs if route.column != ROWS and route.node[0] != MARKER])


def markers_of(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    return tuple([route for route in inputs if route.node[0] == MARKER])


def raised(inputs: Iterable[Input], transform: Transform) -> list[Input]:
    """The same routes with at least this transform, and no more logic."""
    if transform <= _CARRIED:
        return [route if route.transform >= transform else replace(route, transform=transform) for route in inputs]
    return [
        route
        if route.transform >= transform and not route.into
        else replace(route, transform=max(route.transform, transform), into=())
        for route in inputs
    ]


def pack(*values: Value, transform: Transform = Transform.PACKED) -> Value:
    """All that the values hold, in no known arrangement."""
    inputs = merge([route for value in values for route in raised(value.inputs, transform)])
    node = next((value.node for value in values if value.node is not None), None)
    return Value(inputs, min((value.shape for value in values), default=0), node=node)


def untraced(values: Iterable[Value]) -> Value:
    return pack(*values, transform=Transform.UNTRACED)


def grouping_of(values: Iterable[Value]) -> Grouping:
    routes = [route for value in values for route in value.inputs if route.node[0] != MARKER or is_row_key(route)]
    return tuple(sorted({ColumnRef(route.node, route.column) for route in routes}))


def is_row_key(route: Input) -> bool:
    """`row_number() % 10` is none."""
    return route.node == MARKER and route.transform not in COMPUTING and not route.groupings


def grouped(value: Value, grouping: Grouping) -> Value:
    """The value of a count, a sum or the like over groups made from these columns."""
    inputs = [
        route
        if grouping in route.groupings or len(route.groupings) >= _MOST_GROUPINGS
        else replace(route, groupings=(*route.groupings, grouping))
        for route in value.inputs
    ]
    return value.with_inputs(merge(inputs))


def ungrouped(value: Value) -> Value:
    return value.with_inputs(merge([replace(route, groupings=()) for route in value.inputs]))
