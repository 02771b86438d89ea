"""The result of tracing. It holds no SQL literal, so it can be cached and shown."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol

from msgspec import Struct

from ropagate.lineage.cache.keys import key_of

# The name of the one column that stands for all those that cannot be listed.
UNLISTED = "*"

# A way into a struct, in lower case. Arrays add no step.
FieldPath = tuple[str, ...]


class Transform(IntEnum):
    """What a route does to a value. Along one route the greatest holds."""

    COPIED = 0  # renamed or cast, from one input
    CARRIED = 1  # picked, collected, nested, unnested or united; struct fields keep their names
    PACKED = 2  # still whole, but fields can no longer be told apart: listagg, a struct cast to text
    COMPUTED = 3
    DECRYPTED = 4  # computed, and no longer a digest if it was one
    DIGESTED = 5
    UNTRACED = 6


COMPUTING = (Transform.COMPUTED, Transform.DECRYPTED)


class ColumnRef(NamedTuple):
    node: str
    column: str


class Branches(NamedTuple):
    """Which branches of one labelled union the rows on a route can be from."""

    union: str
    # One bit for each branch.
    mask: int = -1
    # Whether the value still stands in its own row, beside its label. After `lag`, it does not.
    is_in_place: bool = True


class Constant(NamedTuple):
    """Digests of a literal: as it is written, and as the loosest collation compares it."""

    exact: int
    loose: int
    # Literals of two kinds may be equal once the warehouse has converted one.
    kind: str
    length: int = 0


# All the values that something can have, but for the null of an outer join. None if they are not known.
Constants = frozenset[Constant] | None


class Label(NamedTuple):
    """What is known of the constants in a column."""

    constants: Constants = None
    # For each union that it labels, its constants in each branch.
    unions: tuple[tuple[str, tuple[Constants, ...]], ...] = ()


class Input(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One route from a column of another node, or of this one in an incremental model.

    `column` is spelled as that node's `Relation` spells it. A name that it does not list is one of its unlisted
    columns. In the `UNLISTED` column, a copied or carried input from `UNLISTED` maps each name to the same name.
    """

    node: str
    column: str
    transform: Transform = Transform.COPIED
    # The field that is read, and the field of the output in which it lands.
    field: FieldPath = ()
    into: FieldPath = ()
    # For each count, sum or the like on the route: the columns that its groups or partitions are made from.
    groupings: tuple[tuple[ColumnRef, ...], ...] = ()
    # One digest for each operation on the route: its `shape`, and which argument the value enters. Being a set, it
    # is the same however the route is cut into CTEs and ephemeral models. Beside it, and negative, stands a digest of
    # what the operation does to this value, whatever other columns it takes.
    logic: frozenset[int] = frozenset()
    branches: tuple[Branches, ...] = ()
    # By their places among the relation's, the sieves that every value on this route has passed.
    sieves: tuple[int, ...] = ()
    # A cast has dropped the time of day. It is the same value for all else, but no longer says what came last.
    is_cut_to_day: bool = False

    @property
    def start(self) -> tuple[str, str]:
        """Equal to its `ColumnRef`, and quicker to make."""
        return self.node, self.column

    @property
    def meaning(self) -> object:
        """All but which rows take it."""
        return self.node, self.column, self.transform, self.field, self.into, self.groupings, self.logic


class Sieve(NamedTuple):
    """The filters of one side of an outer join, or of one branch of a union. Other rows go around them."""

    # The nodes whose own filters hold too.
    reads: tuple[str, ...] = ()
    # Each column that is tested, with the shape of the test.
    tests: tuple[tuple[ColumnRef, int], ...] = ()


# While a query is evaluated, an input whose node starts with this is a *marker*, and names no table. `#3` says that
# the value came through the relation's part number 3, as the marker's column.
MARKER = "#"
# The marker of a value that is another in each row, such as a row number.
ROW_KEY = ColumnRef(MARKER, "row")
# The marker of a count of rows, which no column decides.
COUNT = ColumnRef(MARKER, "count")
# The `field` of a marker whose value only says whether the part had a row.
PRESENCE = ("#presence",)


