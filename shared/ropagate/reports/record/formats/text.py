"""The record for a terminal. The appendix is left to `ropagate trace` and to the other formats."""

import textwrap
from collections.abc import Iterator

from ropagate.reports.escape import one_line
from ropagate.reports.record.cells import OUTSIDE, Facts, gaps_cell, lines, title_of
from ropagate.reports.record.fields import (
    NO_ACTIVITIES,
    OUTSIDE_INTRO,
    TITLE,
    USES_INTRO,
    activity_facts,
    brief_use_facts,
    edition_facts,
    organisation_facts,
    outside_facts,
    subtitle,
    summary_facts,
)
from ropagate.reports.record.further_fields import further_facts
from ropagate.reports.record.lists import (
    Grid,
    blind_spots_grid,
    claims_grid,
    decisions_grid,
    denials_grid,
    standing_grid,
)
from ropagate.reports.record.model import ActivityEntry, Record

_WIDTH = 110


def record_text(record: Record) -> str:
    text = [f"{TITLE} ({subtitle(record)})", "", *fact_lines(edition_facts(record) | organisation_facts(record))]
    text += [*_heading("Summary"), *fact_lines(summary_facts(record))]
    if not record.activities:
        text += ["", NO_ACTIVITIES]
    for entry in record.entries:
        text += _entry(record, entry)
    for build in (blind_spots_grid, claims_grid, denials_grid, decisions_grid, standing_grid):
        text += grid_lines(build(record))
    text += _heading("Scope")
    for statement in record.scope:
        text += textwrap.wrap(statement, _WIDTH, initial_indent="  - ", subsequent_indent="    ")
    return "\n".join(text) + "\n"


def fact_lines(facts: Facts, indent: int = 2) -> Iterator[str]:
    """Labels down the left, values wrapped beside them. A quiet line is a remark on the one before it."""
    shown = {label: cell for label, cell in facts.items() if cell}
    margin = indent + min(max(map(len, shown), default=0), _WIDTH // 2) + 2
    for label, cell in shown.items():
        values: list[str] = []
        for line in cell:
            if line.tone == "quiet" and values:
                values[-1] += f" ({one_line(line.text)})"
            else:
                values.append(one_line(line.text))
        lead = (" " * indent + label + "  ").ljust(margin)
        for value in values:
            for part in textwrap.wrap(value, _WIDTH - margin, break_long_words=False, break_on_hyphens=False):
                yield lead + part
                lead = " " * margin


def _heading(title: str) -> list[str]:
    return ["", one_line(title), "-" * min(len(title), _WIDTH)]


def _entry(record: Record, entry: ActivityEntry) -> Iterator[str]:
    gaps = {"Gaps": gaps_cell(record, entry.gaps) or lines("none")}
    if entry.name is None:
        yield from [*_heading(OUTSIDE), f"  {OUTSIDE_INTRO}", "", *fact_lines(outside_facts(entry) | gaps)]
    else:
        yield from [
            *_heading(f"Activity: {title_of(entry)}"),
            *fact_lines(activity_facts(entry) | further_facts(entry) | gaps),
        ]
        yield from ["", f"  {USES_INTRO}"] if entry.uses else []
    for facts in brief_use_facts(entry):
        yield from ["", f"  {one_line(facts.pop('Category')[0].text)}", *fact_lines(facts, indent=4)]


def grid_lines(grid: Grid) -> Iterator[str]:
    yield from _heading(grid.title)
    yield f"  {grid.intro if grid.rows else grid.when_empty}"
    for row in grid.rows:
        yield from ["", *fact_lines(row)]
