"""Keys of several columns. The last column serves alone only where the data shows that it needs no other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ropagate.privacy.handles.model import Access, KeyKind, Pointer, Role
from ropagate.reports.subject.places import Place

# The columns are written as one text. With this escape, no two keys give the same.
BETWEEN, ESCAPED = "//", ("/", "/_")


def as_one_text(within: Sequence[str], value: str) -> str:
    return BETWEEN.join([*(each.replace(*ESCAPED) for each in within), value])


def in_part(domain: str) -> str:
    """Under this the last column is gathered by itself."""
    return f"{domain} (in part)"


def unrepeated(domain: str) -> str:
    """Under this stands one row, if no value of the last column is in two keys."""
    return f"{domain} (unique alone)"


def key_of(pointer: Pointer) -> str:
    return pointer.hash_of if pointer.kind is KeyKind.HASH else pointer.domain


def with_agreed_scopes(places: Sequence[Place]) -> list[Place]:
    """An earlier build, or another project, may have known less of a key's columns."""
    agreed: dict[str, Pointer] = {}
    for pointer in (each for place in places if not place.handle.is_left_behind for each in place.handle.pointers):
        if len(pointer.scope) >= len(agreed.get(pointer.domain, pointer).scope):
            agreed[pointer.domain] = pointer

    def mended(place: Place, pointer: Pointer) -> Pointer:
        scope = agreed.get(pointer.domain, pointer).scope
        if scope == pointer.scope:
            return pointer
        columns = {name.lower(): place.handle.stored_name(name) for name in place.table.columns}
        within = tuple(columns.get(name, "") for name in scope)
        return replace(pointer, scope=scope, within=within if all(within) else ())

    return [
        Place(place.table, replace(place.handle, pointers=tuple(mended(place, p) for p in place.handle.pointers)))
        for place in places
    ]


def witnesses(places: Sequence[Place]) -> dict[str, list[tuple[Place, Pointer]]]:
    """For each key, the tables that can show whether its last column repeats. None can for a union's."""
    whole: dict[str, list[tuple[Place, Pointer]]] = defaultdict(list)
    for place in places:
        for pointer in place.handle.pointers:
            if pointer.within and not pointer.unites and pointer.kind is not KeyKind.HASH:
                whole[pointer.domain].append((place, pointer))
    found = {}
    for domain, holders in whole.items():
        keys = [(place, key) for place, key in holders if key.role is Role.KEY]
        home = [(place, key) for place, key in keys if place.is_first(key)]
        if not any(key.is_scope_declared for _, key in holders):
            # The shop on an order need not be the one on its customer's row.
            found[domain] = home or keys
        elif home:
            found[domain] = [e for e in holders if e in home or e[0].handle.access is not Access.VIEW]
    return {domain: each for domain, each in found.items() if each}
