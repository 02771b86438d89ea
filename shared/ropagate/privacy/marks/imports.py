"""Reads what a warehouse's classifier found, from a CSV file in one of four layouts."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from ropagate.artifacts.decode import decode_text
from ropagate.errors import UnusableInput
from ropagate.privacy.marks.classes import NOT_PERSONAL, category_of_class
from ropagate.privacy.marks.meta import read_bare_tag, read_meta
from ropagate.privacy.marks.meta_values import Said, Vocabulary, is_false
from ropagate.privacy.spelling import by_spelling, squash, unquoted

_FIELDS = by_spelling(
    {
        "database": "database_name object_database catalog catalog_name table_catalog dataset_project_id project_id",
        "schema": "schema_name object_schema table_schema dataset dataset_id",
        "table": "table_name object_name table_id model relation",
        "column": "column_name",
        "category": "categories gdpr_category pii_category pii_type",
        "class": "column_info_type_info_type_name info_type_name info_type semantic_category class_tag",
        "tag_name": "",
        "tag_value": "",
        "domain": "",
        "deleted": "object_deleted",
    }
)
_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 50
# Sample values can be long.
csv.field_size_limit(max(csv.field_size_limit(), 16 * 2**20))


@dataclass(frozen=True, slots=True, order=True)
class Classification:
    file: str
    database: str
    schema: str
    table: str
    column: str
    category: str

    @property
    def relation(self) -> str:
        return ".".join(filter(None, (self.database, self.schema, self.table)))


def read_classifications(data: bytes, name: str, vocabulary: Vocabulary) -> list[Classification]:
    found = set()
    for line, row in _rows(decode_text(data, name), name):
        if squash(row.get("domain", "")) not in ("", "column") or not _is_blank(row.get("deleted", "")):
            continue
        for category in _categories(row, vocabulary):
            if row["table"] and row["column"]:
                place = (row.get("database", ""), row.get("schema", ""), row["table"], row["column"])
                found.add(Classification(name, *place, category))
            elif "tag_name" not in row or row.get("domain"):
                raise UnusableInput(f"{name}, line {line}: the table or column is empty.", "Fill it in on every row.")
    return sorted(found)


def write_classifications(classifications: Iterable[Classification]) -> bytes:
    """The plain layout, which has no room for sample values."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("database", "schema", "table", "column", "category"))
    writer.writerows((row.database, row.schema, row.table, row.column, row.category) for row in classifications)
    return text.getvalue().encode()


def _categories(row: Mapping[str, str], vocabulary: Vocabulary) -> list[str]:
    if "category" in row:
        return [] if _is_blank(row["category"]) else [row["category"]]
    tag, value = row.get("tag_name", ""), row.get("tag_value", "")
    if "class" in row or squash(tag).endswith("semanticcategory"):
        return _of_class(row.get("class", value), vocabulary)
    if tag.lower().startswith("class."):
        return _of_class(tag, vocabulary)
    # Snowflake gives each classified column this second tag, which only says how identifying it is.
    if squash(tag).endswith("privacycategory"):
        return []
    said = Said()
    if _is_blank(value) and not is_false(value):
        read_bare_tag(tag, vocabulary, said)
    else:
        read_meta({tag: value}, vocabulary, said)
    return sorted(said.categories)


def _of_class(label: str, vocabulary: Vocabulary) -> list[str]:
    said = Said()
    if vocabulary.read_own(label, said):
        return sorted(said.categories)
    label = label.lower().removeprefix("class.")
    category = category_of_class(label, vocabulary.find) or label
    return [] if _is_blank(label) or category == NOT_PERSONAL else [category]


def _is_blank(cell: str) -> bool:
    return squash(cell) in ("", "null", "nan", "nat") or is_false(cell)


def _rows(text: str, name: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, header = _find_header(lines, name)
    positions = _positions(header)
    needed = max(positions.get(field, 0) for field in ("table", "column", "category", "class", "tag_name"))
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            line = start + reader.line_num
            filled = sum(bool(cell.strip()) for cell in cells)
            # Empty rows, a footer such as "12 rows", and the header of a second export pasted below.
            if filled < 2 or cells == header:
                continue
            row = {field: _clean(cells[index]) if index < len(cells) else "" for field, index in positions.items()}
            if len(cells) <= needed or any(map(str.strip, cells[len(header) :])):
                cause = f"{name}, line {line}: the row has {len(cells)} cells, and the header has {len(header)}."
                raise UnusableInput(cause, f"Export it again, or put quotes around values that hold {delimiter!r}.")
            yield line, row
        _check_quotes(lines[start:], delimiter)
    except csv.Error:
        cause = f"{name} is cut short, or has a quote that is never closed."
        raise UnusableInput(cause, "Export it again as CSV.") from None


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """An open quote swallows all later rows, and so also a row put after the last."""
    *_, last = csv.reader([*lines, "\n", "end"], delimiter=delimiter, skipinitialspace=True)
    if last != ["end"]:
        raise csv.Error


def _find_header(lines: list[str], name: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _LINES_BEFORE_HEADER), 1):
        for delimiter in _DELIMITERS:
            header = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True), [])
            fields = _positions(header).keys()
            if {"table", "column"} <= fields and {"category", "class", "tag_name"} & fields:
                return number, delimiter, header
    raise UnusableInput(
        f"{name} has no header that names a table, a column and a category or tag.",
        "Export Snowflake's TAG_REFERENCES, Databricks' column_tags or BigQuery's column profiles as CSV "
        "(docs/marks.md has the query), "
        "or use the header 'table,column,category'.",
    )


def _positions(header: list[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for index, title in enumerate(header):
        if field := _FIELDS.get(squash(title).removeprefix("columnprofile")):
            positions.setdefault(field, index)
    return positions


def _clean(cell: str) -> str:
    return unquoted(" ".join(cell.split()))
