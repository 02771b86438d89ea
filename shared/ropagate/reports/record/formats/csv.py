"""The record as one flat table: a row for each category in each activity, each complete in itself."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

from ropagate.labels import spaced
from ropagate.reports import labels
from ropagate.reports.escape import one_line
from ropagate.reports.record.cells import (
    CONDITIONS,
    OUTSIDE,
    Cell,
    Facts,
    gaps_cell,
    lines,
    source_words,
    title_of,
    use_cell,
)
from ropagate.reports.record.fields import activity_facts, controller_facts, edition_facts, use_facts
from ropagate.reports.record.further_fields import FURTHER_LABELS, further_facts, purpose_facts
from ropagate.reports.record.model import ActivityEntry, Record, Use

_OBLIGATIONS = {
    "purpose": "Purpose",
    "legal_basis": "Legal basis",
    **CONDITIONS,
    "retention_days": "Retention",
    "transfer": "Transfers outside the EEA",
}
COLUMNS = (
    "Activity",
    "Category",
    "Category id",
    "Held as",
    "Data subjects",
    *_OBLIGATIONS.values(),
    "Retention in days",
    "Values come from",
    "Recipients",
    "Source of the data",
    "Security measures",
    "Impact assessment",
    "Owner",
    "Review",
    "Gaps",
    "Blind spots",
    "Tables",
    "Controller",
    "Data protection officer",
    "Representative",
    "Joint controllers",
    "Project",
    "Written on",
    "As things stood on",
    "Build",
    "Build date",
    "Code version",
    "Scope",
)
_LATER_COLUMNS = (
    "Audit log's last hash",
    "Processor",
    "Categories of processing",
    "Collected for",
    "Why that is compatible",
    "Screening",
    "Next review",
    "Changed since the last review",
    "Linked tables",
)

# Where a spreadsheet would begin a formula: at the start of a cell, or, where it splits at semicolons, after one.
_FORMULA_START = re.compile('(?:^|(?<=;))(?=[ "]*[=+\\-@\uff1d\uff0b\uff0d\uff20])')


def record_csv(record: Record) -> bytes:
    common = controller_facts(record) | edition_facts(record) | {"Scope": lines(" ".join(record.scope))}
    rows = [row for entry in record.entries for row in _rows(record, entry)]
    # Newer columns come last, so that an import which goes by position keeps working.
    columns = (*COLUMNS, *_LATER_COLUMNS, *FURTHER_LABELS, "Retention checks")
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(columns)
    for row in rows or [{"Gaps": lines("No activities are declared, and no personal data is marked.")}]:
        cells = common | row
        writer.writerow(_text(cells.get(column, ())) for column in columns)
    # Without the byte order mark, Excel garbles every accent.
    return output.getvalue().encode("utf-8-sig")


def _text(cell: Cell) -> str:
    return _FORMULA_START.sub("'", "; ".join(one_line(line.text) for line in cell))


def _rows(record: Record, entry: ActivityEntry) -> Iterator[Facts]:
    activity = {"Activity": lines(title_of(entry))} | activity_facts(entry) | further_facts(entry)
    if entry.controller:
        record = replace(record, controller=entry.controller, gaps=())
    activity |= controller_facts(record) | {"Project": lines(record.project)} | edition_facts(record, entry.project)
    linked = [table.name for table in record.linked_tables if title_of(entry) in (table.activities or (OUTSIDE,))]
    activity["Linked tables"] = lines(labels.some_of(linked, 200))
    if entry.details.on_behalf_of:
        activity |= {"Processor": controller_facts(record)["Controller"], "Controller": activity["As processor for"]}
    if not entry.uses:
        yield activity | {"Category": activity["Categories of data"], "Gaps": gaps_cell(record, entry.gaps)}
    for use in entry.uses:
        yield activity | use_facts(use, entry.parties) | purpose_facts(entry, [use]) | _use_columns(record, entry, use)


def _use_columns(record: Record, entry: ActivityEntry, use: Use) -> Facts:
    category, days = use.category.id, use.obligations.retention_days
    # Those of the use itself, and those of the activity that no use has.
    of_uses = {gap.message for each in entry.uses for gap in each.gaps}
    general = [gap for gap in entry.gaps if gap.message not in of_uses and category in (gap.categories or (category,))]
    spots = [spot for spot in record.blind_spots if category in spot.categories]
    return {
        **{label: use_cell(use, field) for field, label in _OBLIGATIONS.items()},
        "Category id": lines(category),
        "Retention in days": lines(None if days is None else str(days)),
        "Values come from": lines(
            *(f"{label}: {words}" for field, label in _OBLIGATIONS.items() if (words := source_words(use, field)))
        ),
        "Gaps": lines(*(gap.message for gap in (*use.gaps, *general))),
        "Blind spots": lines(labels.some_of([f"{spot.table} ({spaced(spot.kind)})" for spot in spots], 100)),
        "Tables": lines(labels.some_of(use.tables, 200)),
    }
