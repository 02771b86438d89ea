import csv
import io
import json
from dataclasses import replace
from html.parser import HTMLParser

import openpyxl
import pytest
from pydantic import TypeAdapter

from ropagate.errors import UnusableInput
from ropagate.reports.record.build import Record
from ropagate.reports.record.formats import xlsx
from ropagate.reports.record.formats.by_name import MEDIA_TYPES, render_record
from tests.projects import DbtProject
from tests.reports.records import decision, key_of, record_of, shop

HOSTILE = [
    '=HYPERLINK("https://example.org","x")',
    "+1+1",
    "-1+1",
    "@SUM(1)",
    "{=1+1}",
    "a;=1+1",
    "https://example.org/x",
    "<script>alert(1)</script><img src=x>",
    "<r><t>markup</t> & more</r>",
    "{{ 7 * 7 }}",
    "007",
]


def workbook(record):
    return openpyxl.load_workbook(io.BytesIO(render_record(record, "xlsx")))


def cells(record):
    return [cell for sheet in workbook(record) for row in sheet.iter_rows() for cell in row if cell.value is not None]


def csv_rows(record):
    return list(csv.DictReader(io.StringIO(render_record(record, "csv").decode("utf-8-sig"))))


class Page(HTMLParser):
    def __init__(self, record):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(render_record(record, "html").decode())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.texts.append(data)


def all_text(record, format):
    if format == "xlsx":
        return "\n".join(str(cell.value) for cell in cells(record))
    return render_record(record, format).decode()


def saying(*texts):
    """A record in which each text is an activity's name, its purpose and a recipient."""
    activities = {text: {"select": ["audience"], "purpose": text, "recipients": [{"name": text}]} for text in texts}
    return record_of(shop(json.dumps({"activities": activities})))


@pytest.fixture(scope="module")
def record():
    project = shop().model("opaque", "select ((( from {audience}")
    return record_of(project, decisions=[decision("rejected", key_of("audience", "email"))])


@pytest.fixture(scope="module")
def hostile():
    return saying(*HOSTILE)


@pytest.mark.parametrize("format", ["text", "csv", "html", "xlsx"])
def test_every_format_can_be_read_on_its_own(record, format):
    text = " ".join(all_text(record, format).split())
    for expected in (
        "Example Shop",
        "Privacy office",
        "Send the monthly newsletter",
        "subscribers",
        "health data (Article 9)",
        "Mail provider (outside the organisation)",
        "standard contractual clauses",
        "2 years (730 days)",
        "Encryption at rest",
        "GAP: not recorded",
        "Outside any activity",
        "not reviewed",
        "1 flow rejected",
        "opaque",
        "only the data warehouse",
        "not legal advice",
        "2026-03-31",
    ):
        assert expected in text


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_no_format_shows_a_sql_literal_or_claims_compliance(record, format):
    text = all_text(record, format).lower()
    assert "diabetics" in text
    assert "planted-literal" not in text
    assert "complian" not in text


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_the_order_of_the_manifest_does_not_change_the_bytes(format):
    turned = shop()
    turned.nodes = dict(reversed(turned.nodes.items()))
    assert render_record(record_of(shop()), format) == render_record(record_of(turned), format)


def test_a_workbook_is_dated_by_the_record_and_not_by_the_clock(record):
    assert workbook(record).properties.created.isoformat() == "2026-03-31T00:00:00"


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_a_project_with_nothing_marked_still_has_a_record(format):
    assert "not legal advice" in " ".join(all_text(record_of(DbtProject().source("t", {"a": None})), format).split())


def test_the_json_reads_back_as_the_same_record(record):
    assert TypeAdapter(Record).validate_json(render_record(record, "json")) == record


def test_an_unknown_format_names_the_known_ones(record):
    with pytest.raises(UnusableInput, match="text, json, csv, html, xlsx"):
        render_record(record, "pdf")


def test_users_text_is_never_a_formula_number_link_or_markup_in_a_workbook(hostile):
    found = cells(hostile)
    assert set(HOSTILE) <= {str(cell.value).strip() for cell in found if cell.data_type == "s"}
    assert not [cell for cell in found if cell.data_type == "f" or cell.hyperlink]


@pytest.mark.parametrize("delimiter", ",;")
def test_no_csv_cell_starts_a_formula_however_a_spreadsheet_splits_it(hostile, delimiter):
    rows = csv.reader(io.StringIO(render_record(hostile, "csv").decode("utf-8-sig")), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
    assert "'+1+1" in {row["Purpose"] for row in csv_rows(hostile)}


def test_users_text_is_never_markup_in_html_and_nothing_is_fetched(hostile):
    page = Page(hostile)
    assert set(HOSTILE) <= set(page.texts)
    assert not page.tags & {"script", "img", "link", "r"}
    assert {link[0] for link in page.links} == {"#"}


@pytest.mark.parametrize("format", ["text", "csv", "html", "xlsx"])
def test_control_characters_are_made_visible(format):
    record = record_of(
        shop().model("odd\x1b\x00\u202ename", "select email from {people}", relation_name="odd", alias="odd")
    )
    assert "odd\ufffd\ufffd\ufffdname" in all_text(record, format)


def test_a_csv_row_is_one_category_of_one_activity_with_its_own_gaps(record):
    rows = {(row["Activity"], row["Category id"]): row for row in csv_rows(record)}
    assert rows["newsletter", "email"]["Retention in days"] == "730"
    assert rows["newsletter", "email"]["Gaps"] == ""
    assert "Article 9" in rows["Outside any activity", "health"]["Gaps"]
    assert "Article 9" not in rows["Outside any activity", "email"]["Gaps"]


def test_each_list_has_a_frozen_filtered_heading_that_is_printed_on_every_page(record):
    book = workbook(record)
    for sheet in (book[name] for name in ("Activities", "Categories of data", "Gaps", "Tables", "Flows")):
        assert sheet.freeze_panes == "B2"
        assert sheet.auto_filter.ref == sheet.dimensions
        assert sheet.print_title_rows == "$1:$1"
        assert sheet["A2"].alignment.wrap_text


@pytest.mark.parametrize("reason", ["word " * 9000 + "end", "x" * 40_000, "line\n" * 100 + "end"], ids=len)
def test_text_too_long_for_a_cell_goes_on_in_the_next_rows(reason):
    record = record_of(shop(), decisions=[decision("approved", key_of("audience", "email"), reason=reason)])
    sheet = workbook(record)["Decisions"]
    parts = [row[3] for row in sheet.iter_rows(min_row=2, values_only=True)]
    assert "".join(parts).replace("\n", "") == reason.replace("\n", "")
    assert max(map(len, parts)) <= 32_767
    assert 300 < max(row.height for row in sheet.row_dimensions.values()) <= 409


def test_a_list_too_long_for_a_sheet_goes_on_in_another(record, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 4)
    sheets = [sheet for sheet in workbook(record) if sheet.title.startswith("Flows")]
    assert [sheet.title for sheet in sheets[:2]] == ["Flows", "Flows (2)"]
    assert sum(sheet.max_row - 1 for sheet in sheets) == len(record.flows)


def test_row_counts_are_numbers_so_that_they_sort(record):
    counted = replace(record, tables=(replace(record.tables[0], row_count=12_000),))
    assert workbook(counted)["Tables"]["D2"].value == 12_000
