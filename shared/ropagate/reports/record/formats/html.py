"""The record as one HTML file that needs nothing else, for the screen and for paper."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ropagate.reports.escape import terminal_text
from ropagate.reports.record import cells, fields, further_fields, lists
from ropagate.reports.record.model import Record
from ropagate.text import counted

_TEMPLATES = files("ropagate.reports.record.formats") / "templates"


def record_html(record: Record) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((_TEMPLATES / "record.html").read_text("utf-8"))
    page = template.render(
        record=record,
        style=Markup((_TEMPLATES / "record.css").read_text("utf-8")),
        cells=cells,
        fields=fields,
        further_fields=further_fields,
        lists=lists,
        counted=counted,
        wrapping=_wrapping,
    )
    return terminal_text(page)


def _wrapping(text: str) -> str:
    """Browsers break dates at their hyphens, and let one long name push a table off the page."""
    if len(text) <= 12:
        return " short"
    return " long" if max(map(len, text.split()), default=0) > 24 else ""
