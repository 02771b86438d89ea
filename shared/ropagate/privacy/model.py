"""Where personal data is in one build. An `Analysis` holds no secret: it is what gets archived, served and shown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, NamedTuple, TypeVar

from ropagate.artifacts.model import NodeKind
from ropagate.lineage.model import BlindSpot, FieldPath, Protection
from ropagate.privacy.flow import FORM_RANK as FORM_RANK
from ropagate.privacy.flow import Flow as Flow
from ropagate.privacy.flow import Form as Form
from ropagate.privacy.flow import Origin as Origin
from ropagate.privacy.flow import from_origins, samples, shared
from ropagate.privacy.handles.model import Handle
from ropagate.privacy.policy.model import Obligations, Policy

_Logic = TypeVar("_Logic")


class Storage(StrEnum):
    """How a relation keeps its rows, least lasting first."""

    # A view, or an ephemeral model.
    NONE = "none"
    # Each run replaces them, so a person who is erased above goes from here too.
    REBUILT = "rebuilt"
    # They outlive a run: a snapshot, or an incremental model.
    KEPT = "kept"
    # They outlive a full refresh too.
    PERMANENT = "permanent"
    # They are written to a place outside the warehouse.
    EXPORTED = "exported"

    def is_wider_than(self, other: "Storage") -> bool:
        return _STORAGE_RANK[self] > _STORAGE_RANK[other]


_STORAGE_RANK = {storage: rank for rank, storage in enumerate(Storage)}
# A materialisation that is not known may keep its rows for ever.
_STORAGE_OF = {
    **dict.fromkeys(("view", "ephemeral", "semantic_view", "semantic_layer"), Storage.NONE),
    **dict.fromkeys(("", "table", "seed", "test", "materialized_view", "dynamic_table"), Storage.REBUILT),
    **dict.fromkeys(("incremental", "streaming_table"), Storage.KEPT),
    "external": Storage.EXPORTED,
}
KNOWN_MATERIALISATIONS = frozenset((*_STORAGE_OF, "snapshot"))
# The category of a person's key.
LINKED = "person_id"
# The clause of a condition that no SQL states: the rows are those of people who are in a table of special data.
MEMBERSHIP = "membership"


@dataclass(frozen=True, slots=True)
class Category:
    id: str
    # As it reads inside a sentence: "e-mail addresses", "health data".
    label: str
    identifier: bool = False
    article: Literal[9, 10] | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    """Something to mend that stops nothing. Codes are stable."""

    code: str
    message: str
    node: str = ""
    column: str = ""


@dataclass(frozen=True, slots=True)
class Annotation:
    """All that the YAML, the policy and the imports say about one column, one field, or a whole node."""

    node: str
    # Empty for the node as a whole. In the author's letter case, which need not be the warehouse's.
    column: str = ""
    field: FieldPath = ()
    categories: tuple[str, ...] = ()
    obligations: Obligations | None = None
    # The reason given in `gdpr_anonymised` or `gdpr_not_personal`. Either claim ends the flows here.
    anonymised: str | None = None
    # It was the second, which says that the trace is wrong.
    denies_trace: bool = False
    # `pii: false` and the like. It dismisses a suggestion, and ends no flow.
    not_personal: bool = False


class PersonKey(NamedTuple):
    """The key that a column is a copy or a hash of, or is put together from."""

    node: str
    column: str
    # What it is the key of, such as "customer" or "order".
    entity: str = ""
    # 0 for a person's own key, 1 for that of their order, 2 for that of a line of it.
    steps: int = 0
    is_hashed: bool = False
    # Whether its values are the key's own, as against hashed or joined with others.
    is_exact: bool = True


class Onward(NamedTuple):
    """Someone who gets a table's data through another dbt project."""

    project: str
    recipient: str
    outside: bool = False
    countries: tuple[str, ...] = ()
    # What clear values would arrive as.
    form: Form = Form.RAW
    categories: tuple[str, ...] = ()
    # A rule of that project which bars some data from this way.
    rule: str = ""


@dataclass(frozen=True, slots=True)
class ColumnFacts:
    name: str
    data_type: str = ""
    expression: str = ""
    flows: Sequence[Flow] = ()
    # An identifier, or a key that picks out one person's rows.
    finds_person: bool = False
    obligations: Obligations | None = None
    # As in Annotation.
    anonymised: str | None = None
    # The flows that the claim ends here.
    ended: tuple[Flow, ...] = ()
    not_personal: bool = False
    # Where a flow starts in an expression: a digest of that, however it is formatted.
    recipe: str = ""
    denies_trace: bool = False
    key: PersonKey | None = None
    # For a pseudonym: the column beside it that says whose it is.
    reidentified_by: str = ""
    # In another project's table: where its data was first marked, and what it was collected for.
    came_from: tuple[str, ...] = ()
    collected_for: tuple[str, ...] = ()
    # The tests of consent that all its personal values have passed, though not all rows. Each is an origin and a shape.
    consents: tuple[tuple[Origin, int], ...] = ()

    def __post_init__(self) -> None:
        if type(self.flows) is list:  # As it is read from storage.
            object.__setattr__(self, "flows", shared(self.flows))


