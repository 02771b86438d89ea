"""The columns within which a key is unique, as an `id` may be only within its `tenant_id`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, product

from ropagate.artifacts.model import Project
from ropagate.lineage.model import ColumnRef, Lineage
from ropagate.privacy.handles.copies import Copies, equalities, ref_of
from ropagate.privacy.handles.links import Link, Links
from ropagate.privacy.handles.model import LABEL, Pointer
from ropagate.privacy.handles.naming import PEOPLE, key_stem, may_name_a_tenant, names_a_tenant, names_a_version


class Scopes:
    """All columns are taken back to where they first appear."""

    def __init__(self, project: Project, lineage: Lineage, copies: Copies, links: Links) -> None:
        self._project, self._lineage, self._copies, self._links = project, lineage, copies, links
        self._declared: dict[ColumnRef, list[set[str]]] = defaultdict(list)
        self._matched: dict[ColumnRef, set[str]] = defaultdict(set)
        # For a column that holds a key, and a column of the key's own table: its partner beside the former.
        self._partners: dict[Link, str] = {}
        # Keys that the project itself takes to be enough.
        self._used_alone: set[ColumnRef] = set()
        self._unique = set(links.unique())
        # Below a union of many tables, each join stands for many pairs, and many models make the same one.
        joins: set[frozenset[object]] = set()
        for uid, relation in lineage.relations.items():
            node = project.nodes[uid]
            for names in node.composite_keys:
                self._read_key([ref_of(uid, name) for name in names], speaks_for_all_rows=uid in links.same_rows)
            for each in node.composite_references:
                sides = zip(each.columns, each.referred, strict=True)
                self._read_pairs([(ref_of(uid, a), ref_of(each.node, b)) for a, b in sides], is_declared=True)
            pairs = list(equalities(relation))
            if (join := frozenset((copies.roots(one), copies.roots(other)) for one, other in pairs)) not in joins:
                joins.add(join)
                self._read_pairs(pairs, is_declared=False)
        # What divides one table of people is likely to divide the other tables too.
        people = [key for key in links.keys if links.entity(key.node)[-1] in PEOPLE]
        self._tenants = {name for key in people for name in self._declared_for(key) or self._matched_for(key)}

    def scoped(self, ref: ColumnRef, pointer: Pointer) -> Pointer:
        """`ref` is a key, or holds one."""
        key = self._links.targets.get(ref, ref)
        declared = sorted(self._declared_for(key))
        scope = declared or sorted(self._suspected(key)) or [LABEL] * self._is_out_of_several_tables(key)
        beside = (self._partners.get((ref, ColumnRef(key.node, name)), name) for name in scope)
        within = tuple(name for name in beside if name in self._copies.spelled[ref.node] and name != ref.column)
        return replace(
            pointer,
            scope=tuple(scope),
            within=within if len(within) == len(scope) else (),
            is_scope_declared=bool(declared) and key not in self._unique,
        )

    def _suspected(self, key: ColumnRef) -> set[str]:
        """The script asks the data, so a wrong suspicion loses no row."""
        columns = [each for each in self._lineage.relations[key.node].columns if each.name.lower() != key.column]
        labels = {each.name.lower() for each in columns if each.is_constant and each.label and each.label.unions}
        names = {name: spelled for name, spelled in self._copies.spelled[key.node].items() if name != key.column}
        plain = labels | {name for name, spelled in names.items() if names_a_tenant(spelled)}
        if key in self._unique or key in self._declared:
            return plain
        matched = self._matched_for(key)
        found = plain | {name for name in matched if key_stem(names[name])} or matched or self._tenants & names.keys()
        if found or key in self._used_alone:
            return found
        return {name for name, spelled in names.items() if may_name_a_tenant(spelled)}

    def _declared_for(self, key: ColumnRef) -> set[str]:
        return min(self._declared.get(key, [set()]), key=lambda each: (len(each), sorted(each)))

    def _matched_for(self, key: ColumnRef) -> set[str]:
        """A join on a ticket and its assignee says nothing of the ticket's key."""
        holders = {name: self._links.targets.get(ColumnRef(key.node, name)) for name in self._matched[key]}
        return {name for name, of in holders.items() if not of or self._links.entity(of.node)[-1] not in PEOPLE}

    def _is_out_of_several_tables(self, key: ColumnRef) -> bool:
        """It is taken from documents that a union has brought together."""
        columns = (each for each in self._lineage.relations[key.node].columns if each.name.lower() == key.column)
        routes = (route for each in columns for route in each.inputs if route.field and route.node != key.node)
        return len({root.node for route in routes for root in self._copies.roots(ref_of(route.node, route.column))}) > 1

    def _read_key(self, columns: list[ColumnRef], *, speaks_for_all_rows: bool) -> None:
        roots = {root for ref in columns for root in self._copies.roots(ref)}
        for root in roots:
            names = {each.column for each in roots if each.node == root.node and each != root}
            if root in self._links.keys and speaks_for_all_rows:
                self._declare(root, names)
            elif (key := self._links.targets.get(root, root)) in self._links.keys:
                self._matched[key] |= self._lasting(key, names)

    def _read_pairs(self, pairs: list[Link], *, is_declared: bool) -> None:
        sides = {(self._copies.roots(one), self._copies.roots(other)) for one, other in pairs}
        sides |= {(theirs, own) for own, theirs in sides}
        by_table = [(_by_table(own), _by_table(theirs)) for own, theirs in sides]
        for column, other in sorted({link for own, theirs in sides for link in self._of_one_key(own, theirs)}):
            key = self._links.targets[column]
            together = (product(own.get(column.node, ()), theirs.get(other.node, ())) for own, theirs in by_table)
            partners = {theirs: own for own, theirs in sorted(chain(*together)) if theirs != other.column}
            self._partners |= {(column, ColumnRef(key.node, name)): own for name, own in partners.items()}
            if not partners:
                self._used_alone.add(key)
            elif is_declared and other == key:
                self._declare(key, set(partners))
            else:
                self._matched[key] |= self._lasting(key, set(partners))

    def _of_one_key(self, own: Iterable[ColumnRef], theirs: Iterable[ColumnRef]) -> Iterator[Link]:
        """Below two unions of many tables, few of the pairs are."""
        targets, holding = self._links.targets, defaultdict(list)
        for other in theirs:
            holding[targets.get(other, other)].append(other)
        return ((column, other) for column in own if column in targets for other in holding.get(targets[column], ()))

    def _declare(self, key: ColumnRef, names: set[str]) -> None:
        """With nothing but a time beside it, the key is one person's in all of its rows."""
        if names:
            self._declared[key].append(self._lasting(key, names))

    def _lasting(self, key: ColumnRef, names: set[str]) -> set[str]:
        spelled, entry = self._copies.spelled[key.node], self._project.catalog.get(key.node)
        types = {name.lower(): kind for name, kind in entry.columns.items()} if entry else {}
        there = (name for name in names - {key.column} if name in spelled)
        return {name for name in there if not names_a_version(spelled[name], types.get(name, ""))}


def _by_table(columns: Iterable[ColumnRef]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = defaultdict(list)
    for node, name in columns:
        names[node].append(name)
    return names
