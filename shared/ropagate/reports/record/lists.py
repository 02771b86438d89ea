"""The record's lists, as rows under headings."""

from collections.abc import Iterable
from dataclasses import dataclass

from ropagate.reports import labels
from ropagate.reports.record.cells import (
    OUTSIDE,
    Cell,
    Facts,
    TextLine,
    labels_of,
    lines,
    recipients_cell,
    status_cell,
    title_of,
)
from ropagate.reports.record.fields import NO_ACTIVITIES, OUTSIDE_INTRO, activity_facts, use_facts
from ropagate.reports.record.model import BlindSpotLine, FlowLine, Record, Signature, TableLine


@dataclass(frozen=True, slots=True)
class Grid:
    title: str
    intro: str
    # Each row has the same labels, in the same order.
    rows: list[Facts]
    when_empty: str


def activities_grid(record: Record) -> Grid:
    rows = [{"Activity": lines(entry.name)} | activity_facts(entry) for entry in record.activities]
    return Grid("Activities", "One row for each processing activity.", rows, NO_ACTIVITIES)


def uses_grid(record: Record) -> Grid:
    rows = [{"Activity": lines(entry.name)} | use_facts(use) for entry in record.activities for use in entry.uses]
    intro = "Each category of data in each activity. Where its terms differ between tables, it has several rows."
    return Grid("Categories of data", intro, rows, "No marked personal data is in any activity.")


def outside_grid(record: Record) -> Grid:
    uses = record.outside_activities.uses if record.outside_activities else ()
    return Grid(
        OUTSIDE, OUTSIDE_INTRO, list(map(use_facts, uses)), "No marked personal data is outside the activities."
    )


def gaps_grid(record: Record) -> Grid:
    placed = [("Whole record", gap) for gap in record.gaps]
    placed += [(title_of(entry), gap) for entry in record.entries for gap in entry.gaps]
    rows = [
        {"Activity": lines(place), "Gap": lines(gap.message), "Applies to": lines(labels_of(record, gap.categories))}
        for place, gap in placed
    ]
    return Grid("Gaps", "What is needed and missing, or at odds with the policy.", rows, "No gaps were found.")


def blind_spots_grid(record: Record) -> Grid:
    def row(spot: BlindSpotLine) -> Facts:
        return {
            "Table": lines(spot.table),
            "Why": lines(labels.blind_spot_words(spot.kind)) + lines(spot.reason, tone="quiet"),
            "Personal data that it reads": lines(labels_of(record, spot.categories) or "none that is marked"),
            "Activities": lines(", ".join(spot.activities) or "none"),
        }

    intro = "Code that could not be followed. It is taken to pass on all the personal data that it reads."
    return Grid("Blind spots", intro, list(map(row, record.blind_spots)), "No blind spots were found.")


def claims_grid(record: Record) -> Grid:
    rows = [
        {
            "Table": lines(claim.table),
            "Column": lines(claim.column),
            "Made from": lines(labels_of(record, claim.categories)),
            "Reason given": lines(claim.reason),
        }
        for claim in record.claimed_anonymous
    ]
    intro = "Columns that the project declares anonymous, and that this record therefore leaves out."
    return Grid("Claimed anonymous", intro, rows, "No personal data is left out as anonymous.")


def decisions_grid(record: Record) -> Grid:
    def row(decision: Signature) -> Facts:
        entries = [entry for entry in record.entries if decision in entry.decisions]
        return {
            "Date": lines(labels.day_words(decision.decided_at)),
            "Decision": lines(decision.outcome.value),
            "Reviewer": lines(decision.reviewer),
            "Reason": lines(decision.reason),
            "Activities": lines(", ".join(map(title_of, entries))),
            "Expires": lines(labels.day_words(decision.expires_at)) if decision.expires_at else (),
        }

    intro = "The reviewers' decisions on the flows in this record."
    return Grid("Decisions", intro, list(map(row, record.decisions)), "No flow in this record has been decided.")


def tables_grid(record: Record) -> Grid:
    def row(table: TableLine) -> Facts:
        shaping = f"its rows depend on {labels_of(record, table.shaped_by)}" if table.shaped_by else None
        return {
            "Table": lines(table.name),
            "Name in the warehouse": lines(table.relation),
            "Kind": lines(labels.storage_words(table.storage)),
            "Rows": _count(table.row_count),
            "Personal data": lines(labels_of(record, table.categories)) + lines(shaping, tone="quiet"),
            "Activities": _activities(table.activities),
            "Recipients": recipients_cell(table.recipients),
        }

    intro = "Every table and view that holds personal data."
    return Grid("Tables", intro, list(map(row, record.tables)), "No table holds marked personal data.")


def flows_grid(record: Record) -> Grid:
    decided = {each.id: f"by {each.reviewer}, {labels.day_words(each.decided_at)}" for each in record.decisions}

    def row(flow: FlowLine) -> Facts:
        return {
            "Table": lines(flow.table),
            "Column": lines(labels.column_words(flow.column)),
            "Category": lines(labels.category_words(record.categories[flow.category])),
            "Held as": lines(labels.form_words([flow.form])),
            "Origin": lines(flow.origin),
            "Activities": _activities(flow.activities),
            "Review": status_cell(flow.review) + lines(decided.get(flow.decision or ""), tone="quiet"),
        }

    intro = "Every column that holds personal data, and the marked column that it comes from."
    return Grid("Flows", intro, list(map(row, record.flows)), "No column holds marked personal data.")


def _count(number: int | None) -> Cell:
    return lines("unknown", tone="quiet") if number is None else (TextLine(f"{number:,}", number=number),)


def _activities(names: Iterable[str]) -> Cell:
    return lines(", ".join(names)) or lines("none", tone="gap")
