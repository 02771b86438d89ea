"""What a dbt project tells the others. It holds names, and no SQL."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ropagate.privacy.handles.model import Pointer
from ropagate.privacy.model import Category, Form, Onward, PersonKey
from ropagate.privacy.policy.parties import Controller
from ropagate.privacy.policy.rule import Rule

# A project's name, and the unique id of one of its tables.
TableId = tuple[str, str]


class Offered(NamedTuple):
    """One origin's data in a column."""

    category: str
    form: Form
    # Such as "pharmacy: raw.patients.email".
    origin: str
    purposes: tuple[str, ...] = ()
    # The published tables that it came through. What comes back to one of them is not passed on again.
    route: tuple[TableId, ...] = ()


@dataclass(frozen=True, slots=True)
class OfferedColumn:
    name: str
    data_type: str = ""
    flows: tuple[Offered, ...] = ()
    key: PersonKey | None = None


@dataclass(frozen=True, slots=True)
class OfferedTable:
    unique_id: str
    # Its relation, and for a model the unique id too: what another project may know it by.
    names: tuple[str, ...]
    columns: tuple[OfferedColumn, ...] = ()
    shaped_by: tuple[str, ...] = ()
    # Those that go with its data, each under its project's name and its own.
    rules: Mapping[str, Rule] = field(default_factory=dict)
    # For a person's scripts, with how many projects' edges lie above the table. Only the service fills them in.
    pointers: tuple[Pointer, ...] = ()
    crossings: int = 0


@dataclass(frozen=True, slots=True)
class Taken:
    """Where the columns of one source, or of another project's model, go in the project that reads it."""

    name: str
    # By lower-case name.
    columns: Mapping[str, tuple[Onward, ...]]
    # Where a column that is added later would go.
    others: tuple[Onward, ...] = ()
    # Those that these ways name.
    rules: Mapping[str, Rule] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Outline:
    """Enough of a summary to tell who needs it."""

    project: str
    offers: frozenset[str] = frozenset()
    wants: frozenset[str] = frozenset()
    policy_from: str | None = None

    def touches(self, other: "Outline") -> bool:
        pairs = ((self, other), (other, self))
        return any(one.policy_from == two.project or not one.wants.isdisjoint(two.offers) for one, two in pairs)


@dataclass(frozen=True, slots=True)
class Published:
    project: str
    tables: tuple[OfferedTable, ...] = ()
    taken: tuple[Taken, ...] = ()
    categories: Mapping[str, Category] = field(default_factory=dict)
    # For a project that takes its policy from this one.
    controller: Controller | None = None
    rules: Mapping[str, Rule] = field(default_factory=dict)
    policy_from: str | None = None

    @property
    def outline(self) -> Outline:
        offers = frozenset(name for table in self.tables for name in table.names)
        return Outline(self.project, offers, frozenset(each.name for each in self.taken), self.policy_from)
