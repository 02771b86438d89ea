"""Pointers that go from one dbt project to the next, so that one script can follow a person's keys through all."""

from collections.abc import Mapping
from dataclasses import replace

from ropagate.lineage.model import ColumnRef
from ropagate.privacy.handles.copies import ref_of
from ropagate.privacy.handles.model import Handle, Pointer
from ropagate.privacy.model import Analysis
from ropagate.privacy.projects.link import Links
from ropagate.privacy.projects.model import Published

# Pointers that went round a cycle might never settle.
_MOST_CROSSINGS = 8


def in_organisation(project: str, handle: Handle) -> tuple[Pointer, ...]:
    """Under names that mean the same in every project. Only a table's name has a dot, unlike a category's."""

    def named(name: str) -> str:
        return f"{project}: {name}" if "." in name and ": " not in name else name

    return tuple(
        replace(
            each,
            domain=named(each.domain),
            first_in=named(each.first_in),
            hash_of=named(each.hash_of),
            unites=tuple(map(named, each.unites)),
        )
        for each in (handle.pointers if handle.crossed_pointers is None else handle.crossed_pointers)
    )


def with_pointers(summary: Published, analysis: Analysis, links: Links) -> Published:
    """`analysis` has handles."""
    crossings: dict[str, int] = {}
    for uid, table in analysis.tables.items():
        entering = (min(above.crossings + 1, _MOST_CROSSINGS) for _, above in links.upstream.get(uid, ()))
        crossings[uid] = max((*entering, *(crossings.get(each, 0) for each in table.reads)), default=0)
    tables = []
    for offered in summary.tables:
        handle, count = analysis.tables[offered.unique_id].handle, crossings[offered.unique_id]
        pointers = in_organisation(summary.project, handle) if handle and count < _MOST_CROSSINGS else ()
        tables.append(replace(offered, pointers=pointers, crossings=count))
    return replace(summary, tables=tuple(tables))


def crossing_pointers(links: Links) -> Mapping[ColumnRef, Pointer]:
    """Where several projects claim a table, none is believed: a wrong pointer would erase somebody else."""
    return {
        ref_of(uid, pointer.column): replace(pointer, column="", within=tuple(map(str.lower, pointer.within)))
        for uid, claims in links.upstream.items()
        if len(claims) == 1
        for pointer in claims[0][1].pointers
    }
