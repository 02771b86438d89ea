"""Two analyses side by side, and the making of a change from what differs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ropagate.digest import digest
from ropagate.graph import reach, reversed_edges
from ropagate.privacy.flow import from_origins, origins_of, without
from ropagate.privacy.model import FORM_RANK, LINKED, Analysis, ColumnFacts, Flow, Form, Hop, Origin, Table
from ropagate.privacy.obligations import Binding, Recipient, bind, bind_table, merged
from ropagate.privacy.row_tests import Tests
from ropagate.privacy.uses import use_of
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.fingerprint import Parts

# Without a bound, the changes along a chain of models would grow with the square of its length.
MOST_HOPS = 50


@dataclass(frozen=True)
class Pair:
    # Under the names that things have in `after`.
    before: Analysis
    after: Analysis
    # From each origin of the head that only moved along its path, to where it was.
    moves: Mapping[Origin, Origin] = field(default_factory=dict)
    # Anywhere in the head, of which `after` may be only a part.
    has_marks: bool = True
    _differing: dict[tuple[int, int], tuple[list[Flow], list[Flow]]] = field(default_factory=dict, init=False)

    @cached_property
    def tests(self) -> Tests:
        return Tests(self.after)

    @cached_property
    def earlier_tests(self) -> Tests:
        return Tests(self.before)

    def former_origin(self, flow: Flow) -> Origin:
        return self.moves.get(flow.origin.folded, flow.origin.folded)

    def former_key(self, flow: Flow) -> str:
        """The key under which the base has this flow of the head, if it has it."""
        return flow._replace(origin=self.former_origin(flow)).key if self.moves else flow.key

    def tables(self) -> Iterator[tuple[Table | None, Table]]:
        """Each relation of the head, after what it was, if it was one."""
        for uid, table in self.after.tables.items():
            if not table.is_ephemeral:
                earlier = self.before.tables.get(uid)
                yield (None if earlier is None or earlier.is_ephemeral else earlier), table

    def is_special(self, category: str) -> bool:
        return (self.after.categories.get(category) or self.before.categories[category]).article is not None

    def matters(self, flow: Flow) -> bool:
        """A statistic of an ordinary category needs no one's attention."""
        return flow.form is not Form.AGGREGATED or self.is_special(flow.category)

    def personal_data(self, table: Table) -> tuple[list[Flow], set[str]]:
        """The flows that matter, and their categories with the special ones that shape the rows."""
        return [flow for flow in table.flows if self.matters(flow)], self.categories_in(table)

    def categories_in(self, table: Table) -> set[str]:
        held = {flow.category for flow in table.samples if self.matters(flow)}
        return held.union(filter(self.is_special, table.shaped_by))

    def is_near_data(self, table: Table) -> bool:
        """Whether it holds personal data, or reads a table that does."""
        parents = (self.after.tables[uid] for uid in table.reads if uid in self.after.tables)
        return any(map(self.categories_in, (table, *parents)))

    @cached_property
    def origins(self) -> tuple[set[Origin], set[Origin]]:
        """Of the base and of the head."""
        return origins_in(self.before), origins_in(self.after)

    def differing(self, earlier: Table | None, table: Table | None) -> tuple[list[Flow], list[Flow]]:
        """The flows of each, less those that the other has just so."""

        def own(one: Table | None, other: Table | None) -> list[Flow]:
            held = {name: each.flows for name, each in other.columns.items()} if other and not self.moves else {}
            columns = one.columns.values() if one else ()
            return [flow for each in columns if each.flows for flow in without(each.flows, held.get(each.name, ()))]

        key = id(earlier), id(table)
        if key not in self._differing:
            self._differing[key] = own(earlier, table), own(table, earlier)
        return self._differing[key]

    def bindings(self, table: Table, flows: Sequence[Flow], categories: Iterable[str] = ()) -> tuple[Binding, ...]:
        found = [binding for flow in flows for binding in bind(self.after, flow)]
        for category in sorted(set(categories) - {flow.category for flow in flows}):
            found += bind_table(self.after, table, category)
        return merged(found)

    @cached_property
    def _readers(self) -> Mapping[str, Iterable[str]]:
        return reversed_edges({uid: table.reads for uid, table in self.after.tables.items()})

    def _audience(self, node: str) -> tuple[Recipient, ...]:
        tables = (self.after.tables[uid] for uid in reach([node], self._readers) if uid in self.after.tables)
        bindings = (
            binding
            for table in tables
            for category in (*self.categories_in(table), *[LINKED] * bool(table.linked))
            for binding in bind_table(self.after, table, category)
        )
        return tuple(sorted({each for binding in bindings for each in binding.recipients}, key=repr))

    def change(
        self,
        kind: ChangeKind,
        action: Action,
        meaning: object,
        summary: str,
        table: Table | None = None,
        *,
        column: str = "",
        flows: Sequence[Flow] = (),
        categories: Iterable[str] = (),
        bindings: tuple[Binding, ...] = (),
        subject: object = None,
        cause: Cause | None = None,
    ) -> Change:
        """`flows` are the head's. `subject` is the meaning, less what an approval also covers in a narrower form."""
        names = tuple(sorted({*categories, *(flow.category for flow in flows)}))
        widest = min(flows, key=lambda flow: (FORM_RANK[flow.form], not self.is_special(flow.category)), default=None)
        node = table.unique_id if table else ""
        implied = (
            [each for each in (*table.implied, table.linked_flow) if each and each.category in names]
            if table and action in (Action.REVIEW, Action.FORBID)
            else []
        )
        parts = None
        if action is Action.REVIEW and (bindings or kind is ChangeKind.CONDITION_CHANGED):
            use = use_of(self.after, self.tests, table, flows, names, bindings)
            parts = Parts(digest([kind, node, meaning if subject is None else subject]), use)
        return Change(
            parts=parts,
            audience=self._audience(node) if kind is ChangeKind.CONDITION_CHANGED else (),
            cause=cause,
            activities=table.activities if table else (),
            kind=kind,
            action=action,
            fingerprint=digest([kind, node, meaning, sorted(map(_terms, bindings))]),
            summary=summary,
            node=node,
            table=table.name if table else "",
            column=column,
            file=table.file if table else "",
            categories=names,
            category_labels=tuple((self.after.categories.get(n) or self.before.categories[n]).label for n in names),
            # A guess by a column's name does not make a question of its own.
            is_special=kind is not ChangeKind.UNMARKED_COLUMN and any(map(self.is_special, names)),
            form=widest.form if widest else None,
            path=_shown_path(self.after, widest) if widest else (),
            bindings=bindings,
            flows=tuple(dict.fromkeys(flow.key for flow in (*flows, *implied))),
        )