class Part(Struct, frozen=True, array_like=True):
    """A table in a join, or the branches of a union. Which of its rows turn up can say more than their values do."""

    reads: tuple[str, ...] = ()
    # The columns that it shows, which tell whether it is about people.
    shows: tuple[ColumnRef, ...] = ()
    # What it is matched on; and for those of its columns that a join sets equal to something, to what.
    keys: tuple[Input, ...] = ()
    equals: tuple[tuple[str, tuple[Input, ...]], ...] = ()
    # Whether a row can lack it, and what decides that. A hint, such as a test for null, says little.
    is_optional: bool = False
    tests: tuple[Input, ...] = ()
    hints: tuple[Input, ...] = ()


class Field(NamedTuple):
    """A field named `UNLISTED` says that there may be more. A map's are `#key` and `#value`, a tuple's `#1`, `#2`..."""

    name: str
    fields: tuple["Field", ...] = ()
    # How many arrays are known to be wrapped around it.
    depth: int = 0


class Column(Struct, frozen=True, array_like=True):
    name: str
    inputs: tuple[Input, ...] = ()
    fields: tuple[Field, ...] = ()
    # For people, with strings redacted. Empty for a plain copy.
    expression: str = ""
    # A digest of the expression with CTEs and ephemeral models inlined, in which every column of a table looks the
    # same. Numbers count, and so do strings that stand in the raw code of the model or its macros.
    shape: int = 0
    # How many arrays are known to be wrapped around its values.
    depth: int = 0
    # Its place among the table's columns is not known.
    is_loose: bool = False
    # The nodes that a subquery in it looks into. Which rows they have decides its value: `id in (select id from x)`.
    looks_into: tuple[str, ...] = ()
    markers: tuple[Input, ...] = ()
    label: Label | None = None
    # No column decides its value: a literal, or `count(*)`.
    is_constant: bool = False


class Condition(Struct, frozen=True, array_like=True):
    """One term of a clause that picks, groups or orders rows. Terms joined by AND are separate conditions."""

    clause: str
    inputs: tuple[Input, ...]
    shape: int = 0
    # It reads the model's own table, so it is only compiled once that table exists.
    is_incremental: bool = False
    # How many union branches and outer joins bring in rows that it does not apply to.
    bypasses: int = 0
    markers: tuple[Input, ...] = ()
    # Where the rows that it picks are only a list that others are looked up in: a digest of each way in which that
    # decides about the others. `not in`, `not exists`, EXCEPT and an anti join are one and the same way.
    senses: tuple[int, ...] = ()
    # Its shape and inputs in the one spelling that all its spellings have, if that is another.
    plainly: tuple[int, tuple[Input, ...]] | None = None
    # Set if it picks among rows by their order or version, as for each person's latest: what was tested before that.
    ranks_after: tuple[Input, ...] | None = None
    # If it only looks a key up in a plain list, with `in` or `exists`: the conditions of that list and of the match.
    within: tuple["Condition", ...] = ()
    # If it asks that something be at least a small whole number: the shape of that, and the number.
    least: tuple[int, int] | None = None

    @property
    def plain_shape(self) -> int:
        return self.plainly[0] if self.plainly else self.shape


class Side(NamedTuple):
    """One side of a comparison between tables: what it is made from, and what the filters on its rows test."""

    columns: tuple[ColumnRef, ...]
    tested: tuple[ColumnRef, ...] = ()
    is_list: bool = False
    # The negative steps of its routes' logic, where it is computed.
    treatment: tuple[int, ...] = ()
    # A digest, unless it is an equation. The greater side comes first, and what has no sides stands whole on both.
    comparison: int = 0
    # The other side's rows need not be in it: it is outer-joined, or a list such as that of `not in`.
    is_optional: bool = False
    # The columns that come out of the query through this side.
    shows: tuple[ColumnRef, ...] = ()
    # Those by which the rest of the query picks its rows: the keys and tests of the further tables that it meets.
    picked_by: tuple[ColumnRef, ...] = ()
    # The markers of the joined tables that it is from.
    parts: tuple[str, ...] = ()


Match = tuple[Side, Side]


class BlindSpotKind(StrEnum):
    UNPARSABLE = "unparsable_sql"
    TOO_LARGE = "too_large"
    UNSUPPORTED = "unsupported_sql"
    PYTHON = "python_model"
    UNKNOWN_TABLE = "unknown_table"
    UNCOMPILED = "uncompiled"
    HOOK = "hook"
    UNSEEN_CODE = "unseen_code"
    OTHER_PROJECT = "other_project"


