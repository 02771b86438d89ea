"""What a query can see while it is evaluated, and what it leaves behind besides columns."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple, Protocol

from msgspec import Struct, field
from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import COMPUTING, MARKER, BlindSpotKind, ColumnRef, Input, Sieve
from ropagate.lineage.sql.parse.dialects import Grammar
from ropagate.lineage.sql.rows import FromItem, Rows, Slot
from ropagate.lineage.sql.values import Value, of_columns, pack, untraced

# The kind, the reason, and the nodes whose data is assumed to pass.
Doubt = tuple[BlindSpotKind, str, tuple[str, ...]]


class Tables(Protocol):
    """The project, as one model's SQL sees it."""

    def find(self, name: Sequence[str]) -> Sequence[str]:
        """The nodes that a table name can mean."""

    def rows(self, node: str) -> Rows: ...

    def suspects(self) -> Sequence[str]:
        """The nodes whose data a table that no node declares is assumed to hold."""

    def parents(self) -> Sequence[str]:
        """The nodes that the model declares."""

    def is_constant(self, node: str, column: str) -> bool: ...

    def union_name(self, number: int) -> str:
        """A name that no other model's union has."""

    def behind_function(self, name: str) -> Sequence[str]:
        """The nodes that one of the project's own functions reads."""


class Term(Struct, frozen=True):
    clause: str
    value: Value
    bypasses: int = 0
    # It tests values, as against matching two tables, arranging rows or asking for null.
    is_test: bool = False
    senses: frozenset[int] = frozenset()
    plainly: Value | None = None
    ranks_after: tuple[Input, ...] | None = None
    # As in a condition.
    within: tuple["Term", ...] = ()
    # If it matches tables with each other: the same, whichever it names first.
    match: Value | None = None
    # It names a column of an outer query.
    looks_outwards: bool = False
    least: tuple[int, int] | None = None

    def joined(self, other: "Term") -> "Term":
        """The same term, met on another way."""
        if self is other:
            return self
        return replace(other if other.bypasses < self.bypasses else self, senses=self.senses | other.senses)

    @property
    def tested(self) -> Value:
        """In the spelling that all its spellings have, with its lists."""
        return self.match or (self.plainly if self.plainly and not self.within else self.value)

    @property
    def meaning(self) -> object:
        return tuple([route.meaning for route in self.value.inputs if route.node[0] != MARKER]), self.value.shape


class PartDraft(Struct):
    """A part of the relation, while its query is evaluated."""

    marker: str
    reads: Sequence[str]
    rows: Rows
    tests: list[Value]
    hints: list[Value]
    keys: list[Value] = field(default_factory=list)
    equals: dict[str, list[Value]] = field(default_factory=dict)
    is_optional: bool = False
    # Those that decide which of its rows are found.
    effects: "Effects" = field(default_factory=lambda: Effects())


class MatchDraft(NamedTuple):
    one: Value
    other: Value
    # Set where `one` is of a subquery's rows.
    subquery: "Effects | None" = None
    # As in a side.
    comparison: int = 0
    # Of a subquery: how deep it stands, until it is evaluated; and whether outer rows stay that it does not find.
    level: int = 0
    is_optional: bool = False


