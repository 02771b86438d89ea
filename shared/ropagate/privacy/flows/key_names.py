"""What a column's name, and the tables of the whole project, say about whose key it is."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from ropagate.artifacts.model import Node, Project
from ropagate.privacy.model import PersonKey
from ropagate.privacy.policy.globs import glob

_KEY_NAME = re.compile(r"(?:(.+)_)?(?:id|key|uuid|guid|pk|sk)|(.+)_(?:no|nr|num|number|ref)")
_PEOPLE = frozenset({
    "applicant", "author", "buyer", "candidate", "client", "contact", "customer", "driver", "employee", "guest",
    "individual", "lead", "member", "patient", "person", "student", "subscriber", "user", "visitor", "worker",
})  # fmt: skip
_TABLE_AFFIXES = frozenset({"stg", "dim", "int", "fct", "base", "raw", "src", "tmp", "data", "history", "snapshot"})


@dataclass(frozen=True)
class KeyNames:
    # For each thing whose key leads to a person, such as "customer" or "order": in how many steps.
    steps: Mapping[str, int] = field(default_factory=dict)
    # The same for the tables whose rows are such things, although they hold no identifier.
    tables: Mapping[str, int] = field(default_factory=dict)
    # Tables that are flagged as a whole with Article 9 or 10 data. Having a row in one is such data.
    special: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The keys in other projects' tables, by node and lower-case column.
    crossed: Mapping[tuple[str, str], PersonKey] = field(default_factory=dict)

    def joined(self, other: "KeyNames") -> "KeyNames":
        """What either build knows. Learning that something is a key, or forgetting it, changes no data."""
        return KeyNames(
            {**other.steps, **self.steps},
            {**other.tables, **self.tables},
            {**other.special, **self.special},
            {**other.crossed, **self.crossed},
        )

    def entity_of_key(self, name: str) -> str | None:
        """What a key's name says it is the key of: empty for a bare `id`, None for a name that is no key's."""
        if name not in self._entities:
            folded = name.lower()
            stem = folded[:-2] if folded.endswith("id") and folded[:-2] in self.steps else _stem(folded)
            self._entities[name] = stem and stem.rpartition("_")[2]
        return self._entities[name]

    @cached_property
    def _entities(self) -> dict[str, str | None]:
        return {}


def key_names(
    project: Project,
    with_identifiers: Collection[str],
    stored: Mapping[str, Collection[str]],
    dismissed: Collection[str],
    special: Mapping[str, tuple[str, ...]],
) -> KeyNames:
    """`stored` has the known columns of each source and seed, in lower case."""
    steps = dict.fromkeys(_PEOPLE | {entity_of_table(project.nodes[uid].name) for uid in with_identifiers}, 0)
    nodes = {uid: project.nodes[uid] for uid in stored}
    # `owner_user_id` only mentions a person. `user_id` says whose row it is.
    owners = {
        uid: {_stem(name) or name.removesuffix("id") for name in names if not fits(dismissed, nodes[uid], name)}
        - set(names)
        for uid, names in stored.items()
    }
    tables = {uid: 0 for uid, node in nodes.items() if uid in with_identifiers or _is_named_for_people(node)}
    for step in range(1, len(nodes) + 1):
        owned = [
            uid
            for uid, node in nodes.items()
            if uid not in tables and (owners[uid] & steps.keys() or tables.keys() & node.foreign_keys.values())
        ]
        if not owned:
            break
        tables |= dict.fromkeys(owned, step)
        # `user_roles` does not make `role_id` a person's key, if roles are things of their own.
        others = {entity_of_table(node.name) for uid, node in nodes.items() if uid not in tables}
        for uid in owned:
            entity = entity_of_table(nodes[uid].name)
            if entity not in others and _has_key_of_its_own(nodes[uid], entity, stored[uid]):
                steps.setdefault(entity, step)
    return KeyNames(steps, tables, special)


def _is_named_for_people(node: Node) -> bool:
    return entity_of_table(node.name) in _PEOPLE


def _has_key_of_its_own(node: Node, entity: str, columns: Collection[str]) -> bool:
    named = [name for name in columns if _stem(name) == entity]
    if not named or "id" in columns:
        return not named
    return len(_words(node.name)) == 1 or named[0] in (next(iter(columns)), *map(str.lower, node.keys))


def fits(patterns: Iterable[str], node: Node, column: str) -> bool:
    """Whether a pattern of the policy, COLUMN or TABLE.COLUMN, speaks of this column."""
    return any(
        glob(pattern)(name)
        for pattern in patterns
        for name in (column, f"{node.name}.{column}", f"{node.label}.{column}")
    )


@lru_cache(maxsize=1 << 14)
def _stem(name: str) -> str | None:
    match = _KEY_NAME.fullmatch(name)
    return (match[1] or match[2] or "") if match else None


def _words(table: str) -> list[str]:
    return [word for word in table.lower().split("_") if word and word not in _TABLE_AFFIXES] or [table]


def entity_of_table(table: str) -> str:
    word = _words(table)[-1]
    return "person" if word == "people" else re.sub(r"ies$", "y", word).removesuffix("s") or table