def _shown_path(analysis: Analysis, flow: Flow) -> tuple[Hop, ...]:
    steps = analysis.steps(flow)
    half = MOST_HOPS // 2
    left_out = len(steps[half:-half])
    del steps[half:-half]
    hops = [analysis.hop(step) for step in steps]
    if left_out:
        hops[half] = replace(hops[half], expression=f"(after {left_out} more columns)")
    return tuple(hops)


def origins_in(analysis: Analysis) -> set[Origin]:
    """Folded. With those of ephemeral models, and those that a claim ends."""
    return {origin.folded for origin in _spelled_origins(analysis)}


def _spelled_origins(analysis: Analysis) -> set[Origin]:
    return set().union(*map(origins_of, _held(analysis)))


def _held(analysis: Analysis) -> Iterator[Sequence[Flow]]:
    columns = (column for table in analysis.tables.values() for column in table.columns.values())
    return (flows for column in columns for flows in (column.flows, column.ended) if flows)


def flows_by_origin(analysis: Analysis, wanted: Collection[Origin]) -> dict[Origin, list[Flow]]:
    spelled = {origin for origin in _spelled_origins(analysis) if origin.folded in wanted} if wanted else set()
    found: dict[Origin, list[Flow]] = defaultdict(list)
    for flows in _held(analysis) if spelled else ():
        for flow in from_origins(flows, spelled):
            found[flow.origin.folded].append(flow)
    return found


def column_of(table: Table | None, name: str) -> ColumnFacts | None:
    """In any letter case, which differs between a build with a catalog and one without."""
    if table is None:
        return None
    folded = name.lower()
    return table.columns.get(name) or next(
        (each for each in table.columns.values() if each.name.lower() == folded), None
    )


def _terms(binding: Binding) -> str:
    parties = sorted((each.name, each.outside) for each in binding.recipients if each.kind == "party")
    return digest([binding.activity, binding.obligations.model_dump(mode="json", exclude_none=True), parties])
