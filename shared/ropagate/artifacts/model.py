"""A dbt project as every manifest version describes it.

A `Project` holds SQL, and so salts and tokens. It never goes into a report, a message or a log.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class NodeKind(StrEnum):
    SOURCE = "source"
    SEED = "seed"
    SNAPSHOT = "snapshot"
    MODEL = "model"
    TEST = "test"
    UNIT_TEST = "unit_test"
    OPERATION = "operation"
    FUNCTION = "function"


_WITH_QUERY = frozenset((NodeKind.MODEL, NodeKind.SNAPSHOT))
_WITH_DATA = _WITH_QUERY | {NodeKind.SOURCE, NodeKind.SEED}


@dataclass(frozen=True, slots=True)
class RelationName:
    database: str
    schema: str
    identifier: str

    def __str__(self) -> str:
        return ".".join(part for part in (self.database, self.schema, self.identifier) if part)


@dataclass(frozen=True, slots=True)
class DocumentedColumn:
    """A column as the YAML has it, true or not. A nested field has a dotted name."""

    name: str
    meta: Mapping[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    policy_tags: tuple[str, ...] = ()
    classifiers: tuple[str, ...] = ()
    data_type: str = ""
    description: str = ""
    # The SQL of its custom constraints, which can generate or mask it.
    constraints: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Reference:
    """A foreign key of several columns."""

    columns: tuple[str, ...]
    node: str
    referred: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Node:
    unique_id: str
    kind: NodeKind
    name: str
    package: str = ""
    fqn: tuple[str, ...] = ()
    file: str = ""
    yaml_file: str = ""
    description: str = ""
    relation: RelationName | None = None
    # What other targets called this node. Slim CI's SQL names deferred parents by their production relation.
    other_relations: tuple[RelationName, ...] = ()
    materialized: str = ""
    language: str = "sql"
    raw_code: str = field(default="", repr=False)
    compiled_code: str | None = field(default=None, repr=False)
    parents: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()
    columns: tuple[DocumentedColumn, ...] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    config: Mapping[str, Any] = field(default_factory=dict, repr=False)
    unrendered_config: Mapping[str, Any] = field(default_factory=dict, repr=False)
    hooks: tuple[str, ...] = field(default=(), repr=False)
    grantees: tuple[str, ...] = ()
    stores_failures: bool = False
    # From unique tests, constraints and `unique_key`: single columns that pick one row.
    keys: tuple[str, ...] = ()
    # From relationships tests: a column, and the node whose key it holds.
    foreign_keys: Mapping[str, str] = field(default_factory=dict)
    # For each of those columns, that node's column, where the declaration names it.
    referred_columns: Mapping[str, str] = field(default_factory=dict)
    # Columns that pick one row only together.
    composite_keys: tuple[tuple[str, ...], ...] = ()
    composite_references: tuple[Reference, ...] = ()
    # For a seed, dbt's digest of its file.
    checksum: str = ""

    @property
    def is_ephemeral(self) -> bool:
        return self.materialized == "ephemeral"

    @property
    def is_stub(self) -> bool:
        """A model of another project, which has a relation here but no code."""
        return not self.file and self.kind is NodeKind.MODEL and not self.raw_code and not self.compiled_code

    @property
    def has_query(self) -> bool:
        """Whether dbt fills this node's relation from code in this project."""
        return (self.kind in _WITH_QUERY and not self.is_stub) or self.stores_failures

    @property
    def holds_data(self) -> bool:
        return self.kind in _WITH_DATA or self.stores_failures

    @property
    def label(self) -> str:
        """The name that people know: `crm.contacts` for a source, `customers.v2` for a version."""
        if self.kind is NodeKind.TEST:
            return self.name
        return self.unique_id.split(".", 2)[-1]


@dataclass(frozen=True, slots=True)
class Exposure:
    unique_id: str
    name: str
    type: str = ""
    owner: str = ""
    description: str = ""
    package: str = ""
    fqn: tuple[str, ...] = ()
    file: str = ""
    parents: tuple[str, ...] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    label: str = ""
    # That of its URL. None in what format 1 stored.
    host: str | None = None


@dataclass(frozen=True, slots=True)
class Macro:
    code: str = field(repr=False)
    macros: tuple[str, ...] = ()
    file: str = ""


@dataclass(frozen=True, slots=True)
class CatalogEntry:
    relation: RelationName
    # Name and type, in the table's order.
    columns: Mapping[str, str]
    row_count: int | None = None
    # It is from an earlier build, so dbt did not see these columns when it compiled this one.
    is_inherited: bool = False
    # In the warehouse's words: BASE TABLE, VIEW, EXTERNAL TABLE.
    kind: str = ""


@dataclass(frozen=True, slots=True)
class Offstage:
    """What a manifest describes besides the nodes that this target runs."""

    disabled: Mapping[str, Node] = field(default_factory=dict)
    disabled_exposures: Mapping[str, Exposure] = field(default_factory=dict)
    # Semantic models, saved queries and their exports, each as the model that it amounts to.
    semantic: Mapping[str, Node] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Written:
    """What the project's YAML says and dbt's artifacts leave out. It holds digests, and no values."""

    # By name, all but numbers and dates. With whether the value depends on the target or the environment.
    variables: Mapping[str, tuple[str, bool]] = field(default_factory=dict)
    # The settings that depend on those. By entry, such as `models/customers`, and by keys, such as `config/grants`.
    by_target: Mapping[str, Mapping[str, str]] | None = None


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    adapter: str
    nodes: Mapping[str, Node]
    exposures: Mapping[str, Exposure] = field(default_factory=dict)
    macros: Mapping[str, Macro] = field(default_factory=dict)
    catalog: Mapping[str, CatalogEntry] = field(default_factory=dict)
    # None in what format 1 stored.
    offstage: Offstage | None = None
    # None where only dbt's artifacts were at hand.
    written: Written | None = None

    def macros_of(self, node: Node) -> set[str]:
        """The ids of every macro that the node calls, directly or not."""
        found: set[str] = set()
        pending = list(node.macros)
        while pending:
            macro_id = pending.pop()
            if macro_id not in found and macro_id in self.macros:
                found.add(macro_id)
                pending.extend(self.macros[macro_id].macros)
        return found
