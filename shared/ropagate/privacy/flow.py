"""A flow, and the many flows of a column below a hub, which are made only when they are looked at."""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import repeat
from operator import add, itemgetter
from typing import Any, NamedTuple, overload

from ropagate.lineage.model import ColumnRef


class Form(StrEnum):
    """How a category arrives, most exposed first."""

    ASSUMED = "assumed"
    RAW = "raw"
    DERIVED = "derived"
    PSEUDONYMISED = "pseudonymised"
    AGGREGATED = "aggregated"

    def is_wider_than(self, other: "Form") -> bool:
        return FORM_RANK[self] < FORM_RANK[other]


FORM_RANK = {form: rank for rank, form in enumerate(Form)}


class Origin(NamedTuple):
    """A marked column, followed back through plain copies. A field has a dotted name."""

    node: str
    column: str
    category: str

    @property
    def folded(self) -> "Origin":
        """The same on every target, whatever letter case its catalog uses."""
        return self if self.column.islower() else Origin(self.node, self.column.lower(), self.category)


class Flow(NamedTuple):
    node: str
    column: str
    origin: Origin
    form: Form
    # The previous column on the one path that is kept; None at the origin itself.
    via: ColumnRef | None = None
    # Digests of what is done to the value: in this model with its ephemeral parents, and since the origin.
    logic: str = ""
    whole_logic: str = ""
    # The columns of other tables through which the origin arrives.
    feeders: tuple[ColumnRef, ...] = ()
    # Like `whole_logic`, but blind to which other columns the operations take.
    treatment: str = ""
    # If only parts of the origin arrive, as the keys of a document do: a digest of each.
    parts: tuple[str, ...] = ()

    @property
    def category(self) -> str:
        return self.origin.category

    @property
    def key(self) -> str:
        """Names the flow across builds and targets."""
        return "|".join((self.node, self.column.lower(), self.origin.node, self.origin.column.lower(), self.category))


# A flow's fields from its form on. The origins of one column mostly arrive in the same way.
Way = tuple[Form, ColumnRef | None, str, str, tuple[ColumnRef, ...], str, tuple[str, ...]]
_FEW = 12


class ManyFlows(Sequence[Flow]):
    """150 sources in a hub that 1,500 models read are a million flows. They share their origins and their ways."""

    def __init__(self, place: ColumnRef, origins: tuple[Origin, ...], ways: tuple[Way, ...]) -> None:
        self.place, self.origins, self.ways = place, origins, ways

    def __len__(self) -> int:
        return len(self.origins)

    def __iter__(self) -> Iterator[Flow]:
        starts = zip(repeat(self.place.node), repeat(self.place.column), self.origins)
        return map(tuple.__new__, repeat(Flow), map(add, starts, self.ways))

    @overload
    def __getitem__(self, index: int) -> Flow: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Flow]: ...
    def __getitem__(self, index: int | slice) -> Flow | Sequence[Flow]:
        return (
            tuple(self)[index]
            if isinstance(index, slice)
            else Flow._make((*self.place, self.origins[index], *self.ways[index]))
        )

    def __eq__(self, other: object) -> bool:
        if isinstance(other, ManyFlows):
            return (self.place, self.origins, self.ways) == (other.place, other.origins, other.ways)
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    @cached_property
    def samples(self) -> tuple[Flow, ...]:
        return tuple(map(self.__getitem__, _firsts(self.origins, forms_of(self))))


@lru_cache(maxsize=256)
def _firsts(origins: tuple[Origin, ...], forms: tuple[Form, ...]) -> list[int]:
    kinds = [(origin.category, form) for origin, form in zip(origins, forms, strict=True)]
    return [kinds.index(kind) for kind in dict.fromkeys(kinds)]


def takes_more(earlier: Collection[str], later: Collection[str]) -> bool:
    """Of the parts of two flows."""
    return bool(earlier) and not (later and set(later) <= set(earlier))


def flows_of(place: ColumnRef, origins: tuple[Origin, ...], ways: tuple[Way, ...]) -> Sequence[Flow]:
    flows = ManyFlows(place, origins, ways)
    return flows if len(origins) > _FEW else tuple(flows)


def shared(flows: Sequence[Flow]) -> Sequence[Flow]:
    """One column's flows, which were made one by one."""
    if len(flows) <= _FEW:
        return tuple(flows)
    origins, ways = tuple(map(itemgetter(2), flows)), map(itemgetter(slice(3, None)), flows)
    return ManyFlows(ColumnRef(*flows[0][:2]), _first_equal(origins), tuple(map(_first_equal, ways)))


@lru_cache(maxsize=4096)
def _first_equal(value: tuple[Any, ...]) -> Any:
    return value


def samples(flows: Sequence[Flow]) -> Sequence[Flow]:
    """At least the first flow of each category and form."""
    return flows.samples if type(flows) is ManyFlows else flows


def origins_of(flows: Sequence[Flow]) -> Sequence[Origin]:
    return flows.origins if type(flows) is ManyFlows else [flow.origin for flow in flows]


def forms_of(flows: Sequence[Flow]) -> tuple[Form, ...]:
    return tuple(map(itemgetter(0), flows.ways) if type(flows) is ManyFlows else (flow.form for flow in flows))


def from_origins(flows: Sequence[Flow], wanted: Collection[Origin]) -> list[Flow]:
    return [flows[index] for index, origin in enumerate(origins_of(flows)) if origin in wanted]


def without(flows: Sequence[Flow], others: Sequence[Flow]) -> Sequence[Flow]:
    if not (type(flows) is ManyFlows and type(others) is ManyFlows and flows.place == others.place):
        known = set(others)
        return [flow for flow in flows if flow not in known]
    if flows == others:
        return ()
    own = set(zip(flows.origins, flows.ways, strict=True)).difference(zip(others.origins, others.ways, strict=True))
    return [Flow._make((*flows.place, origin, *way)) for origin, way in sorted(own, key=itemgetter(0))]