# It starts the meaning of what decides beside a test of personal data.
INDIRECT = "by "
# In the meaning of a filter on a count, it stands before the least size that passes.
AT_LEAST = " at least "
# It starts the digest of what a list takes from an unmarked table.
BRANCH = "branch "
# Among the filters on a log of consent: that its people are left out, whether or not their consent is tested.
LISTED = "listed"


@dataclass(frozen=True, slots=True)
class RowCondition:
    """A condition on personal data in this model or its ephemeral parents."""

    origin: Origin
    clause: str
    logic: str
    is_incremental: bool = False
    # How many union branches and outer joins bring in rows that it does not apply to.
    bypasses: int = 0
    # Where it picks the rows of a list: each way in which being on that list decides about the table's rows.
    senses: tuple[int, ...] = ()
    # As `logic`, but the same for every spelling, and over the whole route from the origin.
    meaning: str = ""

    @property
    def category(self) -> str:
        return self.origin.category


class KeyMatch(NamedTuple):
    """An equation between two tables, by where its keys start. One of them holds the category, or is shaped by it."""

    category: str
    tables: str
    equation: str
    # The table meets itself on something other than a person's own key, so those tested are not those who come out.
    is_of_others: bool = False


class HeldOnTarget(NamedTuple):
    """What a table holds where certain things hold of the target and the environment."""

    holds: tuple[str, ...]
    # Each with its column in lower case.
    flows: tuple[tuple[str, Origin, Form], ...]
    # The origins that its own conditions test.
    tested: tuple[Origin, ...]


@dataclass(frozen=True, slots=True)
class Table:
    """A node that holds data. An ephemeral model is listed for the sake of paths, but its flows do not count."""

    unique_id: str
    name: str
    kind: NodeKind
    materialized: str = ""
    relation: str = ""
    file: str = ""
    description: str = ""
    columns: Mapping[str, ColumnFacts] = field(default_factory=dict)
    shaped_by: tuple[str, ...] = ()
    conditions: tuple[RowCondition, ...] = ()
    reads: tuple[str, ...] = ()
    # As in a condition, for each table in `reads` that has any.
    bypasses: tuple[tuple[str, int], ...] = ()
    row_count: int | None = None
    grantees: tuple[str, ...] = ()
    exposures: tuple[str, ...] = ()
    activities: tuple[str, ...] = ()
    # Only where a report or script asked for it: see `with_handles`.
    handle: Handle | None = None
    # The columns that hold a person's key, or the key of something that is a person's.
    linked: tuple[str, ...] = ()
    # The policy's rules whose selectors take it in.
    rules: tuple[str, ...] = ()
    # Set where the config says more than `materialized` does.
    stored_as: Storage | None = None
    # A digest of each condition of its own that drops rows, on personal data or not.
    filters: tuple[int, ...] = ()
    # Whether any other dbt project may read it.
    is_public: bool = False
    # Digests: of its written database, schema and alias; and of each setting whose effect is not known.
    place: str = ""
    settings: tuple[tuple[str, str], ...] = ()
    protections: tuple[Protection, ...] = ()
    # The project that builds it, and its unique id there. There are several where that is ambiguous.
    upstream: tuple[tuple[str, str], ...] = ()
    onward: tuple[Onward, ...] = ()
    # Only where that differs. This build's target comes first. The columns have the flows of all targets.
    on_targets: tuple[HeldOnTarget, ...] = ()
    # Another project's table that this one only reads: that project answers for what it holds.
    is_borrowed: bool = False
    # As in a condition, for each table in `reads` that is such a list.
    senses: tuple[tuple[str, int], ...] = ()
    # By sense and category, all that shortens its lists. A shorter list of refusers lets more people through.
    list_filters: tuple[tuple[int, str, str], ...] = ()
    # A digest of each condition that picks among records of consent by their order or version, with their origin.
    rankings: tuple[tuple[Origin, str], ...] = ()
    # Likewise for each filter on a log of consent, and on a list of codes that such or special data is matched with.
    unmarked_filters: tuple[tuple[Origin, str], ...] = ()
    # If Article 9 or 10 data shapes it: the meaning of each filter on a count.
    group_sizes: tuple[str, ...] = ()
    # As in a column, those that all rows have passed.
    consents: tuple[tuple[Origin, int], ...] = ()
    # Only for consent, and for Article 9 and 10 data.
    matches: tuple[KeyMatch, ...] = ()
    # As in a condition, for each of `group_sizes`, and of `unmarked_filters` that is on a log.
    filter_bypasses: tuple[tuple[str, int], ...] = ()

    def with_tested(self, renamed: Callable[[Origin], Origin]) -> "Table":
        """With another name for each origin that picks its rows."""

        def all_of(tests: tuple[tuple[Origin, _Logic], ...]) -> tuple[tuple[Origin, _Logic], ...]:
            return tuple((renamed(origin).folded, logic) for origin, logic in tests)

        masked = {name: replace(c, consents=all_of(c.consents)) for name, c in self.columns.items() if c.consents}
        return replace(
            self,
            columns={**self.columns, **masked},
            conditions=tuple(replace(each, origin=renamed(each.origin)) for each in self.conditions),
            rankings=all_of(self.rankings),
            unmarked_filters=all_of(self.unmarked_filters),
            consents=all_of(self.consents),
        )

    @property
    def storage(self) -> Storage:
        if self.stored_as or self.kind is NodeKind.SOURCE:
            return self.stored_as or Storage.KEPT
        return _STORAGE_OF.get(self.materialized, Storage.PERMANENT)

    @property
    def linked_flow(self) -> Flow | None:
        """For a table that is personal data by its keys alone: a flow without a column, to be answered for."""
        if not self.linked or any(flow.form is not Form.AGGREGATED for flow in self.samples):
            return None
        return Flow(self.unique_id, "", Origin(self.unique_id, "", LINKED), Form.PSEUDONYMISED)

    @property
    def finds_person(self) -> bool:
        return any(column.finds_person for column in self.columns.values())

    @property
    def is_ephemeral(self) -> bool:
        return self.materialized == "ephemeral"

    @property
    def needs_obligations(self) -> bool:
        return not (self.is_ephemeral or self.is_borrowed)

    @property
    def is_external(self) -> bool:
        """A source, or another project's model: declaring it puts its data to no use."""
        return self.kind is NodeKind.SOURCE or (self.kind is NodeKind.MODEL and not self.file)

    @property
    def flows(self) -> list[Flow]:
        return [flow for column in self.columns.values() for flow in column.flows]

    @property
    def samples(self) -> list[Flow]:
        """Enough of the flows to tell which categories it holds, in which forms and columns."""
        return [flow for column in self.columns.values() if column.flows for flow in samples(column.flows)]

    @property
    def implied(self) -> list[Flow]:
        """For each category that shapes the rows and is in no column: a flow without a column, to be answered for."""
        names = [name for name in sorted(self.shaped_by) if not self._holds(name)]
        return [Flow(self.unique_id, "", Origin(self.unique_id, "", name), Form.DERIVED) for name in names]

    def _holds(self, category: str) -> bool:
        return any(flow.category == category for flow in self.samples)


