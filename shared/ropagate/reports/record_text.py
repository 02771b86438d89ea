"""The record for a terminal. The appendix is left to `ropagate trace` and to the other formats."""

import textwrap
from collections.abc import Iterator

from ropagate.reports.escape import one_line
from ropagate.reports.record_cells import Facts, gaps_cell, lines, title_of
from ropagate.reports.record_facts import (
    NO_ACTIVITIES,
    OUTSIDE_INTRO,
    SUBTITLE,
    TITLE,
    activity_facts,
    controller_facts,
    edition_facts,
    summary_facts,
    use_facts,
)
from ropagate.reports.record_grids import Grid, blind_spots_grid, decisions_grid
from ropagate.reports.record_model import ActivityEntry, Record

_WIDTH = 110


def record_text(record: Record) -> str:
    text = [f"{TITLE} ({SUBTITLE})", "", *fact_lines(edition_facts(record) | controller_facts(record))]
    text += [*_heading("Summary"), *fact_lines(summary_facts(record))]
    if not record.activities:
        text += ["", NO_ACTIVITIES]
    for entry in record.entries:
        text += _entry(record, entry)
    text += [*_grid(blind_spots_grid(record)), *_grid(decisions_grid(record)), *_heading("Scope")]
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
    if entry.name is None:
        yield from [*_heading(title_of(entry)), f"  {OUTSIDE_INTRO}"]
    else:
        yield from _heading(f"Activity: {entry.name}")
        yield from fact_lines(activity_facts(entry) | {"Gaps": gaps_cell(record, entry.gaps) or lines("none")})
    for use in entry.uses:
        facts = use_facts(use)
        yield from ["", f"  {one_line(facts.pop('Category')[0].text)}"]
        yield from fact_lines(facts, indent=4)


def _grid(grid: Grid) -> Iterator[str]:
    yield from _heading(grid.title)
    yield f"  {grid.intro if grid.rows else grid.when_empty}"
    for row in grid.rows:
        yield from ["", *fact_lines(row)]
