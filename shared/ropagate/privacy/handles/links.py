"""Each table's own keys, and the columns that hold another table's. All are taken back to where they first appear."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from ropagate.artifacts.model import NodeKind, Project
from ropagate.lineage.model import ColumnRef, Lineage
from ropagate.privacy.handles.copies import Copies, equalities, ref_of
from ropagate.privacy.handles.naming import PEOPLE, entity_of, key_stem, names_a_tenant
from ropagate.privacy.policy.globs import glob
from ropagate.privacy.policy.rule import KeySettings
from ropagate.privacy.spelling import words

Link = tuple[ColumnRef, ColumnRef]


class Links:
    """A declaration outranks a join, and a join a name. Where they leave two answers there is no link."""

    def __init__(
        self, project: Project, lineage: Lineage, copies: Copies, categories: Mapping[ColumnRef, str], said: KeySettings
    ) -> None:
        self._project, self._lineage, self._copies, self._said = project, lineage, copies, said
        self._categories = categories
        self._firsts = {ref for refs in copies.firsts.values() for ref in refs if not self._fits(ref, said.not_person)}
        self._systems = self._systems_of_tables()
        self.same_rows = self._with_the_rows_of_a_source()
        declared = list(self._between_firsts(self._declared()))
        self.joined = list(self._between_firsts(self._joined()))
        self.keys = self._own_keys(declared)
        self._keys_by_stem = self._by_stem()
        self.targets: dict[ColumnRef, ColumnRef] = {}
        settled: set[ColumnRef] = set()
        for links in (declared, self._by_joins(), self._by_names(), self._by_linked_columns()):
            found: dict[ColumnRef, set[ColumnRef]] = defaultdict(set)
            for column, target in links:
                if column not in settled and not self._is_polymorphic(column):
                    found[column].add(self._final(target))
            settled.update(found)
            self.targets |= {column: next(iter(ends)) for column, ends in found.items() if len(ends - {column}) == 1}
        self.targets = {column: end for column in self.targets if (end := self._final(column)) != column}
        self.keys -= set(self.targets)

    def entity(self, node: str) -> tuple[str, ...]:
        return entity_of(self._project.nodes[node].name)

    def spelled(self, ref: ColumnRef) -> str:
        return self._copies.spelled[ref.node][ref.column]

    def _final(self, column: ColumnRef) -> ColumnRef:
        seen = {column}
        while (target := self.targets.get(column)) and target not in seen:
            seen.add(column := target)
        return column

    def _between_firsts(self, links: Iterable[Link]) -> Iterator[Link]:
        for one, other in links:
            first, second = self._copies.root(one), self._copies.root(other)
            if first and second and first != second and {first, second} <= self._firsts:
                yield first, second

    def _declared(self) -> Iterator[Link]:
        for uid in self._lineage.relations:
            node = self._project.nodes[uid]
            for column, target in node.foreign_keys.items():
                keys = self._project.nodes[target].keys if target in self._project.nodes else ()
                if referred := node.referred_columns.get(column) or (keys[0] if len(keys) == 1 else None):
                    yield ref_of(uid, column), ref_of(target, referred)
            for each in node.composite_references:
                # One of its columns is the key, and the others say within what.
                entity = self.entity(each.node)
                column, referred = max(
                    reversed(list(zip(each.columns, each.referred, strict=True))),
                    key=lambda pair: (key_stem(pair[1]) in ((), entity, entity[-1:]), not names_a_tenant(pair[1])),
                )
                yield ref_of(uid, column), ref_of(each.node, referred)

    def _joined(self) -> Iterator[Link]:
        for relation in self._lineage.relations.values():
            yield from equalities(relation)

    def _own_keys(self, declared: Iterable[Link]) -> set[ColumnRef]:
        referring, referred = {column for column, _ in declared}, {target for _, target in declared}
        keys = {ref for ref in self._firsts if self._stem(ref) in ((), self.entity(ref.node))}
        keys |= {ref for ref in referred if not PEOPLE.intersection(self._stem(ref) or ())}
        keys |= {ref for ref in self.unique() if self._stem(ref) is None}
        keyed = {key.node for key in keys}
        entities = {(self._systems[node], self.entity(node)) for node in keyed}
        for ref in self._firsts:
            stem = self._stem(ref)
            if not stem or ref.node in keyed or (self._systems[ref.node], stem) in entities:
                continue
            # `crm_customers.customer_id`, or a list of people that no other table describes.
            has_identifier = any(each in self._categories for each in self._copies.firsts[ref.node])
            if stem == self.entity(ref.node)[-1:] or (has_identifier and self._is_only_person_key(ref)):
                keys.add(ref)
        keys |= {ref for ref in self.unique() if ref.node not in keyed and self._names_no_other(ref, entities)}
        return {key for key in keys - referring if self._categories.get(key, "person_id") == "person_id"}

    def _names_no_other(self, ref: ColumnRef, entities: set[tuple[str, tuple[str, ...]]]) -> bool:
        stem = self._stem(ref) or ()
        return not PEOPLE.intersection(stem) and (self._systems[ref.node], stem) not in entities

    def _is_only_person_key(self, ref: ColumnRef) -> bool:
        """Unless a join says whose it is."""
        named = [each for each in self._copies.firsts[ref.node] if PEOPLE.issuperset(self._stem(each) or "?")]
        return named == [ref] and not any(ref in link for link in self.joined)

    def unique(self) -> Iterator[ColumnRef]:
        roots = (self._copies.root(ref_of(uid, key)) for uid in self.same_rows for key in self._project.nodes[uid].keys)
        return (root for root in roots if root and root in self._firsts)

    def _with_the_rows_of_a_source(self) -> set[str]:
        """A test on a staging model speaks for its source, but one on a grouped model does not."""
        same_rows: set[str] = set()
        for uid, relation in self._lineage.relations.items():
            parents = set(relation.reads) - {uid}
            if len(parents) <= 1 and parents <= same_rows and not relation.conditions:
                same_rows.add(uid)
        return same_rows

    def _by_joins(self) -> Iterator[Link]:
        for one, other in self.joined:
            for column, key in ((one, other), (other, one)):
                if key in self.keys and (column not in self.keys or self._shares_key(column.node, key.node)):
                    yield column, key

    def _shares_key(self, node: str, other: str) -> bool:
        """A profile has its person's, and `event_clicks` that of `events`. Two tables of people each keep their own."""
        own, theirs = self.entity(node), self.entity(other)
        return own[-1] not in PEOPLE and (theirs[-1] in PEOPLE or own[:-1] == theirs)

    def _by_names(self) -> Iterator[Link]:
        """Within one system. Another system's `customer_id` may count other customers, unless the project says so."""
        united = {roots for ref in self._copies.copies if len(roots := self._copies.roots(ref) & self.keys) > 1}
        rivals: dict[ColumnRef, set[ColumnRef]] = defaultdict(set)
        for each in united:
            for key in each:
                rivals[key].update(other for other in each if self._systems[other.node] == self._systems[key.node])
        for ref in sorted(self._firsts - self.keys - self._joined_to_a_union()):
            stem = self._stem(ref)
            keys = [key for key in self._keys_by_stem.get(stem or (), ()) if key.node != ref.node]
            near = [key for key in keys if self._systems[key.node] == self._systems[ref.node]]
            is_vouched_for = self._categories.get(ref) == "person_id" or self._fits(ref, self._said.person)
            keys = near or (keys if is_vouched_for else [])
            keys = [key for key in keys if self.entity(key.node) == stem] or keys
            keys = [each for key in keys for each in self._of_the_same_part(ref, key, rivals[key])]
            # `customer_uuid` is not `customers.id`.
            yield from ((ref, key) for key in keys if self._ending(key) == self._ending(ref))

    def _joined_to_a_union(self) -> set[ColumnRef]:
        """Such a column holds the keys of several tables, whichever it is named for."""
        pairs = (
            (self._copies.root(a), b) for pair in chain(self._declared(), self._joined()) for a, b in (pair, pair[::-1])
        )
        return {root for root, other in pairs if root and len(self._copies.roots(other) & self.keys) > 1}

    def _of_the_same_part(self, ref: ColumnRef, key: ColumnRef, rivals: set[ColumnRef]) -> list[ColumnRef]:
        """If `users` and `eu_users` are united, `eu_orders.user_id` means the latter."""
        stem, own = set(self._stem(ref) or ()), set(self.entity(ref.node))
        fitting = [each for each in rivals if stem < (entity := set(self.entity(each.node))) and entity - stem <= own]
        return fitting or [key]

    def _by_linked_columns(self) -> Iterator[Link]:
        """A column that is joined to `orders.customer_id` holds the same keys."""
        for one, other in self.joined:
            for column, linked in ((one, other), (other, one)):
                if linked in self.targets and column not in self.keys:
                    yield column, linked

    def _by_stem(self) -> dict[tuple[str, ...], list[ColumnRef]]:
        keys: dict[tuple[str, ...], list[ColumnRef]] = defaultdict(list)
        for key in sorted(self.keys):
            entity = self.entity(key.node)
            for stem in {self._stem(key) or entity, entity[-1:] if not self._stem(key) else ()} - {()}:
                keys[stem].append(key)
        return keys

    def _is_polymorphic(self, ref: ColumnRef) -> bool:
        """`owner_id` beside `owner_type` is a person's key only in some rows."""
        stem, names = self._stem(ref), self._copies.spelled[ref.node]
        if not stem or stem in self._keys_by_stem:
            return False
        return any("_".join((*stem, word)) in names for word in ("type", "kind", "class", "table"))

    def _stem(self, ref: ColumnRef) -> tuple[str, ...] | None:
        return key_stem(self.spelled(ref))

    def _ending(self, ref: ColumnRef) -> str:
        parts = words(self.spelled(ref))
        return "id" if len(parts) == 1 and self._stem(ref) else "".join(parts[-1:])

    def _fits(self, ref: ColumnRef, patterns: Iterable[str]) -> bool:
        node = self._project.nodes[ref.node]
        names = (ref.column, f"{node.name}.{ref.column}", f"{node.label}.{ref.column}")
        return any(glob(pattern)(name) for pattern in patterns for name in names)

    def _systems_of_tables(self) -> dict[str, str]:
        """A source's tables come from one system, as do a package's seeds unless a source declares them."""
        nodes = self._project.nodes
        systems = {uid: uid if nodes[uid].has_query else uid.rpartition(".")[0] for uid in self._lineage.relations}
        for twins in self._lineage.twins:
            if source := next((uid for uid in twins if nodes[uid].kind is NodeKind.SOURCE), None):
                systems |= dict.fromkeys(twins, systems[source])
        return systems
