"""A table as a script sees it. A handle is complete in itself, so it still serves once its model is gone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

# These belong to one person, so a row that has one is about somebody.
PERSONAL = ("email", "national_id", "phone")
# A column's meta that settles whether its row is that person's.
ROW_SUBJECT = "row_subject"
# In a key's scope: the column that says which branch of a union a row is from.
LABEL = "the label of its union"
# Among the keys that a union holds: those of a table that dbt does not describe.
UNSEEN = "?"


class KeyKind(StrEnum):
    PERSON = "person"
    # An e-mail address or the like, which means the same in every system.
    IDENTIFIER = "identifier"
    # The key of something that is one person's, such as an order.
    THING = "thing"
    HASH = "hash"


class Role(StrEnum):
    """What a column says about its row."""

    # It is the row's own key.
    KEY = "key"
    # The row goes on describing that person, as in `user_emails`.
    EXTENDS = "extends"
    OWNER = "owner"
    # A manager or a referrer: the row is somebody else's, or nobody can tell whose.
    MENTION = "mention"


@dataclass(frozen=True, slots=True)
class Pointer:
    """A column whose values lead to a person."""

    column: str
    kind: KeyKind
    # Equal values in columns of one domain mean the same: a category's id, or `TABLE.COLUMN` of the key.
    domain: str
    role: Role
    # The table in which the values first appear. Pointers that share one come from one row of it. Empty if unsure.
    first_in: str = ""
    # For a hash, the domain of what was hashed.
    hash_of: str = ""
    # How many columns share the claim on the row, as a message's sender and recipient do.
    claimants: int = 1
    # The columns within which the key is unique, as its own table names them. Then this table's, if it has them all.
    scope: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    # If not, only a join or a name suggests it.
    is_scope_declared: bool = False
    # The domains whose keys a union has put in this column.
    unites: tuple[str, ...] = ()
    # Its type has decimals, so that the key 7 reads "7.0" as text.
    is_fractional: bool = False

    @property
    def is_whole(self) -> bool:
        return len(self.within) == len(self.scope)

    @property
    def is_own(self) -> bool:
        return self.role is not Role.MENTION


class Access(StrEnum):
    """What a `delete` can do to a relation."""

    WRITABLE = "writable"
    VIEW = "view"
    # The warehouse fills it from a query: a materialised view, a dynamic or streaming table.
    REFRESHED = "refreshed"
    FILE = "file"
    OTHER_PROJECT = "other_project"


@dataclass(frozen=True, slots=True)
class DroppedColumn:
    """The model no longer writes these categories to it, and old rows keep them. They may be unknown."""

    name: str
    data_type: str = ""
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RetentionRun:
    """The project's retention test of a table, and its newest result."""

    # Of the test's code, which tells whether it tests the periods that are in force.
    digest: str
    # Empty unless it ran to its end against real rows.
    ran_at: str = ""
    overdue_rows: int = 0


@dataclass(frozen=True, slots=True)
class Handle:
    adapter: str
    # Database, schema and name, spelled as the warehouse stores them, like every column here.
    name: tuple[str, str, str]
    access: Access = Access.WRITABLE
    # The database and schema that the model's own config asks for. A change here is a move, not another target.
    placed_in: str = ""
    # Whether the catalog lists it. None if there is no catalog to tell.
    is_catalogued: bool | None = None
    is_left_behind: bool = False
    # The columns that the analysis spells otherwise. One that the warehouse lacks has an empty name.
    spellings: Mapping[str, str] = field(default_factory=dict)
    pointers: tuple[Pointer, ...] = ()
    # The same, starting from what other projects say of their tables. None where that makes no difference.
    crossed_pointers: tuple[Pointer, ...] | None = None
    # Columns that are named like a person's key, with nothing to show whose.
    loose_keys: tuple[str, ...] = ()
    # The parents whose namesakes in other schemas it reads too.
    read_elsewhere: tuple[str, ...] = ()
    dropped: tuple[DroppedColumn, ...] = ()
    # The column that retention runs from, and whether the table has it.
    retention_from: str = ""
    lacks_retention_column: bool = False
    retention_run: RetentionRun | None = None

    def stored_name(self, column: str) -> str:
        return self.spellings.get(column, column)
