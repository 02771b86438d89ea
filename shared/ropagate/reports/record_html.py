"""The record as one HTML file that needs nothing else, for the screen and for paper."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ropagate.reports import record_cells, record_facts, record_grids, record_words
from ropagate.reports.escape import terminal_text
from ropagate.reports.record_cells import Facts, lines
from ropagate.reports.record_model import ActivityEntry, Record

_TEMPLATES = files("ropagate.reports") / "templates"


def record_html(record: Record) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((_TEMPLATES / "record.html").read_text("utf-8"))
    page = template.render(
        record=record,
        style=Markup((_TEMPLATES / "record.css").read_text("utf-8")),
        cells=record_cells,
        facts=record_facts,
        grids=record_grids,
        use_rows=_use_rows,
    )
    return terminal_text(page)


def _use_rows(entry: ActivityEntry) -> list[Facts]:
    """Few enough columns for upright paper: what the entry's heading already says of all its data is not repeated."""
    shared_purpose = entry.name is not None and len({use.obligations.purpose for use in entry.uses}) == 1
    rows = []
    for use in entry.uses:
        facts = record_facts.use_facts(use)
        facts["Held as"] += lines(f"in {record_words.some_of(use.tables, 2)}", tone="quiet")
        for label in ("Tables", "Recipients", *(("Purpose",) if shared_purpose else ())):
            del facts[label]
        rows.append(facts)
    return rows
