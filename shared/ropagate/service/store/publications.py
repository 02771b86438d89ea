"""What each project's newest default-branch build tells the others. One query gives the outlines of all."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Self

from pydantic import AwareDatetime, BaseModel

from ropagate.digest import digest
from ropagate.privacy.projects.model import Outline
from ropagate.service.ports import ItemStore, Key, Row
from ropagate.service.store.items import Stored

PUBLISHED = "PUBLISHED"
# These are part of the stored format. Six bytes are eight characters.
_HASH_BYTES, _HASH_LENGTH = 6, 8
# An item holds 400 KB.
_MOST_OFFERED, _MOST_OTHERS = 30_000, 7_000


def hashed(name: str) -> str:
    return base64.b64encode(hashlib.blake2b(name.encode(errors="replace"), digest_size=_HASH_BYTES).digest()).decode()


class Names(BaseModel):
    """Hashes, one after the other. Without any text it stands for more names than fit, and so for every name."""

    text: str | None

    @classmethod
    def of(cls, names: Iterable[str], most: int = _MOST_OTHERS) -> Self:
        hashes = sorted(set(map(hashed, names)))
        return cls(text="".join(hashes) if len(hashes) <= most else None)

    @cached_property
    def hashes(self) -> frozenset[str]:
        text = self.text or ""
        return frozenset(text[start : start + _HASH_LENGTH] for start in range(0, len(text), _HASH_LENGTH))

    def has(self, name: str) -> bool:
        return self.text is None or hashed(name) in self.hashes

    def meets(self, other: "Names") -> bool:
        if self.text is None or other.text is None:
            return "" not in (self.text, other.text)
        return not self.hashes.isdisjoint(other.hashes)


class ShortOutline(BaseModel):
    offers: Names
    wants: Names
    policy_from: tuple[str, ...] = ()

    @classmethod
    def of(cls, outlines: Iterable[Outline]) -> Self:
        """One for all of them."""
        outlines = list(outlines)
        return cls(
            offers=Names.of((name for each in outlines for name in each.offers), _MOST_OFFERED),
            wants=Names.of(name for each in outlines for name in each.wants),
            policy_from=tuple(sorted({each.policy_from for each in outlines if each.policy_from})),
        )


class Publication(Stored, BaseModel):
    """It is written in the project's own transaction, with the build that it is from."""

    project: str
    # The project's version at which it was written.
    sequence: int
    outline: ShortOutline
    # The tables that it no longer builds, and that may still be read.
    left: Names
    # Keys in the bucket: the half of its summary for those who read its tables, and for those whose tables it reads.
    offered: str
    taken: str
    # The second itself in base64, if it is small. A project that many read would otherwise fetch one for each.
    taken_inline: str = ""
    # When the summary came to be as it is, by the time of the commit that made it so.
    since: AwareDatetime
    # By other project: the version of its summary that this one was made with.
    read: dict[str, str] = {}

    @staticmethod
    def key(project: str) -> Key:
        return Key(PUBLISHED, project)

    def row(self) -> Row:
        return Row(self.key(self.project), self.model_dump_json())

    def halves_for(self, reader: ShortOutline) -> list[str]:
        """The keys of what a project of that outline needs."""
        is_upstream = self.project in reader.policy_from or any(
            map(reader.wants.meets, (self.outline.offers, self.left))
        )
        return [self.offered] * is_upstream + [self.taken] * self.outline.wants.meets(reader.offers)


def publications_in(table: ItemStore) -> dict[str, Publication]:
    return {each.project: each for each in map(Publication.of, table.query(PUBLISHED))}


def version_of(keys: Iterable[str]) -> str:
    """A key ends with the hash of its content."""
    return " ".join(key.rpartition("/")[2] for key in keys)


def versions_needed(project: str, outline: ShortOutline, publications: Mapping[str, Publication]) -> dict[str, str]:
    halves = {name: each.halves_for(outline) for name, each in publications.items() if name != project}
    return {name: version_of(keys) for name, keys in halves.items() if keys}


def behind(publications: Mapping[str, Publication], projects: Iterable[str] = ()) -> dict[str, str]:
    """Each with a digest of what it has to follow. One of the `projects` is also behind if it never published."""
    found = dict.fromkeys(sorted(set(projects) - publications.keys()), "")
    for name, own in publications.items():
        if (needed := versions_needed(name, own.outline, publications)) != own.read:
            found[name] = digest([own.sequence, needed])
    return found
