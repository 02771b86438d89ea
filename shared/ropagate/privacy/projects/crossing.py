"""What crosses a link: marks and keys come down, and readers are known above."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ropagate.artifacts.model import NodeKind
from ropagate.lineage.model import UNLISTED, ColumnRef, Lineage
from ropagate.privacy.flows.placement import Mark
from ropagate.privacy.model import FORM_RANK, LINKED, Form, Onward, Origin, PersonKey, Table
from ropagate.privacy.projects.link import Links
from ropagate.privacy.projects.model import Offered


def offered_in(links: Links, node: str, column: str) -> Iterator[Offered]:
    """A column that the other project does not list is one of its unlisted ones."""
    for _, table in links.upstream.get(node, ()):
        named = [each for each in table.columns if each.name.lower() == column.lower()]
        for each in named or (each for each in table.columns if each.name == UNLISTED):
            yield from each.flows


def crossing_names(links: Links) -> dict[str, set[str]]:
    names = {uid: {each.name for each in links.columns(uid) if each.flows} - {UNLISTED} for uid in links.upstream}
    return {uid: found for uid, found in names.items() if found}


def crossing_marks(links: Links, lineage: Lineage) -> Iterator[Mark]:
    for uid in links.upstream:
        for column in lineage.relations[uid].columns if uid in lineage.relations else ():
            narrowest_first = sorted(offered_in(links, uid, column.name), key=lambda each: -FORM_RANK[each.form])
            for category, form in {each.category: each.form for each in narrowest_first}.items():
                yield Mark(ColumnRef(uid, column.name), (), Origin(uid, column.name, category), form)


def crossing_keys(links: Links) -> Mapping[tuple[str, str], PersonKey]:
    return {
        (uid, each.name.lower()): each.key._replace(node=uid, column=each.name)
        for uid in links.upstream
        for each in links.columns(uid)
        if each.key
    }


def with_links(table: Table, links: Links) -> Table:
    uid = table.unique_id
    if uid in links.upstream:
        columns = dict(table.columns)
        for name, column in table.columns.items():
            if offered := list(offered_in(links, uid, name)):
                purposes = tuple(sorted({purpose for each in offered for purpose in each.purposes}))
                origins = tuple(sorted({each.origin for each in offered}))
                columns[name] = replace(column, came_from=origins, collected_for=purposes)
        ids = tuple((project, each.unique_id) for project, each in links.upstream[uid])
        return replace(table, columns=columns, upstream=ids, is_borrowed=_is_borrowed(table, links))
    return replace(table, onward=_onward(table, links)) if uid in links.downstream else table


def _is_borrowed(table: Table, links: Links) -> bool:
    """dbt-loom adds every model of the other project, read or not, so an activity's "*" says nothing of a model."""
    if table.exposures or (table.activities and table.kind is NodeKind.SOURCE):
        return False
    return all(
        {flow.category for flow in column.flows} <= {each.category for each in offered_in(links, table.unique_id, name)}
        for name, column in table.columns.items()
    )


def _onward(table: Table, links: Links) -> tuple[Onward, ...]:
    carried: dict[Onward, set[str]] = {}
    for taken in links.downstream[table.unique_id]:
        for name, column in table.columns.items():
            held = {flow.category for flow in column.flows if flow.form is not Form.AGGREGATED}
            if column.finds_person:
                held |= {LINKED, *table.shaped_by}
            unlisted = [each for found in taken.columns.values() for each in found] if name == UNLISTED else []
            for each in (*taken.columns.get(name.lower(), taken.others), *unlisted) if held else ():
                carried.setdefault(each, set()).update(held)
    return tuple(sorted(each._replace(categories=tuple(sorted(held))) for each, held in carried.items()))
