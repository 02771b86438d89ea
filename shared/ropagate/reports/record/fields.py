"""What the record says about itself, about each activity and about each use, under the labels that readers see."""

from collections.abc import Iterable
from dataclasses import replace

from ropagate.labels import FLOW_STATUS_MEANINGS, FLOW_STATUSES, FORM_MEANINGS, FORMS, GLOSSARY, STATED_BY
from ropagate.privacy.obligations import StatedBy
from ropagate.privacy.policy.parties import Party
from ropagate.reports import labels
from ropagate.reports.record.cells import (
    CONDITIONS,
    GAP,
    NONE_RECORDED,
    Cell,
    Facts,
    TextLine,
    conditions_cell,
    gaps_cell,
    lines,
    recipients_cell,
    review_cell,
    sourced_cell,
    stated_cell,
    summary_cell,
    title_of,
)
from ropagate.reports.record.further_fields import (
    changes_cell,
    due_cell,
    processor_facts,
    progress_words,
    purpose_facts,
    screening_cell,
)
from ropagate.reports.record.model import ActivityEntry, ProjectLine, Record, Use
from ropagate.review.due import DueStatus
from ropagate.text import counted

TITLE = "Record of processing activities"
OUTSIDE_INTRO = "This personal data is in the warehouse, and no activity accounts for it."
NO_ACTIVITIES = "No activities are declared."
NO_DATA = "No marked personal data reaches this activity."
USES_INTRO = "Each category of data. Its values come from the activity, unless they say otherwise."
_NAMES_SHOWN = 8


def subtitle(record: Record) -> str:
    paragraphs = {"30(2)" if entry.details.on_behalf_of else "30(1)" for entry in record.activities}
    return f"GDPR Article {' and '.join(sorted(paragraphs)) or '30(1)'}"


def edition_facts(record: Record, project: str = "") -> Facts:
    """With `project`, those of that part of a record of several."""
    part = next((each for each in record.projects if each.project == project), None)
    if part:
        record = replace(record, project=project, projects=(), provenance=part.provenance)
    provenance = record.provenance
    facts = {
        "Project": () if record.projects else lines(record.project),
        "Projects": tuple(line for each in record.projects for line in _project_cell(each)),
        "Written on": lines(labels.day_words(provenance.generated_at)),
        "As things stood on": lines(labels.moment_words(provenance.as_of)) if provenance.as_of else (),
        "Build": lines(provenance.build),
        "Build date": lines(labels.moment_words(provenance.built_at)) if provenance.built_at else (),
        "Code version": lines(" at ".join(filter(None, (provenance.branch, provenance.revision)))),
        "Audit log's last hash": lines(provenance.audit_head),
    }
    return {label: cell for label, cell in facts.items() if cell}


def _project_cell(part: ProjectLine) -> Cell:
    origin = part.provenance
    details = (
        origin.build and f"build {origin.build}",
        labels.moment_words(origin.built_at) if origin.built_at else "",
        " at ".join(filter(None, (origin.branch, origin.revision))),
        origin.audit_head and f"audit log's last hash {origin.audit_head}",
    )
    return lines(part.project) + lines(", ".join(filter(None, details)), tone="quiet")


def organisation_facts(record: Record) -> Facts:
    """The controller's facts, under the role that the organisation has in these activities."""
    roles = {"processor" if entry.details.on_behalf_of else "controller" for entry in record.activities}
    facts = controller_facts(record)
    return {" and ".join(sorted(roles) or ["controller"]).capitalize(): facts.pop("Controller"), **facts}


def controller_facts(record: Record) -> Facts:
    controller = record.controller
    own = [gap for gap in record.gaps if gap.field == "controller"]
    joint = controller.joint_controllers if controller else ()
    others = {
        "Data protection officer": [controller.dpo] if controller and controller.dpo else [],
        "Representative": [controller.representative] if controller and controller.representative else [],
        "Joint controllers": list(joint),
    }
    return {
        "Controller": lines(labels.contact_words(controller)) + gaps_cell(record, own) if controller else GAP,
        **{label: lines(*map(labels.contact_words, contacts)) or NONE_RECORDED for label, contacts in others.items()},
    }


def summary_facts(record: Record) -> Facts:
    gaps = len(record.gaps) + sum(len(entry.gaps) for entry in record.entries)
    outside = record.outside_activities
    clouded = sum(bool(spot.categories) for spot in record.blind_spots)
    review = review_cell(record.review)
    due = [title_of(entry) for entry in record.activities if entry.due and entry.due.status is DueStatus.DUE]
    broken = [title_of(entry) for entry in record.entries if any(gap.field == "rules" for gap in entry.gaps)]
    held = f"in {counted(len(record.tables), 'table')}"
    facts = {
        "Activities": lines(str(len(record.activities))),
        "Personal data": lines(held) if record.tables else lines("none is marked, which proves nothing", tone="gap"),
        "Linked tables": lines(labels.some_of([table.name for table in record.linked_tables], _NAMES_SHOWN)),
        "Rules broken": lines(f"in {labels.some_of(broken, _NAMES_SHOWN)}", tone="alert") if broken else (),
        "Outside any activity": lines(counted(len(outside.tables), "table"), tone="gap") if outside else (),
        "Gaps": lines(f"{gaps:,}", tone="gap") if gaps else (),
        "Review": review + lines("a flow is one marked column reaching one place", tone="quiet") if review else (),
        "Progress": lines(progress_words(record.progress)),
        "Due for review": lines(labels.some_of(due, _NAMES_SHOWN), tone="gap"),
        "Blind spots": lines(f"{len(record.blind_spots):,}, {clouded:,} with personal data")
        if record.blind_spots
        else (),
    }
    return {label: cell or lines("none") for label, cell in facts.items()}


