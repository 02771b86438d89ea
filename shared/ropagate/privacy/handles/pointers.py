"""Carries pointers down through copies and hashes. A join on a mention brings in somebody else's columns."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from ropagate.digest import digest
from ropagate.graph import components
from ropagate.lineage.model import ColumnRef, Lineage, Relation
from ropagate.privacy.handles.copies import Copies, Copy, Digest, compared, equalities, ref_of
from ropagate.privacy.handles.links import Links
from ropagate.privacy.handles.model import LABEL, UNSEEN, KeyKind, Pointer, Role
from ropagate.privacy.handles.naming import Standing, standing_of
from ropagate.privacy.handles.owners import Owners
from ropagate.privacy.handles.unions import Unions

Found = dict[ColumnRef, Pointer]
_KEYS = (KeyKind.PERSON, KeyKind.THING)


class Pointers:
    def __init__(
        self,
        lineage: Lineage,
        copies: Copies,
        links: Links,
        owners: Owners,
        unions: Unions,
        crossing: Mapping[ColumnRef, Pointer] | None = None,
    ) -> None:
        """`crossing` has those of other projects' tables, which outrank what this one makes of them."""
        crossing = crossing or {}
        keys = ((owners.pointers(ref.node).get(ref), theirs) for ref, theirs in crossing.items() if ref in links.keys)
        same_keys = {own.domain: theirs for own, theirs in keys if own and own.role is Role.KEY}
        self._lineage, self._copies, self._links, self._unions = lineage, copies, links, unions
        self._all: Found = {}
        self._mixed: Found = {}
        for node, relation in lineage.relations.items():
            refs = [ColumnRef(node, name) for name in copies.spelled[node]]
            found = {ref: pointer for ref in refs if (pointer := self._arriving(ref))}
            if found:
                found |= self._without_rivals(relation, found)
                self._all |= self._after_joins(node, relation, found)
            for ref, own in owners.pointers(node).items():
                theirs = same_keys.get(own.domain)
                self._all[ref] = _as_theirs(own, theirs, copies.spelled[node]) if theirs else own
            self._all |= {ref: crossing[ref] for ref in refs if ref in crossing}
            self._mixed |= {ref: each for ref in refs if ref not in self._all and (each := self._mixture(ref))}

    def get(self, column: ColumnRef) -> Pointer | None:
        return self._all.get(column) or self._mixed.get(column)

    def _arriving(self, ref: ColumnRef) -> Pointer | None:
        if copy := self._copies.copies.get(ref):
            return self._copied(ref, copy)
        return self._hashed(ref, hashed) if (hashed := self._copies.digests.get(ref)) else None

    def _copied(self, ref: ColumnRef, copy: Copy) -> Pointer | None:
        sources = {source: pointer for source in copy.sources if (pointer := self._all.get(source))}
        if len(sources) < len(copy.sources):
            return None
        first = sources[copy.sources[0]]
        if copy.is_tidied and first.kind is not KeyKind.IDENTIFIER:
            return None
        if len(sources) == 1 and (relabelled := self._unions.relabelled(ref.node, copy.sources[0], first)):
            return relabelled
        merged = _merged(sources.values())
        merged = replace(merged, within=self._within(ref.node, sources)) if merged.scope else merged
        is_unseen = "." in first.domain and self._unions.has_unseen_branch(ref)
        if not is_unseen and len({each.domain for each in sources.values()}) == 1:
            return merged
        if len({(each.kind, each.scope) for each in sources.values()}) > 1 or first.kind not in _KEYS:
            return None
        unites = (*_members(sources.values()), *[UNSEEN] * is_unseen)
        return self._unions.labelled(ref, sources, replace(merged, unites=tuple(dict.fromkeys(unites))))

    def _mixture(self, ref: ColumnRef) -> Pointer | None:
        """Keys that nothing tells apart. No script matches on them, and each says so."""
        copy = self._copies.copies.get(ref)
        sources = [self.get(source) for source in copy.sources] if copy and not copy.is_tidied else []
        keys = [each for each in sources if each and each.is_own and each.kind in _KEYS]
        if not keys:
            return None
        members = _members(keys)
        return Pointer("", keys[0].kind, f"any of {', '.join(members)}", Role.OWNER, scope=(LABEL,), unites=members)

    def _within(self, node: str, sources: Found) -> tuple[str, ...]:
        """The columns of `node` that copy those within which the sources are unique."""
        if not all(each.within for each in sources.values()):
            return ()
        same = self._same(node)
        copies = {name: self._copies.copies.get(ColumnRef(node, name)) for name in self._copies.spelled[node]}
        exact = {name: set(copy.sources) for name, copy in copies.items() if copy and not copy.is_tidied}
        found = []
        for names in zip(*(each.within for each in sources.values()), strict=False):
            wanted = {ColumnRef(source.node, name) for source, name in zip(sources, names, strict=True)}
            fitting = [name for name, origins in exact.items() if same(origins) == same(wanted)]
            if not fitting:
                return ()
            found.append(max((exact[name] == wanted, name in names, name) for name in fitting)[-1])
        return tuple(found)

    def _same(self, node: str) -> Callable[[Iterable[ColumnRef]], set[ColumnRef]]:
        """Columns that its joins set equal count as one."""
        pairs = list(equalities(self._lineage.relations[node]))
        first = {
            ref: min(group) for group in components({ref for pair in pairs for ref in pair}, pairs) for ref in group
        }
        return lambda refs: {first.get(ref, ref) for ref in refs}

    def _hashed(self, ref: ColumnRef, hashed: Digest) -> Pointer | None:
        known = {source: pointer for source in hashed.sources if (pointer := self._all.get(source))}
        if not known:
            return None
        source = max(known, key=lambda each: known[each].is_own)
        first = known[source]
        domain = f"hash of {first.domain}"
        # No two people's addresses hash alike under any salts, but '1' || 23 and '12' || 3 do.
        if len(hashed.sources) > 1 or first.kind is not KeyKind.IDENTIFIER:
            others = [sorted(self._copies.roots(each)) for each in hashed.sources if each not in known]
            domain += f" #{digest([sorted(each.domain for each in known.values()), sorted(others), hashed.logic])[:6]}"
        role = Role.OWNER if first.is_own else Role.MENTION
        pointer = Pointer(
            "", KeyKind.HASH, domain, role, first.first_in, first.hash_of or first.domain, first.claimants
        )
        if first.kind is not KeyKind.IDENTIFIER and self._unions.has_unseen_branch(ref):
            return None
        same = self._same(ref.node)
        if first.is_whole and same(ColumnRef(source.node, name) for name in first.within) <= same(hashed.sources):
            return pointer
        # The hash of part of a key is as ambiguous as that part.
        return replace(pointer, scope=first.scope, within=self._within(ref.node, {source: first}))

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
        # After a union, `first_in` names several tables.
        entity = self._links.entity(pointer.first_in if pointer.first_in in self._copies.spelled else min(roots).node)
        return standing_of(self._links.spelled(ref), entity) is Standing.PLAIN