@dataclass(frozen=True, slots=True)
class BlindSpot:
    node: str
    kind: BlindSpotKind
    reason: str
    # The nodes whose data it may read.
    reads: tuple[str, ...] = ()
    # A digest of the raw code that cannot be seen into, without comments and layout. The same on every target.
    code: str = ""
    # What is not seen is a parent's doing, so the node's own edits add nothing to it.
    is_in_parent: bool = False
    # For people, where the node is no table.
    name: str = ""
    # In lower case, the only columns that it can read. None if it may read any.
    columns: tuple[str, ...] | None = None
    # It names no table to read, and so may read any, as a procedure or an export of the database does.
    is_open: bool = False
    # A variable keeps it from running. Once it does run, the compiled SQL shows it.
    is_switched_off: bool = False


class Protection(NamedTuple):
    """Something that masks, scrubs or restricts a table, or one of its columns."""

    what: str
    code: str
    column: str = ""


class Layout(NamedTuple):
    """What the readers of a relation can depend on."""

    # Digests: of its columns' names, order and fields; and of their shapes, which only an ephemeral model hands on.
    columns: str
    shapes: str
    # Nothing is known to flow into its unlisted columns.
    is_blank: bool


class OnTarget(NamedTuple):
    """A model as it is compiled where certain things hold of the target and the environment."""

    holds: tuple[str, ...]
    columns: tuple[Column, ...]
    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class Relation:
    columns: tuple[Column, ...]
    conditions: tuple[Condition, ...] = ()
    # The nodes whose rows it reads. An ephemeral model is a node like any other, here and in inputs.
    reads: tuple[str, ...] = ()
    # Those of them that are named in the SQL without `ref` or `source`.
    undeclared: tuple[str, ...] = ()
    blind_spots: tuple[BlindSpot, ...] = ()
    # As in a condition, for each node in `reads` that has any.
    bypasses: tuple[tuple[str, int], ...] = ()
    parts: tuple[Part, ...] = ()
    # The columns that a filter fixes to a few values. A sum over it is a sum for each of those.
    pinned: tuple[ColumnRef, ...] = ()
    # Where it differs by target. This build's comes first.
    on_targets: tuple[OnTarget, ...] = ()
    # As in a condition, for each node in `reads` that is such a list.
    senses: tuple[tuple[str, int], ...] = ()
    # In its joins, in `x in (select y ...)` and in subqueries that look outwards.
    matches: tuple[Match, ...] = ()
    sieves: tuple[Sieve, ...] = ()
    # The nodes of whose rows a limit, a sample or the like keeps only some, each with a digest of that.
    cuts: tuple[tuple[str, int], ...] = ()

    @cached_property
    def layout(self) -> Layout:
        columns = [
            (c.name, c.fields, c.depth, c.is_loose, c.is_constant, c.label and _sorted(c.label)) for c in self.columns
        ]
        return Layout(
            key_of([columns, self.pinned]),
            key_of([column.shape for column in self.columns]),
            not any(column.inputs for column in self.columns if column.name == UNLISTED),
        )


def _sorted(label: Label) -> object:
    branches = [(union, [None if each is None else sorted(each) for each in sets]) for union, sets in label.unions]
    return None if label.constants is None else sorted(label.constants), branches


@dataclass(frozen=True)
class Lineage:
    # Every node that holds data, each after the nodes that it reads.
    relations: Mapping[str, Relation]
    # Groups of nodes that are one table in the warehouse.
    twins: tuple[tuple[str, ...], ...] = ()
    # Blind spots outside any relation: the project's own start and end hooks.
    blind_spots: tuple[BlindSpot, ...] = ()
    warnings: tuple[str, ...] = ()
    # By node: whom hooks grant access to it, and how they protect it.
    grantees: Mapping[str, Collection[str]] = field(default_factory=dict)
    protections: Mapping[str, Collection[Protection]] = field(default_factory=dict)

    @cached_property
    def reads(self) -> Mapping[str, tuple[str, ...]]:
        return {node: relation.reads for node, relation in self.relations.items()}


@dataclass(frozen=True, slots=True)
class Search:
    """Where to look for code that the compilation left out."""

    # The nodes that may read personal data. None for all.
    watched: Collection[str] | None = None
    # Those whose latent branches count too: the ones that a variable, or what the warehouse holds, decides.
    latent: Collection[str] = frozenset()
    # Those whose SQL an earlier build compiled.
    stale: Collection[str] = frozenset()
    # SQL that an earlier build compiled with the `is_incremental()` branch.
    incremental_code: Mapping[str, str] = field(default_factory=dict)


class Cache(Protocol):
    """Blobs that can be lost or damaged at any time."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...
