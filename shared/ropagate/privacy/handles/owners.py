"""Whose each row is in the tables where data first appears, and which columns merely mention somebody."""

from collections.abc import Mapping
from dataclasses import replace

from ropagate.artifacts.model import Project
from ropagate.lineage.model import ColumnRef
from ropagate.privacy.handles.copies import Copies
from ropagate.privacy.handles.links import Links
from ropagate.privacy.handles.model import PERSONAL, ROW_SUBJECT, KeyKind, Pointer, Role
from ropagate.privacy.handles.naming import (
    ACCOUNTS,
    DETAILS,
    PEOPLE,
    SHARED,
    STAFF,
    Standing,
    key_stem,
    names_a_hash,
    names_a_value,
    names_a_writer,
    standing_of,
)
from ropagate.privacy.handles.scopes import Scopes
from ropagate.privacy.marks.meta_values import is_false
from ropagate.privacy.spelling import words

# Many people share a name or a home, and the last two say nothing of what a value is.
NEVER_MATCHED = frozenset({"name", "address", "biometric", "unspecified", "person_id"})

Claims = dict[ColumnRef, Standing]


class Owners:
    def __init__(
        self, project: Project, copies: Copies, links: Links, scopes: Scopes, categories: Mapping[ColumnRef, str]
    ) -> None:
        self._project, self._copies, self._links, self._scopes = project, copies, links, scopes
        self._categories = dict(categories)
        for one, other in (*links.joined, *links.targets.items()):
            for marked, unmarked in ((one, other), (other, one)):
                if categories.get(marked, "name") not in NEVER_MATCHED and unmarked not in links.keys:
                    self._categories.setdefault(unmarked, categories[marked])
        self._people = {node for node in copies.firsts if self._lists_people(node)}
        self._pointers: dict[str, dict[ColumnRef, Pointer]] = {}

    def pointers(self, node: str) -> Mapping[ColumnRef, Pointer]:
        if node not in self._pointers:
            self._pointers[node] = {}  # Tables may refer to each other.
            self._pointers[node] = self._read(node)
        return self._pointers[node]

    def loose_keys(self, node: str) -> list[ColumnRef]:
        columns = self._copies.firsts.get(node, ())
        unplaced = (ref for ref in columns if ref not in self._links.keys and ref not in self._links.targets)
        return [ref for ref in unplaced if PEOPLE.issuperset(key_stem(self._links.spelled(ref)) or "?")]

    def _lists_people(self, node: str) -> bool:
        entity, columns = self._links.entity(node), self._copies.firsts[node]
        if entity[-1] in PEOPLE or entity[-1] in SHARED:
            return entity[-1] in PEOPLE
        own = {self._categories.get(ref) for ref in columns if self._standing(ref) is Standing.PLAIN}
        keys = [ref for ref in columns if ref in self._links.keys]
        if any(self._categories.get(key) == "person_id" or PEOPLE.intersection(words(key.column)) for key in keys):
            return True
        parents = {self._links.targets[ref].node for ref in columns if ref in self._links.targets} - {node}
        has_owner = any(ref.node in parents for ref in self._categories)
        has_name = any(self._categories.get(ref) == "name" for ref in columns)
        return (has_name or entity[-1] in ACCOUNTS) and not own.isdisjoint(PERSONAL) and not has_owner

    def _read(self, node: str) -> dict[ColumnRef, Pointer]:
        columns, targets = self._copies.firsts.get(node, ()), self._links.targets
        identifiers = {
            ref: self._standing(ref) for ref in columns if self._categories.get(ref, "name") not in NEVER_MATCHED
        }
        foreign = [ref for ref in columns if targets.get(ref) in self._links.keys and ref not in identifiers]
        persons = {ref: self._standing(ref) for ref in foreign if targets[ref].node in self._people}
        things = {ref: self._standing(ref) for ref in foreign if ref not in persons and self._is_owned(targets[ref])}
        claims = {*identifiers, *persons, *things}
        settled = {ref: said for ref in claims if (said := self._settled(ref)) is not None}
        for each in (identifiers, persons, things):
            each.update({ref: Standing.OTHER for ref in each if ref in settled})
        own = {ref for ref in settled if settled[ref]}
        if not own or node in self._people:
            own |= self._owners(node, identifiers, persons, things)

        def role(ref: ColumnRef) -> Role:
            if ref not in own:
                return Role.MENTION
            return Role.EXTENDS if ref in persons and self._extends(node, targets[ref].node) else Role.OWNER

        found = {ref: self._identifier(ref, role(ref)) for ref in identifiers}
        found |= {ref: Pointer("", KeyKind.PERSON, self._domain(targets[ref]), role(ref), node) for ref in persons}
        found |= {ref: Pointer("", KeyKind.THING, self._domain(targets[ref]), role(ref), node) for ref in things}
        for rivals in (own & persons.keys(), own & things.keys()):
            found |= {ref: replace(found[ref], claimants=len(rivals)) for ref in rivals}
        if own or node in self._people:
            kind = KeyKind.PERSON if node in self._people else KeyKind.THING
            keys = (ref for ref in columns if ref in self._links.keys and ref not in found)
            found |= {ref: Pointer("", kind, self._domain(ref), Role.KEY, node) for ref in keys}
        return {ref: each if ref in identifiers else self._scopes.scoped(ref, each) for ref, each in found.items()}

    def _identifier(self, ref: ColumnRef, role: Role) -> Pointer:
        """A mark cannot say that a source's column arrives hashed, but its name can."""
        category = self._categories[ref]
        if names_a_hash(self._links.spelled(ref)):
            return Pointer("", KeyKind.HASH, f"hash of {category}", role, ref.node, category)
        return Pointer("", KeyKind.IDENTIFIER, category, role, ref.node)

    def _owners(self, node: str, identifiers: Claims, persons: Claims, things: Claims) -> set[ColumnRef]:
        entity, targets = self._links.entity(node), self._links.targets
        if entity[-1] in SHARED:
            return set()
        persons = {ref: standing for ref, standing in persons.items() if targets[ref].node != node}
        plain = {ref for ref, standing in identifiers.items() if standing is Standing.PLAIN}
        if node in self._people:
            # Such a row is about the person whom it describes. Any other is a tutor, a parent or an account holder.
            plain -= {ref for ref in plain if PEOPLE.intersection(words(ref.column)) - {"contact", "user", *entity}}
            plain |= {ref for ref in identifiers if identifiers[ref] is Standing.UNKNOWN and self._is_bare(ref)}
            has_own_key = any(ref in self._links.keys for ref in self._copies.firsts[node])
            linked = {ref for ref in persons if persons[ref] is Standing.PLAIN}
            return plain if has_own_key and self._any_personal(plain) else plain | linked
        parents = set() if self._names_its_writer(node) else self._parents(node, things)
        best = self._best_persons(node, persons, self._any_personal(plain))
        if best and (persons[min(best)] <= Standing.ACTOR or not parents):
            return best | plain
        named = {ref for ref, standing in identifiers.items() if standing <= Standing.ACTOR}
        is_part = any(self._links.entity(targets[ref].node)[-1] in entity for ref in parents)
        names_somebody = any(self._categories[ref] == "email" for ref in named) or self.loose_keys(node)
        if parents and (is_part or not names_somebody) and not self._mentions_their_kind(persons, parents):
            return parents
        if plain:
            return plain
        unclear = {ref for ref, standing in identifiers.items() if standing is not Standing.OTHER}
        is_alone = len({self._categories[ref] for ref in unclear}) == len(unclear) and not self.loose_keys(node)
        return unclear if is_alone else set()

    def _best_persons(self, node: str, persons: Claims, has_identifier: bool) -> set[ColumnRef]:
        """The strongest claims. Of several, a row is the person's only if all of them are."""
        columns = self._copies.firsts[node]
        names_outsider = any(words(ref.column)[:1] in {(each,) for each in PEOPLE - STAFF} for ref in columns)

        def counts(ref: ColumnRef) -> bool:
            if persons[ref] is Standing.PLAIN or has_identifier:
                return persons[ref] is Standing.PLAIN
            if persons[ref] is Standing.UNKNOWN:
                kind = self._links.entity(self._links.targets[ref].node)[-1]
                return kind in PEOPLE - STAFF - {"user", "person"} and not names_outsider
            return persons[ref] is Standing.ACTOR or (persons[ref] is Standing.STAFF and not names_outsider)

        counted = [ref for ref in persons if counts(ref)]
        best = {ref for ref in counted if persons[ref] == min(map(persons.__getitem__, counted))}
        return {ref for ref in best if "user" not in words(ref.column)} or best

    def _parents(self, node: str, things: Claims) -> set[ColumnRef]:
        """An order line is part of its order, whoever sells the product."""
        entity, targets = self._links.entity(node), self._links.targets
        others = {ref for ref in things if targets[ref].node != node and things[ref] is not Standing.OTHER}
        others = {ref for ref in others if self._stands_for_somebody(targets[ref].node)} or others
        return {ref for ref in others if self._links.entity(targets[ref].node)[-1] in entity} or others

    def _names_its_writer(self, node: str) -> bool:
        """Even where nothing shows who that is."""
        names = {ref: self._links.spelled(ref) for ref in self._copies.firsts[node]}
        return any(names_a_writer(name) and (key_stem(name) or ref in self._categories) for ref, name in names.items())

    def _stands_for_somebody(self, node: str) -> bool:
        """Its rows have an identifier and no other owner, so it may list people under a name that is not known."""
        kinds = {pointer.kind for pointer in self.pointers(node).values() if pointer.role is Role.OWNER}
        return kinds == {KeyKind.IDENTIFIER}

    def _mentions_their_kind(self, persons: Claims, parents: set[ColumnRef]) -> bool:
        """A comment `created_by` one user is not the user's on whose post it stands."""
        mentioned = {self._domain(self._links.targets[ref]) for ref in persons}
        above = (pointer for ref in parents for pointer in self.pointers(self._links.targets[ref].node).values())
        return any(pointer.is_own and pointer.domain in mentioned for pointer in above)

    def _extends(self, node: str, target: str) -> bool:
        rest = set(self._links.entity(node)) - set(self._links.entity(target))
        return bool(rest) and (rest <= DETAILS or rest in ({"email", "address"}, {"phone", "number"}))

    def _is_owned(self, key: ColumnRef) -> bool:
        return key in self.pointers(key.node)

    def _is_bare(self, ref: ColumnRef) -> bool:
        return not names_a_value(self._links.spelled(ref))

    def _any_personal(self, identifiers: set[ColumnRef]) -> bool:
        return any(self._categories[ref] in PERSONAL for ref in identifiers)

    def _standing(self, ref: ColumnRef) -> Standing:
        target = self._links.targets.get(ref)
        entity = self._links.entity(target.node) if target else ()
        return standing_of(self._links.spelled(ref), self._links.entity(ref.node), entity)

    def _settled(self, ref: ColumnRef) -> bool | None:
        columns = self._project.nodes[ref.node].columns
        said = next((each.meta.get(ROW_SUBJECT) for each in columns if each.name.lower() == ref.column), None)
        return None if said is None else not is_false(said)

    def _domain(self, key: ColumnRef) -> str:
        return f"{self._project.nodes[key.node].label}.{key.column}"
