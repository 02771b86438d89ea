"""What is known of one expression, and what operations do to it."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from hashlib import blake2b

from msgspec import Struct
from sqlglot import exp

from ropagate.lineage.model import ColumnRef, Field, Input, Transform

Grouping = tuple[ColumnRef, ...]

# While a query is evaluated, an input of this name stands for which rows its node has.
ROWS = "#rows"

_LARGEST_DIGEST = 2**63 - 1
_ARGUMENT_STEP = 0x1E3779B97F4A7C15
# Forgetting a grouping can only overstate a form, and without a bound the routes through diamonds multiply.
_MOST_GROUPINGS = 3

# Looking a member up in its enum is slow, and this one is asked for in every operation.
_CARRIED = Transform.CARRIED
# Input(...) without its handling of keywords, which takes longer than all the rest.
_input: Callable[[tuple[object, ...]], Input] = partial(tuple.__new__, Input)


class Value(Struct, eq=False):
    """Never changed once made. An input has an `into` only if the value has `fields`."""

    inputs: tuple[Input, ...] = ()
    shape: int = 0
    fields: tuple[Field, ...] = ()
    depth: int = 0
    # The last expression that did more than copy.
    node: exp.Expr | None = None
    # For a struct or an array just as the SQL spelled it out: its members with their exact names, or its elements.
    parts: Sequence[tuple[str, "Value"]] = ()

    def with_inputs(self, inputs: tuple[Input, ...]) -> "Value":
        return Value(inputs, self.shape, self.fields, self.depth, self.node)

    def with_shape(self, shape: int) -> "Value":
        return Value(self.inputs, shape, self.fields, self.depth, self.node)

    def with_depth(self, depth: int) -> "Value":
        return Value(self.inputs, self.shape, self.fields, max(depth, 0), self.node)

    def with_node(self, node: exp.Expr) -> "Value":
        return Value(self.inputs, self.shape, self.fields, self.depth, node, self.parts)


@lru_cache(maxsize=1 << 14)
def shape_of(name: str, *parts: int) -> int:
    text = f"{name}{parts}".encode(errors="surrogatepass")
    return int.from_bytes(blake2b(text, digest_size=8).digest()) & _LARGEST_DIGEST


def constant(name: str) -> Value:
    return Value((), shape_of(name))


# A row number, a pivot's label: something that no column decides.
NOTHING = constant("nothing")


def merge(inputs: Sequence[Input]) -> tuple[Input, ...]:
    """Routes that differ only in their logic become one, so that diamonds do not multiply them."""
    if len(inputs) < 2:
        return tuple(inputs)
    merged: dict[object, Input] = {}
    for route in inputs:
        key = route[:6]
        known = merged.setdefault(key, route)
        if known is not route and not route.logic <= known.logic:
            merged[key] = _input((*key, known.logic | route.logic))
    return tuple(merged.values())


def operate(name: str, arguments: Sequence[tuple[Value, Transform]]) -> Value:
    """One operation, with what it does to each argument. The caller adds the fields of any that it carries."""
    shape = shape_of(name, *[value.shape for value, _ in arguments])
    inputs = []
    step = shape
    for value, transform in arguments:
        step = (step + _ARGUMENT_STEP) & _LARGEST_DIGEST
        if value.inputs:
            keeps_fields, entered = transform <= _CARRIED, frozenset((step,))
            for node, column, before, field, into, groupings, logic in value.inputs:
                after = before if before > transform else transform
                landing = into if keeps_fields else ()
                inputs.append(_input((node, column, after, field, landing, groupings, logic | entered)))
    return Value(merge(inputs), shape)


def compute(name: str, arguments: Iterable[Value], transform: Transform = Transform.COMPUTED) -> Value:
    return operate(name, [(value, transform) for value in arguments])


def of_columns(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    return tuple([route for route in inputs if route.column != ROWS])


def raised(inputs: Iterable[Input], transform: Transform) -> list[Input]:
    """The same routes with at least this transform, and no more logic."""
    keeps_fields = transform <= Transform.CARRIED
    return [
        _input((node, column, max(before, transform), field, into if keeps_fields else (), groupings, logic))
        for node, column, before, field, into, groupings, logic in inputs
    ]


def pack(*values: Value, transform: Transform = Transform.PACKED) -> Value:
    """All that the values hold, in no known arrangement."""
    inputs = merge([route for value in values for route in raised(value.inputs, transform)])
    node = next((value.node for value in values if value.node is not None), None)
    return Value(inputs, min((value.shape for value in values), default=0), node=node)


def untraced(values: Iterable[Value]) -> Value:
    return pack(*values, transform=Transform.UNTRACED)


def grouping_of(values: Iterable[Value]) -> Grouping:
    return tuple(sorted({ColumnRef(route.node, route.column) for value in values for route in value.inputs}))


def grouped(value: Value, grouping: Grouping) -> Value:
    """The value of a count, a sum or the like over groups made from these columns."""
    inputs = [
        route
        if grouping in route.groupings or len(route.groupings) >= _MOST_GROUPINGS
        else route._replace(groupings=(*route.groupings, grouping))
        for route in value.inputs
    ]
    return value.with_inputs(merge(inputs))


def ungrouped(value: Value) -> Value:
    return value.with_inputs(merge([route._replace(groupings=()) for route in value.inputs]))