class Effects(Struct):
    """Each is a set that keeps its order."""

    terms: dict[int, Term] = field(default_factory=dict)
    # With the number of bypasses, as in a term.
    reads: dict[str, int] = field(default_factory=dict)
    doubts: dict[Doubt, None] = field(default_factory=dict)
    # As in a relation.
    senses: frozenset[tuple[str, int]] = frozenset()
    matches: dict[int, MatchDraft] = field(default_factory=dict)
    cuts: frozenset[tuple[str, int]] = frozenset()

    def add(self, other: "Effects", *, with_terms: bool = True) -> None:
        for node, bypasses in other.reads.items():
            self.reads[node] = min(bypasses, self.reads.get(node, bypasses))
        self.doubts |= other.doubts
        self.matches |= other.matches
        if other.senses or other.cuts:
            self.senses |= other.senses
            self.cuts |= other.cuts
        for key, term in other.terms.items() if with_terms else ():
            known = self.terms.get(key)
            self.terms[key] = term if known is None else known.joined(term)

    def tested(self) -> tuple[Input, ...]:
        filters = (term for term in self.terms.values() if term.clause == "where")
        return tuple(route for term in filters for route in of_columns(term.value.inputs))

    def picked_by(self) -> tuple[Input, ...]:
        """What has dropped rows so far: filters, inner joins and rankings."""
        terms = self.terms.values()
        others = (term for term in terms if term.ranks_after is not None or (term.clause, term.bypasses) == ("join", 0))
        return (*self.tested(), *(route for term in others for route in of_columns(term.value.inputs)))

    def add_bypass(self) -> None:
        """An outer join keeps rows that none of this applies to."""
        self.reads = {node: bypasses + 1 for node, bypasses in self.reads.items()}
        self.terms = {key: replace(term, bypasses=term.bypasses + 1) for key, term in self.terms.items()}

    def add_union(self, branches: Sequence["Effects"]) -> None:
        """Each branch that lacks a term or a read is a way around it."""
        having: Counter[object] = Counter()
        for branch in branches:
            having.update({*branch.reads, *(term.meaning for term in branch.terms.values())})
        for branch in branches:
            terms = {
                key: replace(term, bypasses=term.bypasses + len(branches) - having[term.meaning])
                for key, term in branch.terms.items()
            }
            reads = {node: bypasses + len(branches) - having[node] for node, bypasses in branch.reads.items()}
            self.add(Effects(terms, reads, branch.doubts, branch.senses, branch.matches, branch.cuts))


class Cte(NamedTuple):
    rows: Rows
    # They count only if the CTE is read.
    effects: Effects


class Subquery(NamedTuple):
    effects: Effects
    # Whether `in` or an equation ties its rows to the outer ones.
    is_matched: bool
    # A digest of what its shape leaves out: how its joins and set operations combine rows, and the constants it lists.
    outline: int
    # What `in` sets equal.
    equations: tuple[Term, ...] = ()


class Context(Struct):
    """One evaluation of one model. Expressions and queries hold each other, so both are reached through here."""

    grammar: Grammar
    tables: Tables
    # In lower case, the strings that Jinja put into the SQL.
    rendered: frozenset[str]
    evaluate: Callable[[exp.Expr, "Scope"], Value]
    query: Callable[[exp.Expr, "Scope"], Rows]
    effects: Effects = field(default_factory=Effects)
    term_numbers: Iterator[int] = field(default_factory=count)
    # By the id of a query that was searched for them.
    from_clauses: dict[int, list[exp.From]] = field(default_factory=dict)

    # By the id of their syntax, so that each round of a recursive CTE meets the same ones.
    parts: dict[int, PartDraft] = field(default_factory=dict)
    sieves: dict[int, tuple[int, Sieve]] = field(default_factory=dict)
    unions: dict[int, str] = field(default_factory=dict)
    # By the id of a window in a select list: what was tested before it.
    before_windows: dict[int, tuple[Input, ...]] = field(default_factory=dict)
    # Those in the expressions of the current query.
    subqueries: list[Subquery] = field(default_factory=list)
    # The levels of the current subqueries that an equation ties to an outer row.
    tied_levels: set[int] = field(default_factory=set)
    # The ids of the column names that were evaluated.
    evaluated: set[int] = field(default_factory=set)
    # What a script's variables hold, and what its functions read besides their arguments.
    variables: dict[str, Value] = field(default_factory=dict)
    functions: dict[str, Value] = field(default_factory=dict)
    # Syntax that was parsed from strings. It is kept, or its ids would be used again.
    embedded: dict[str, exp.Expr | None] = field(default_factory=dict)

    def apart(self) -> "_Apart":
        """Within it, effects are gathered afresh."""
        return _Apart(self, self.effects)

    def shape_rows(self, clause: str, value: Value) -> None:
        self.add_term(Term(clause, value))

    def add_term(self, term: Term) -> None:
        if term.value.inputs:
            self.effects.terms[next(self.term_numbers)] = term

    def add_match(self, match: MatchDraft) -> None:
        self.effects.matches[next(self.term_numbers)] = match

    def multiply_rows(self, made: Sequence[Value]) -> None:
        """A row for each element of a computed array: `unnest(if(condition, [1], []))` is a filter by another name."""
        if not any(route.transform in COMPUTING for value in made for route in value.inputs):
            return
        value = pack(*made)
        computed = tuple(route for route in value.inputs if route.transform in COMPUTING)
        self.shape_rows("join", value.with_inputs(computed))

    def assume(self, reason: str, values: Sequence[Value], kind: BlindSpotKind = BlindSpotKind.UNSUPPORTED) -> Value:
        """Give up on something, which then holds all that these values hold."""
        value = untraced(values)
        self.effects.doubts[
            kind, reason, tuple(sorted({route.node for route in value.inputs if route.node[0] != MARKER}))
        ] = None
        return value

    def read(self, node: str) -> Rows:
        self.effects.reads[node] = 0
        return self.tables.rows(node)


