"""The record as a workbook."""

import io
from datetime import UTC, datetime, time

from xlsxwriter import Workbook

from ropagate.reports import labels
from ropagate.reports.record import fields, lists
from ropagate.reports.record.cells import Facts, lines
from ropagate.reports.record.formats.worksheet import SIDEWAYS_PAGE, Sheet, Styles
from ropagate.reports.record.model import Record

# Excel's 1,048,576 rows, less room for the last entry, which may itself run over many rows.
MAX_ROWS = 1_000_000

_GRIDS = (
    lists.activities_grid,
    lists.uses_grid,
    lists.details_grid,
    lists.outside_grid,
    lists.gaps_grid,
    lists.blind_spots_grid,
    lists.claims_grid,
    lists.denials_grid,
    lists.decisions_grid,
    lists.standing_grid,
    lists.tables_grid,
    lists.linked_grid,
    lists.flows_grid,
)
_NARROWEST, _USUAL, _WIDEST = 13, 20, 56


def record_xlsx(record: Record) -> bytes:
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as book:
        day = datetime.combine(record.provenance.generated_at.astimezone(UTC).date(), time(), UTC)
        book.set_properties({"title": fields.TITLE, "created": day})
        book.set_custom_property("ropagate format version", record.format_version)
        styles = Styles(book)
        footer = f"{fields.TITLE}, {labels.day_words(day)}"
        _about(Sheet(book, styles, "About", (30, 80), footer), record)
        for build in _GRIDS:
            _listing(book, styles, build(record), footer)
    return output.getvalue()


def _about(sheet: Sheet, record: Record) -> None:
    sheet.add_banner(fields.TITLE, "title")
    sheet.add_banner(fields.subtitle(record), "intro")
    sections: dict[str, Facts] = {
        "Who and when": fields.organisation_facts(record) | fields.edition_facts(record),
        "Summary": fields.summary_facts(record),
        "Scope": {"What this record covers": lines(*record.scope)},
        "Words used in this record": fields.glossary(),
    }
    for heading, labelled in sections.items():
        sheet.skip_row()
        sheet.add_headings([heading, ""])
        for label, cell in labelled.items():
            sheet.add_row([lines(label), cell])


def _listing(book: Workbook, styles: Styles, grid: lists.Grid, footer: str) -> None:
    if not grid.rows:
        sheet = Sheet(book, styles, grid.title, (100,), footer)
        sheet.add_banner(grid.title, "title")
        sheet.add_banner(grid.when_empty, "intro")
        return
    widths = _widths(grid.rows)
    done = part = 0
    while done < len(grid.rows):
        part += 1
        sheet = Sheet(book, styles, grid.title if part == 1 else f"{grid.title} ({part})", widths, footer)
        sheet.add_headings(list(grid.rows[0]))
        while done < len(grid.rows) and sheet.rows < MAX_ROWS:
            sheet.add_row(list(grid.rows[done].values()))
            done += 1
        sheet.finish_as_list(grid.intro)


def _widths(rows: list[Facts]) -> list[int]:
    """As wide as the text. Then the widest give way, until the sheet can be read on paper."""
    longest = (max((len(line.text) for row in rows for line in row[label]), default=0) for label in rows[0])
    widths = [max(_NARROWEST, min(_WIDEST, length + 3)) for length in longest]
    while sum(widths) > max(SIDEWAYS_PAGE, _USUAL * len(widths)):
        widths[widths.index(max(widths))] -= 1
    return widths