def activity_facts(entry: ActivityEntry) -> Facts:
    """Every entry has the same labels, so they can head columns. A cell that does not apply is empty."""
    categories = dict.fromkeys(labels.category_words(use.category) for use in entry.uses)
    origins = entry.origin_tables and f"first held in {labels.some_of(entry.origin_tables, _NAMES_SHOWN)}"
    return {
        "Project": lines(entry.project),
        "Its controller": lines(labels.contact_words(entry.controller)) if entry.controller else (),
        **processor_facts(entry),
        "Purpose": summary_cell(entry, "purpose"),
        **purpose_facts(entry, entry.uses),
        "Data subjects": lines(", ".join(entry.data_subjects)) or (() if entry.details.on_behalf_of else GAP),
        "Categories of data": lines(", ".join(categories)) or lines(NO_DATA, tone="quiet"),
        "Source of the data": stated_cell(entry, "data_source", entry.data_source) + lines(origins or "", tone="quiet"),
        "Legal basis": summary_cell(entry, "legal_basis"),
        **{label: summary_cell(entry, field) for field, label in CONDITIONS.items()},
        "Recipients": recipients_cell(entry.recipients, entry.parties),
        "Transfers outside the EEA": summary_cell(entry, "transfer"),
        "Retention": summary_cell(entry, "retention_days"),
        "Security measures": stated_cell(entry, "security_measures", *entry.security_measures),
        "Screening": screening_cell(entry),
        "Impact assessment": stated_cell(entry, "impact_assessment", entry.impact_assessment),
        "Owner": stated_cell(entry, "owner", entry.owner),
        "Review": review_cell(entry.review) + _latest_decision(entry),
        "Next review": due_cell(entry.due),
        "Changed since the last review": changes_cell(entry.due),
        "Retention checks": _retention_cell(entry),
    }


def outside_facts(entry: ActivityEntry) -> Facts:
    """Only what can be known of data that nobody has accounted for."""
    facts = activity_facts(entry) | {"Tables": lines(labels.some_of(entry.tables, 5 * _NAMES_SHOWN))}
    known = ("Categories of data", "Tables", "Purpose", "Recipients", "Review", "Retention checks")
    return {label: facts[label] for label in known}


def _retention_cell(entry: ActivityEntry) -> Cell:
    tables: dict[tuple[bool, str], list[str]] = {}
    for check in entry.retention_checks:
        tables.setdefault((not check.is_open, check.words), []).append(check.table)
    return tuple(
        TextLine(f"{labels.some_of(names, _NAMES_SHOWN)}: {words}", "plain" if is_fine else "gap")
        for (is_fine, words), names in sorted(tables.items())
    )


def _latest_decision(entry: ActivityEntry) -> Cell:
    if not entry.decisions:
        return ()
    latest = entry.decisions[-1]
    return (
        TextLine(
            f"last decision: {latest.outcome} by {latest.reviewer}, {labels.day_words(latest.decided_at)}", "quiet"
        ),
    )


def use_facts(use: Use, parties: Iterable[Party] = ()) -> Facts:
    return {
        "Category": lines(labels.category_words(use.category)),
        "Held as": lines(labels.form_words(use.forms)),
        "Purpose": sourced_cell(use, "purpose"),
        "Legal basis": sourced_cell(use, "legal_basis") + conditions_cell(use),
        "Retention": sourced_cell(use, "retention_days"),
        "Transfers outside the EEA": sourced_cell(use, "transfer"),
        "Recipients": recipients_cell(use.recipients, parties),
        "Review": review_cell(use.review),
        "Tables": lines(labels.some_of(use.tables, _NAMES_SHOWN)),
    }


def brief_use_facts(entry: ActivityEntry) -> list[Facts]:
    """For use right under the entry's own facts, and under `USES_INTRO`: what those already say is left out."""
    rows = [use_facts(use, entry.parties) for use in entry.uses]
    repeated = {label for label in ("Purpose", "Recipients") if len({row[label] for row in rows}) == 1}
    usual = TextLine(f"from {STATED_BY[StatedBy.ACTIVITY]}", "quiet")
    remarked = {
        label
        for row in rows
        for label, cell in row.items()
        for line in cell[1:]
        if line.tone == "quiet" and line != usual
    }
    left_out = (repeated - remarked) | {label for row in rows for label in row if not any(each[label] for each in rows)}
    return [
        {label: tuple(line for line in cell if line != usual) for label, cell in row.items() if label not in left_out}
        for row in rows
    ]


def glossary() -> Facts:
    terms = [
        ("flow", GLOSSARY["flow"]),
        ("exposure", GLOSSARY["exposure"]),
        *((word, FORM_MEANINGS[form]) for form, word in FORMS.items()),
        *((word, FLOW_STATUS_MEANINGS[status]) for status, word in FLOW_STATUSES.items()),
        ("gap", "Something that is needed and missing, or at odds with the policy."),
        ("blind spot", GLOSSARY["blind_spot"]),
        (
            "from …",
            "Where a value was stated. The first that has one counts: " + ", ".join(STATED_BY.values()) + ".",
        ),
    ]
    return {term: lines(meaning) for term, meaning in terms}
