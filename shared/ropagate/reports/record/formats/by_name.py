"""The record as a file."""

from pydantic import TypeAdapter

from ropagate.errors import UnusableInput
from ropagate.reports.escape import one_line
from ropagate.reports.record.formats.csv import record_csv
from ropagate.reports.record.formats.text import record_text
from ropagate.reports.record.model import Record

MEDIA_TYPES = {
    "text": "text/plain; charset=utf-8",
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

# The formats that list every flow.
WITH_FLOWS = ("json", "html", "xlsx")


def render_record(record: Record, format: str) -> bytes:
    # Jinja and XlsxWriter are imported late, because every start of the API imports this module.
    match format:
        case "text":
            return record_text(record).encode()
        case "json":
            return TypeAdapter(Record).dump_json(record, indent=2) + b"\n"
        case "csv":
            return record_csv(record)
        case "html":
            from ropagate.reports.record.formats.html import record_html

            return record_html(record).encode()
        case "xlsx":
            from ropagate.reports.record.formats.xlsx import record_xlsx

            return record_xlsx(record)
    raise UnusableInput(f'The record has no format "{one_line(format)}".', f"Use one of: {', '.join(MEDIA_TYPES)}.")
