"""One worksheet, in which text stays text and all of it can be seen."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import ceil
from typing import Any
from unicodedata import east_asian_width

from xlsxwriter import Workbook

from ropagate.reports.escape import terminal_text
from ropagate.reports.record.cells import Cell, TextLine

_LINE_POINTS = 13.5
# A row is at most 409 points high, and a cell holds at most 32,767 characters. What is longer goes on in the next row.
_MAX_LINES = 28
# In characters: what still reads well when fitted to the width of a page.
UPRIGHT_PAGE, SIDEWAYS_PAGE = 115, 200
_A4 = 9

_INKS = {"plain": "#1C2530", "quiet": "#59636F", "gap": "#7A4300", "alert": "#9C1C1C"}
_WASHES = {"gap": "#FFF3D6", "alert": "#FDE6E4"}
_FONT = {"font_name": "Arial", "font_size": 10}
# The quote prefix keeps `=1+1` from becoming a formula when someone edits the cell.
_CELL = _FONT | {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#D9DEE4", "quote_prefix": True}


class Styles:
    def __init__(self, book: Workbook) -> None:
        self.ink = {tone: book.add_format(_FONT | {"font_color": ink}) for tone, ink in _INKS.items()}
        self.cell: dict[str, Any] = {
            tone: book.add_format(
                _CELL | {"font_color": ink} | ({"bg_color": _WASHES[tone]} if tone in _WASHES else {})
            )
            for tone, ink in _INKS.items()
        }
        self.cell |= {
            "first": book.add_format(_CELL | {"font_color": _INKS["plain"], "bold": True}),
            "number": book.add_format(_CELL | {"num_format": "#,##0", "quote_prefix": False}),
            "heading": book.add_format(_CELL | {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3F5F"}),
            "title": book.add_format(_FONT | {"bold": True, "font_size": 16, "font_color": "#1F3F5F"}),
            "intro": book.add_format(_FONT | {"font_color": _INKS["quiet"]}),
        }


class Sheet:
    def __init__(self, book: Workbook, styles: Styles, name: str, widths: Sequence[int], footer: str) -> None:
        self.rows = 0
        self._styles, self._widths = styles, widths
        self._sheet = sheet = book.add_worksheet(name)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.hide_gridlines(2)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_paper(_A4)
        sheet.set_margins(left=0.4, right=0.4, top=0.7, bottom=0.7)
        sheet.set_footer(f"&L&8{footer}&R&8Page &P of &N")
        sheet.fit_to_pages(ceil(sum(widths) / SIDEWAYS_PAGE), 0)
        if sum(widths) > UPRIGHT_PAGE:
            sheet.set_landscape()

    def skip_row(self) -> None:
        self.rows += 1

    def add_banner(self, text: str, style: str) -> None:
        self._sheet.write_string(self.rows, 0, text, self._styles.cell[style])
        self._sheet.set_row(self.rows, 26 if style == "title" else 16)
        self.rows += 1

    def add_headings(self, labels: Sequence[str]) -> None:
        for column, label in enumerate(labels):
            self._sheet.write_string(self.rows, column, label, self._styles.cell["heading"])
        # The filter's button covers the end of the heading.
        self._end_row(max(len(_wrap(label, width - 2)) for label, width in zip(labels, self._widths, strict=True)))

    def add_row(self, cells: Sequence[Cell]) -> None:
        columns = [list(_parts(cell, width)) for cell, width in zip(cells, self._widths, strict=True)]
        for parts in zip_longest(*columns):
            # A row that goes on repeats its first cell, so that filters keep it with the one before.
            filled = [parts[0] or columns[0][-1], *(part or ((), 1) for part in parts[1:])]
            for column, (cell, _) in enumerate(filled):
                self._write(column, cell)
            self._end_row(max(height for _, height in filled))

    def finish_as_list(self, intro: str) -> None:
        sheet = self._sheet
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, self.rows - 1, len(self._widths) - 1)
        sheet.repeat_rows(0)
        sheet.repeat_columns(0)
        sheet.set_header(f"&L&10&A. {intro}")

    def _end_row(self, lines: int) -> None:
        self._sheet.set_row(self.rows, lines * _LINE_POINTS + 5)
        self.rows += 1

    def _write(self, column: int, cell: Cell) -> None:
        tones = {line.tone for line in cell}
        tone = next((tone for tone in ("alert", "gap", "plain") if tone in tones), "quiet")
        style = self._styles.cell["first" if column == 0 else tone]
        text = "\n".join(line.text for line in cell)
        if len(cell) == 1 and cell[0].number is not None:
            self._sheet.write_number(self.rows, column, cell[0].number, self._styles.cell["number"])
        elif len(tones) > 1:
            runs = [line.text + "\n" for line in cell[:-1]] + [cell[-1].text]
            inked = [part for line, run in zip(cell, runs, strict=True) for part in (self._styles.ink[line.tone], run)]
            self._sheet.write_rich_string(self.rows, column, *inked, style)
        elif text:
            # XlsxWriter takes a string between <r> and </r> for its own markup, and writes it unescaped.
            self._sheet.write_string(self.rows, column, text + " " * text.endswith("</r>"), style)
        else:
            self._sheet.write_blank(self.rows, column, None, style)


def _parts(cell: Cell, width: int) -> Iterator[tuple[Cell, int]]:
    """The cell in pieces that each fit a row, with the number of lines that each takes."""
    part: list[TextLine] = []
    height = 0
    for line in cell:
        for paragraph in filter(str.strip, terminal_text(re.sub("\r\n?", "\n", line.text)).split("\n")):
            wrapped = _wrap(paragraph, width)
            for start in range(0, len(wrapped), _MAX_LINES):
                piece = wrapped[start : start + _MAX_LINES]
                if height + len(piece) > _MAX_LINES:
                    yield tuple(part), height
                    part, height = [], 0
                part.append(line._replace(text="".join(piece)))
                height += len(piece)
    yield tuple(part), max(height, 1)


def _wrap(text: str, width: int) -> list[str]:
    """Roughly as a spreadsheet will, since it cannot be asked. The pieces add up to the text."""
    if text.isupper():
        width = width * 3 // 4
    elif not text.isascii() and any(east_asian_width(character) in "WF" for character in text):
        width //= 2
    if len(text) <= width:
        return [text]
    return textwrap.wrap(text, width, drop_whitespace=False, replace_whitespace=False, expand_tabs=False)
