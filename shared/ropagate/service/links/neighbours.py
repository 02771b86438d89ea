"""Which other projects a build is linked with, and what it may know of them."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ropagate.digest import digest
from ropagate.privacy.projects.link import outline_of
from ropagate.privacy.projects.model import Published
from ropagate.review.build import Build
from ropagate.review.stored import dump_published, load_published
from ropagate.service.ports import Bucket
from ropagate.service.store.archive import fetch, in_parallel
from ropagate.service.store.items import StoredBuild
from ropagate.service.store.publications import Publication, ShortOutline, versions_needed


def short_outline(project: str, builds: Iterable[Build]) -> ShortOutline:
    return ShortOutline.of(outline_of(project, each.project, each.rules.policy) for each in builds)


@dataclass(frozen=True)
class Neighbours:
    project: str
    outline: ShortOutline
    publications: Mapping[str, Publication]
    bucket: Bucket
    is_pull_request: bool = False

    @cached_property
    def versions(self) -> dict[str, str]:
        return versions_needed(self.project, self.outline, self.publications)

    @cached_property
    def summaries(self) -> tuple[Published, ...]:
        """Each cut down to what concerns this project, so that no more can show, and no more makes it follow."""
        needed = [self.publications[name] for name in self.versions]
        inline = {each.taken: base64.b64decode(each.taken_inline) for each in needed}
        keys = [key for each in needed for key in each.halves_for(self.outline)]
        found = in_parallel(lambda key: inline.get(key) or fetch(self.bucket, key), keys)
        halves = dict(zip(keys, map(load_published, found), strict=True))
        return tuple(self._narrowed(each.project, halves.get(each.offered), halves.get(each.taken)) for each in needed)

    def _narrowed(self, project: str, offered: Published | None, taken: Published | None) -> Published:
        offered, taken = offered or Published(project), taken or Published(project)
        tables = tuple(table for table in offered.tables if any(self._reads(project, each) for each in table.names))
        held = {flow.category for table in tables for column in table.columns for flow in column.flows}
        held.update(*(table.shaped_by for table in tables))
        shown = offered if project in self.outline.policy_from else Published(project)
        return replace(
            shown,
            tables=tables,
            taken=tuple(each for each in taken.taken if self._is_own(each.name)),
            categories={name: each for name, each in offered.categories.items() if name in held},
        )

    def _reads(self, project: str, name: str) -> bool:
        """A table that a project left behind counts until another one builds it."""
        return self.outline.wants.has(name) and self._may_speak_for(project, name)

    def _is_own(self, name: str) -> bool:
        """A pull request that claims another project's table does not learn who reads it."""
        return self.outline.offers.has(name) and (not self.is_pull_request or self._may_speak_for(self.project, name))

    def _may_speak_for(self, project: str, name: str) -> bool:
        builders = [each.project for each in self.publications.values() if each.outline.offers.has(name)]
        return not builders or project in builders

    @cached_property
    def links(self) -> dict[str, str]:
        return {each.project: digest(dump_published(each).hex())[:16] for each in self.summaries}

    def changed_since(self, build: StoredBuild | None) -> list[str]:
        known = build.links if build else {}
        return sorted(name for name in {*known, *self.links} if known.get(name) != self.links.get(name))

    @property
    def reads(self) -> list[str]:
        return [each.project for each in self.summaries if each.tables]

    def as_fields(self, previous: StoredBuild | None) -> dict[str, object]:
        """For the StoredBuild that follows `previous`."""
        times = [self.publications[name].since for name in self.changed_since(previous)]
        times += [previous.linked_at] if previous and previous.linked_at else []
        return {"links": self.links, "reads": self.reads, "linked_at": max(times, default=None)}

    def are_outdated(self, publications: Mapping[str, Publication]) -> bool:
        return versions_needed(self.project, self.outline, publications) != self.versions

    def with_outline(self, outline: ShortOutline) -> "Neighbours":
        return self if outline == self.outline else replace(self, outline=outline)


def beside(build: Build, others: tuple[Published, ...]) -> Build:
    return replace(build, rules=replace(build.rules, others=others))