@dataclass(frozen=True, slots=True)
class ExposureFacts:
    unique_id: str
    name: str
    type: str = ""
    owner: str = ""
    description: str = ""
    file: str = ""
    tables: tuple[str, ...] = ()
    activities: tuple[str, ...] = ()
    # The name that people know it by, if it has another.
    label: str = ""
    host: str | None = None


@dataclass(frozen=True, slots=True)
class Hop:
    node: str
    table: str
    column: str
    form: Form
    expression: str = ""


@dataclass(frozen=True, slots=True)
class Analysis:
    project: str
    # Each after the tables that it reads.
    tables: Mapping[str, Table]
    exposures: Mapping[str, ExposureFacts] = field(default_factory=dict)
    categories: Mapping[str, Category] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    blind_spots: tuple[BlindSpot, ...] = ()
    findings: tuple[Finding, ...] = ()

    def over(self, base: "Analysis") -> "Analysis":
        """With the base's tables and their blind spots where it has none of its own, though no longer in order."""
        others = {uid: table for uid, table in base.tables.items() if uid not in self.tables}
        spots = (spot for spot in base.blind_spots if spot.node in others)
        return replace(self, tables={**others, **self.tables}, blind_spots=(*self.blind_spots, *spots))

    def flows(self) -> Iterator[Flow]:
        """Every flow, with each origin as a flow into itself."""
        for table in self.tables.values():
            if not table.is_ephemeral:
                yield from table.flows

    def uses(self) -> Iterator[Flow]:
        """All that needs obligations: the flows, and the implied ones."""
        yield from self.flows()
        for table in self.tables.values():
            if not table.is_ephemeral:
                yield from table.implied

    def path(self, flow: Flow) -> list[Hop]:
        """The kept path, from the origin to the flow's column."""
        return [self.hop(step) for step in self.steps(flow)]

    def steps(self, flow: Flow) -> list[Flow]:
        """The flows along that path."""
        steps = {(flow.node, flow.column): flow}
        while (via := flow.via) and via not in steps:
            if not (earlier := from_origins(self.tables[via.node].columns[via.column].flows, (flow.origin,))):
                break
            flow = steps[via] = earlier[0]
        return list(reversed(steps.values()))

    def hop(self, step: Flow) -> Hop:
        table = self.tables[step.node]
        return Hop(step.node, table.name, step.column, step.form, table.columns[step.column].expression)
