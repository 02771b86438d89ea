"""Where personal data is, for `ropagate trace`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache, lru_cache, partial

from ropagate.privacy.flow import Form, Origin, forms_of, origins_of
from ropagate.privacy.model import FORM_RANK, Analysis, ColumnFacts, Flow, Table
from ropagate.privacy.open_items import open_items
from ropagate.reports.escape import one_line
from ropagate.reports.findings import folded
from ropagate.reports.organisation import onward_words, readers_of, tables_in_use
from ropagate.review.wording import origin_named
from ropagate.text import counted, listing

Json = dict[str, object]

_MOST_NAMES = 5
_NOTHING_MARKED = (
    "No column is marked as personal data, which does not mean that none holds any.\n"
    "`ropagate suggest` lists likely ones, with the YAML that marks them."
)


def trace_json(analysis: Analysis) -> Json:
    return {
        "format_version": 1,
        "nodes": {uid: _table_json(analysis.tables[uid]) for uid in sorted(analysis.tables)},
        "exposures": {
            uid: {"reads": exposure.tables, "categories": _exposed(analysis, exposure.tables)}
            for uid, exposure in analysis.exposures.items()
        },
        "blind_spots": [
            {"node": spot.node, "kind": spot.kind, "reason": spot.reason, "reads": spot.reads}
            for spot in analysis.blind_spots
        ],
        "open_items": [asdict(item) for item in open_items(analysis)],
        "findings": [asdict(finding) for finding in analysis.findings],
    }


def _table_json(table: Table) -> Json:
    return {
        "columns": {name: _column_json(column) for name, column in table.columns.items()},
        "shaped_by": table.shaped_by,
        "activities": table.activities,
        "linked": table.linked,
        **(
            {"upstream": [{"project": project, "node": uid} for project, uid in table.upstream]}
            if table.upstream
            else {}
        ),
        **({"downstream": [each._asdict() for each in readers_of(table)]} if table.onward else {}),
    }


def _column_json(column: ColumnFacts) -> Json:
    if not (column.flows or column.ended):
        return {"personal_data": []}
    held: Json = {"personal_data": _data_json(*_arrivals(column.flows))}
    if column.came_from:
        held |= {"came_from": column.came_from, "collected_for": column.collected_for}
    if column.reidentified_by:
        held["reidentified_by"] = column.reidentified_by
    if column.ended:
        held["anonymised"] = {"reason": column.anonymised, "ends": sorted({each.category for each in column.ended})}
    return held


def _arrivals(flows: Sequence[Flow]) -> tuple[tuple[Origin, ...], tuple[Form, ...]]:
    """Many columns have the same, and share what is made of them."""
    return tuple(origins_of(flows)), forms_of(flows)


@lru_cache(maxsize=256)
def _data_json(origins: tuple[Origin, ...], forms: tuple[Form, ...]) -> list[Json]:
    return [
        {
            "category": category,
            "form": arrivals[0][1],
            "origins": [{"node": origin.node, "column": origin.column, "form": form} for origin, form in arrivals],
        }
        for category, arrivals in _by_category(origins, forms).items()
    ]


@lru_cache(maxsize=256)
def _by_category(origins: tuple[Origin, ...], forms: tuple[Form, ...]) -> dict[str, list[tuple[Origin, Form]]]:
    """Within a category, the most exposed comes first."""
    grouped: dict[str, list[tuple[Origin, Form]]] = {}
    for each in sorted(zip(origins, forms, strict=True), key=lambda each: (each[0].category, FORM_RANK[each[1]])):
        grouped.setdefault(each[0].category, []).append(each)
    return grouped


def _exposed(analysis: Analysis, tables: tuple[str, ...]) -> list[str]:
    return sorted({flow.category for uid in tables for flow in analysis.tables[uid].samples})


def warnings(analysis: Analysis) -> Iterator[str]:
    return (f"Warning: {one_line(line)}" for line in folded(analysis.findings))


def trace_text(analysis: Analysis) -> str:
    relations = [table for table in tables_in_use(analysis) if not table.is_ephemeral]
    shown = [table for table in relations if table.samples or table.shaped_by or table.linked or _claims(table)]
    named = cache(partial(origin_named, analysis))
    blocks = ["\n".join(_table_lines(analysis, table, named)) for table in shown]
    if analysis.blind_spots:
        blocks.append("\n".join(["Blind spots", *_blind_spot_lines(analysis)]))
    if items := open_items(analysis):
        lines = (
            f"  {item.category} in {item.activity or 'no activity'} ({counted(item.flows, 'flow')}): {item.summary}"
            for item in items
        )
        blocks.append("\n".join(["Open items", *map(_safe, lines)]))
    holding = sum(bool(table.samples) for table in relations)
    columns = sum(bool(column.flows) for table in relations for column in table.columns.values())
    shaped = sum(bool(table.shaped_by and not table.samples) for table in relations)
    linked = sum(bool(table.linked and not table.samples and not table.shaped_by) for table in relations)
    total = (
        f"Personal data is in {counted(columns, 'column')} of {counted(holding, 'table')} "
        f"out of {len(relations):,}{f', and shapes the rows of {shaped:,} more' if shaped else ''}; "
        f"{f'{linked:,} more linked by a key; ' if linked else ''}"
        f"{counted(len(analysis.blind_spots), 'blind spot')}."
    )
    return "\n\n".join([*blocks, total if any(table.samples or _claims(table) for table in shown) else _NOTHING_MARKED])


def _claims(table: Table) -> list[ColumnFacts]:
    return [column for column in table.columns.values() if column.ended]


def _table_lines(analysis: Analysis, table: Table, named: Callable[[Origin], str]) -> Iterator[str]:
    builder = f"built by {' or '.join(project for project, _ in table.upstream)}" if table.upstream else ""
    yield _safe(f"{table.name} ({builder or table.materialized or table.kind})")
    rows = [
        (name, category, arrivals[0][1], listing((named(each) for each, _ in arrivals if each in arriving), 3))
        for name, column in table.columns.items()
        if (arriving := {flow.origin for flow in column.flows if flow.via}) or column.flows
        for category, arrivals in _by_category(*_arrivals(column.flows)).items()
    ]
    name_width, category_width = (max((len(row[place]) for row in rows), default=0) for place in (0, 1))
    for name, category, form, origins in rows:
        origins = origins or listing(table.columns[name].came_from, 3)
        source = f"from {origins}" if origins else "marked here"
        yield _safe(f"  {name:{name_width}}  {category:{category_width}}  {form:13}  {source}")
    for column in _claims(table):
        claim = "to hold no personal data" if column.denies_trace else "to be anonymous"
        yield _safe(f"  {column.name} is claimed {claim}: {column.anonymised}")
    for column in table.columns.values():
        if column.reidentified_by:
            yield _safe(f"  {column.name} is re-identified by {column.reidentified_by}")
    if table.linked_flow:
        yield _safe(f"  linked to people by {listing(table.linked)}")
    if table.shaped_by:
        yield _safe(f"  rows shaped by {', '.join(table.shaped_by)}")
    if table.exposures:
        yield _safe(f"  read by {', '.join(analysis.exposures[uid].name for uid in table.exposures)}")
    if table.onward:
        yield _safe(f"  goes on to {', '.join(onward_words(readers_of(table)))}")


def _blind_spot_lines(analysis: Analysis) -> Iterator[str]:
    """Each that reads personal data has a line. The others share one for each reason."""
    others: dict[str, list[str]] = defaultdict(list)
    for spot in analysis.blind_spots:
        name = table.name if (table := analysis.tables.get(spot.node)) else spot.node.split(".", 2)[-1]
        if categories := _exposed(analysis, tuple(uid for uid in spot.reads if uid in analysis.tables)):
            yield _safe(f"  {name}: {spot.reason} Reads {', '.join(categories)}.")
        else:
            others[spot.reason].append(name)
    for reason, names in others.items():
        yield _safe(f"  {listing(names, _MOST_NAMES)}: {reason} No marked data is read.")


def _safe(line: str) -> str:
    """A name with a line break in it must not pass for a line of the report."""
    return line.replace("\n", " ")
