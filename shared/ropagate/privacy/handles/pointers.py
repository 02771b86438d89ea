"""Carries pointers down through copies and hashes. A join on a mention brings in somebody else's columns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ropagate.digest import digest
from ropagate.graph import components
from ropagate.lineage.model import ColumnRef, Lineage, Relation
from ropagate.privacy.handles.copies import Copies, Copy, Digest, compared, ref_of
from ropagate.privacy.handles.links import Links
from ropagate.privacy.handles.model import KeyKind, Pointer, Role
from ropagate.privacy.handles.naming import Standing, standing_of
from ropagate.privacy.handles.owners import Owners

Found = dict[ColumnRef, Pointer]


class Pointers:
    def __init__(
        self,
        lineage: Lineage,
        copies: Copies,
        links: Links,
        owners: Owners,
        crossing: Mapping[ColumnRef, Pointer] | None = None,
    ) -> None:
        """`crossing` has those of other projects' tables, which outrank what this one makes of them."""
        crossing = crossing or {}
        keys = ((owners.pointers(ref.node).get(ref), theirs) for ref, theirs in crossing.items() if ref in links.keys)
        same_keys = {own.domain: theirs for own, theirs in keys if own and own.role is Role.KEY}
        self._copies, self._links = copies, links
        self._all: Found = {}
        for node, relation in lineage.relations.items():
            refs = [ColumnRef(node, name) for name in copies.spelled[node]]
            found = {ref: pointer for ref in refs if (pointer := self._arriving(ref))}
            if found:
                found |= self._without_rivals(relation, found)
                self._all |= self._after_joins(node, relation, found)
            for ref, own in owners.pointers(node).items():
                theirs = same_keys.get(own.domain)
                self._all[ref] = replace(own, kind=theirs.kind, domain=theirs.domain) if theirs else own
            self._all |= {ref: crossing[ref] for ref in refs if ref in crossing}

    def get(self, column: ColumnRef) -> Pointer | None:
        return self._all.get(column)

    def _arriving(self, ref: ColumnRef) -> Pointer | None:
        if copy := self._copies.copies.get(ref):
            return self._copied(copy)
        return self._hashed(hashed) if (hashed := self._copies.digests.get(ref)) else None

    def _copied(self, copy: Copy) -> Pointer | None:
        """A union of two kinds of key is neither."""
        sources = [pointer for source in copy.sources if (pointer := self._all.get(source))]
        if len(sources) < len(copy.sources) or len({each.domain for each in sources}) > 1:
            return None
        if copy.is_tidied and sources[0].kind is not KeyKind.IDENTIFIER:
            return None
        if len(set(sources)) == 1:
            return sources[0]
        role = Role.OWNER if all(each.is_own for each in sources) else Role.MENTION
        return replace(sources[0], role=role, first_in="")

    def _hashed(self, hashed: Digest) -> Pointer | None:
        inputs = [self._all.get(source) for source in hashed.sources]
        known = [pointer for pointer in inputs if pointer]
        if not known:
            return None
        own = next((pointer for pointer in known if pointer.is_own), None)
        domain = f"hash of {(own or known[0]).domain}"
        # No two people's addresses hash alike under any salts, but '1' || 23 and '12' || 3 do.
        if len(inputs) > 1 or known[0].kind is not KeyKind.IDENTIFIER:
            others = [sorted(self._copies.roots(ref)) for ref in hashed.sources if ref not in self._all]
            domain += f" #{digest([sorted(each.domain for each in known), sorted(others), hashed.logic])[:6]}"
        role, first = Role.OWNER if own else Role.MENTION, own or known[0]
        return Pointer("", KeyKind.HASH, domain, role, first.first_in, first.hash_of or first.domain, first.claimants)

    def _without_rivals(self, relation: Relation, found: Found) -> Found:
        """A message is no more its recipient's for leaving out the sender, but a count for each recipient is."""
        shared = {ref: pointer for ref, pointer in found.items() if pointer.claimants > 1 and pointer.is_own}
        groupings = (each for each in relation.conditions if each.clause == "group by")
        grouped_by = {ref_of(route.node, route.column) for each in groupings for route in each.inputs}
        changed = {}
        for ref, pointer in shared.items():
            present = {self._copies.roots(other) for other, each in shared.items() if each.first_in == pointer.first_in}
            if len(present) < pointer.claimants:
                role = pointer.role if grouped_by.issuperset(self._sources(ref)) else Role.MENTION
                changed[ref] = replace(pointer, role=role, claimants=1, first_in="")
        return changed

    def _after_joins(self, node: str, relation: Relation, found: Found) -> Found:
        parents = {ref: {source.node for source in self._sources(ref)} for ref in found}
        same_person = [*self._own_joins(relation), *((min(each), other) for each in parents.values() for other in each)]
        mention_joins = list(self._mention_joins(relation))
        tables = {table for link in (*same_person, *mention_joins) for table in link}
        group_of = {table: number for number, group in enumerate(components(tables, same_person)) for table in group}
        demoted: set[ColumnRef] = set()
        unsure = self._repeated(found)
        for mentioning, mentioned in mention_joins:
            if group_of[mentioning] == group_of[mentioned] or not self._copies_from(node, mentioning):
                unsure |= {ref for ref in found if mentioned in parents[ref]}
            else:
                demoted |= {ref for ref in found if group_of[min(parents[ref])] == group_of[mentioned]}
        demoted |= {ref for ref in unsure if not self._is_plainly_named(ref, found[ref])}
        own = {ref for ref, pointer in found.items() if pointer.is_own} - demoted
        if len({group_of[min(parents[ref])] for ref in own}) > 1:  # It pairs people by something else, such as a town.
            demoted |= own
        found = found | {ref: replace(found[ref], first_in="") for ref in unsure}
        return found | {ref: replace(found[ref], role=Role.MENTION) for ref in demoted}

    def _sources(self, ref: ColumnRef) -> tuple[ColumnRef, ...]:
        return (self._copies.copies.get(ref) or self._copies.digests[ref]).sources

    def _copies_from(self, node: str, parent: str) -> bool:
        """If not, the rows only sum up the parent's, and are about whom it mentions: sales for each employee."""
        copies = (self._copies.copies.get(ColumnRef(node, name)) for name in self._copies.spelled[node])
        return any(source.node == parent for copy in copies if copy for source in copy.sources)

    def _tested(self, relation: Relation) -> Iterator[Mapping[ColumnRef, Pointer]]:
        for condition in relation.conditions:
            if condition.clause in ("join", "where") and not condition.is_incremental:
                refs = (ref_of(route.node, route.column) for route in condition.inputs)
                yield {ref: pointer for ref in refs if (pointer := self._all.get(ref))}

    def _own_joins(self, relation: Relation) -> Iterator[tuple[str, str]]:
        for tested in self._tested(relation):
            if all(pointer.is_own for pointer in tested.values()):
                yield from ((min(tested).node, ref.node) for ref in tested)

    def _mention_joins(self, relation: Relation) -> Iterator[tuple[str, str]]:
        """Each is the table that mentions somebody, and the one that is looked up by it."""
        for tested in self._tested(relation):
            for ref in (ref for ref, pointer in tested.items() if not pointer.is_own):
                yield from ((ref.node, other.node) for other in tested if other != ref)
        for condition in relation.conditions:
            sides = compared(condition)
            if not sides or sides[0].node != sides[1].node or condition.clause != "join":
                continue
            if not all((pointer := self._all.get(side)) and pointer.is_own for side in sides):
                yield sides[0].node, sides[0].node

    def _repeated(self, found: Found) -> set[ColumnRef]:
        """One column that is selected twice may come from two rows."""
        by_source: dict[Copy, set[ColumnRef]] = {}
        for ref in found:
            if copy := self._copies.copies.get(ref):
                by_source.setdefault(copy, set()).add(ref)
        return {ref for refs in by_source.values() if len(refs) > 1 for ref in refs}

    def _is_plainly_named(self, ref: ColumnRef, pointer: Pointer) -> bool:
        if any(source.column == ref.column for source in self._sources(ref)):
            return True
        roots = self._copies.roots(self._sources(ref)[0])
        entity = self._links.entity(pointer.first_in or min(roots).node)
        return standing_of(self._links.spelled(ref), entity) is Standing.PLAIN
