"""For `due`: the part of the record that says where reviews stand."""

from dataclasses import asdict
from typing import Any

from ropagate.reports.escape import one_line
from ropagate.reports.record.cells import lines
from ropagate.reports.record.formats.text import fact_lines, grid_lines
from ropagate.reports.record.further_fields import changes_cell, due_cell, progress_words
from ropagate.reports.record.lists import standing_grid
from ropagate.reports.record.model import Record
from ropagate.review.due import Due, DueStatus
from ropagate.text import counted


def due_json(record: Record) -> dict[str, Any]:
    return {
        "format_version": 1,
        "project": record.project,
        "progress": asdict(record.progress),
        "activities": [asdict(due) for due in _soonest_first(record)],
        "standing_approvals": [asdict(each) for each in record.standing_approvals],
    }


def due_text(record: Record) -> str:
    dues = _soonest_first(record)
    overdue = sum(due.status is DueStatus.DUE for due in dues)
    text = [f"{progress_words(record.progress).capitalize()}. Activities due for review: {overdue} of {len(dues)}."]
    if outside := record.outside_activities:
        text.append(f"No activity accounts for {counted(sum(outside.review.values()), 'flow')}, so none falls due.")
    for due in dues:
        facts = {
            "Next review": due_cell(due),
            "Flows": lines(progress_words(due.progress)),
            "Changed since": changes_cell(due),
        }
        text += ["", one_line(due.activity), *fact_lines(facts)]
    return "\n".join((*text, *grid_lines(standing_grid(record))))


def _soonest_first(record: Record) -> list[Due]:
    dues = (entry.due for entry in record.activities if entry.due)
    return sorted(dues, key=lambda due: (due.due_at or record.provenance.generated_at, due.activity))