def _as_theirs(own: Pointer, theirs: Pointer, columns: Collection[str]) -> Pointer:
    """A key of another project's table. If only this project knows that it has more columns, it stays apart."""
    if own.is_scope_declared and not theirs.scope:
        return own
    within = own.within if own.scope == theirs.within else theirs.within
    return replace(
        theirs,
        role=own.role,
        first_in=own.first_in,
        claimants=own.claimants,
        within=within if set(within) <= set(columns) else (),
    )


def _merged(sources: Collection[Pointer]) -> Pointer:
    first = next(iter(sources))
    if len(set(sources)) == 1:
        return first
    roles, firsts = {each.role for each in sources}, {each.first_in for each in sources}
    role = Role.MENTION if Role.MENTION in roles else Role.OWNER
    is_one_key = first.kind is not KeyKind.IDENTIFIER and len({each.domain for each in sources}) == 1
    if is_one_key or not all(firsts) or len(firsts) < len(sources):
        return replace(first, role=role, first_in="")
    # Columns that unite the same tables still come from one row.
    return replace(first, role=first.role if len(roles) == 1 else role, first_in="+".join(sorted(firsts)))


def _members(keys: Iterable[Pointer]) -> tuple[str, ...]:
    return tuple(sorted({member for each in keys for member in each.unites or (each.domain,)}))