class _Apart(Struct):
    context: Context
    around: Effects

    def __enter__(self) -> Effects:
        self.context.effects = Effects()
        return self.context.effects

    def __exit__(self, *_: object) -> None:
        self.context.effects = self.around


class Scope(Struct, eq=False):
    """One SELECT."""

    context: Context
    outer: "Scope | None" = None
    ctes: Mapping[str, Cte] = field(default_factory=dict)
    # ClickHouse's `with lower(email) as login`, which each query below evaluates over its own tables.
    scalars: Mapping[str, exp.Expr] = field(default_factory=dict)
    level: int = 0
    # A subquery in FROM without LATERAL looks outwards only for names that it cannot have itself.
    is_sealed: bool = False
    sources: list[FromItem] = field(default_factory=list)
    # What `*` and unqualified names see.
    rows: Rows = field(default_factory=Rows)
    # Lambda parameters and the like, which hide columns.
    bindings: Mapping[str, Value] = field(default_factory=dict)
    aliases: dict[str, Value] = field(default_factory=dict)
    # In HAVING and the like, a name may be an alias even if it is also a column.
    aliases_compete: bool = False
    # ClickHouse's aliases, which hold everywhere but inside themselves, and are evaluated on first use.
    definitions: dict[str, exp.Expr | Value] = field(default_factory=dict)
    # A setting lets a column hide such an alias.
    columns_first: bool = False
    windows: dict[str, exp.Window] = field(default_factory=dict)
    # The values of outer queries that it uses, and how many aggregates it has met.
    correlated: list[Value] = field(default_factory=list)
    aggregates: int = 0
    has_windows: bool = False
    # The columns that DuckDB's COLUMNS(...) matched in the current expression, and the one whose turn it is.
    matches: Sequence[tuple[Slot, Sequence[str]]] | None = None
    match: Slot | None = None
    # Those of its joined tables that bear markers, by marker.
    parts: dict[str, PartDraft] = field(default_factory=dict)

    def value(self, node: exp.Expr) -> Value:
        return self.context.evaluate(node, self)

    def inner(self, *, is_sealed: bool = False) -> "Scope":
        return Scope(self.context, self, self.ctes, self.scalars, self.level + 1, is_sealed)

    def beside(self) -> "Scope":
        """A fresh scope with the same surroundings, for a CTE or a branch of a union."""
        return Scope(self.context, self.outer, self.ctes, self.scalars, self.level, self.is_sealed)

    def over(self, rows: Rows, sources: Sequence[FromItem] = ()) -> "Scope":
        scope = self.beside()
        scope.rows, scope.sources, scope.bindings = rows, list(sources), self.bindings
        return scope

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.outer

    @contextmanager
    def binding(self, values: Mapping[str, Value]) -> Iterator[None]:
        around, self.bindings = self.bindings, {**self.bindings, **values}
        try:
            yield
        finally:
            self.bindings = around

    def assume_everything(self, reason: str) -> Value:
        return self.context.assume(reason, [value for scope in self.outwards() for value in scope.rows.values()])

    @property
    def group_keys(self) -> ColumnRef:
        """Stands in a grouping for the GROUP BY keys, which can only be evaluated after the select list."""
        return ColumnRef("", f"group {self.level}")

    @property
    def outer_keys(self) -> ColumnRef:
        """Likewise for the columns that tie a subquery to the outer row."""
        return ColumnRef("", f"outer {self.level}")
