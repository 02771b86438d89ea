"""What the regulators' templates ask of an activity beyond Article 30, and where its reviews stand."""

from collections.abc import Iterable

from ropagate.labels import period
from ropagate.privacy.policy.parties import Contact, Controller
from ropagate.reports import labels
from ropagate.reports.record.cells import GAP, NOT_RECORDED, Cell, Facts, lines, stated_cell
from ropagate.reports.record.model import ActivityEntry, Use
from ropagate.review.due import Due, DueStatus, Progress
from ropagate.text import counted

_PLAIN_FIELDS = {
    "reference": "Reference",
    "business_function": "Business function",
    "created": "Created",
    "updated": "Last changed",
    "sub_purposes": "Sub-purposes",
    "joint_controllers": "Joint controllers of the activity",
    "software": "Software",
    "locations": "Location of the data",
    "transfer_documents": "Where the safeguards are kept",
    "interests_pursued": "Interests pursued",
    "consent_record": "Record of consent",
    "rights": "Rights available",
    "automated_decisions": "Automated decisions",
    "scoring": "Scoring or profiling",
    "impact_assessment_required": "Impact assessment required",
    "impact_assessment_progress": "Impact assessment progress",
    "breaches": "Breaches",
    "schedule_1_condition": "Schedule 1 condition",
    "retention_policy": "Retention policy",
    "retention_policy_followed": "Retention policy followed",
    "retention_policy_exception": "Why it is not followed",
}
_CONTRACTS = "Contracts with processors"
FURTHER_LABELS = (*_PLAIN_FIELDS.values(), _CONTRACTS)


def further_facts(entry: ActivityEntry) -> Facts:
    """All of it is optional, so what is not given is empty."""
    facts = {label: lines(*_words(getattr(entry.details, field))) for field, label in _PLAIN_FIELDS.items()}
    contracts = (
        lines(f"{party.name}: {party.contract}")
        if party.contract
        else lines(f"{party.name}: {GAP[0].text}", tone="gap")
        for party in entry.parties
        if party.processor or party.contract
    )
    return facts | {_CONTRACTS: tuple(line for cell in contracts for line in cell)}


def _words(value: object) -> list[str]:
    if isinstance(value, tuple):
        return [text for each in value for text in _words(each)]
    if isinstance(value, Contact):
        return [labels.contact_words(value)]
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    return [] if value is None else [str(value)]


def processor_facts(entry: ActivityEntry) -> Facts:
    """Those of Article 30(2)."""
    details = entry.details
    processing = stated_cell(entry, "processing", *details.processing) if details.on_behalf_of else ()
    return {
        "As processor for": tuple(line for each in details.on_behalf_of for line in _controller_cell(each)),
        "Categories of processing": processing or lines(*details.processing),
    }


def _controller_cell(controller: Controller) -> Cell:
    others = (("representative", controller.representative), ("data protection officer", controller.dpo))
    remarks = (f"{role}: {labels.contact_words(contact)}" for role, contact in others if contact)
    return lines(labels.contact_words(controller)) + lines(*remarks, tone="quiet")


def purpose_facts(entry: ActivityEntry, uses: Iterable[Use]) -> Facts:
    """Those of Article 6(4). Empty unless some of the data was collected for another purpose."""
    further = [use for use in uses if use.collected_for]
    purposes = _with_data((purpose, use) for use in further for purpose in use.collected_for)
    reasons = _with_data((why or NOT_RECORDED[0].text, use) for use in further for why in use.compatibility)
    return {"Collected for": purposes, "Why that is compatible": reasons or lines(entry.details.compatibility)}


def _with_data(texts: Iterable[tuple[str, Use]]) -> Cell:
    data: dict[str, dict[str, None]] = {}
    for text, use in texts:
        data.setdefault(text, {})[use.category.label] = None
    return lines(*(f"{text} — for {', '.join(names)}" for text, names in data.items()))


def screening_cell(entry: ActivityEntry) -> Cell:
    criteria = entry.screening.criteria
    if not criteria:
        return lines("no criterion shows in the policy or the lineage", tone="quiet") if entry.name else ()
    verdict = (
        "calls for an impact assessment" if entry.screening.calls_for_assessment else "one criterion of the two needed"
    )
    return lines(verdict) + lines(*(criterion.evidence for criterion in criteria), tone="quiet")


def due_cell(due: Due | None) -> Cell:
    if due is None:
        return ()
    if due.due_at is None:
        return lines("never reviewed") + lines(f"then every {period(due.every_days).removeprefix('1 ')}", tone="quiet")
    day = labels.day_words(due.due_at)
    cell = lines(f"due since {day}", tone="gap") if due.status is DueStatus.DUE else lines(day)
    last = due.reviewed_at and f"last reviewed as a whole by {due.reviewer}, {labels.day_words(due.reviewed_at)}"
    return cell + lines(last or "counted from when its reviews began", tone="quiet")


def changes_cell(due: Due | None) -> Cell:
    if due is None or due.reviewed_at is None:
        return ()
    decided = f"{counted(len(due.decided_since), 'decision')} on its flows." if due.decided_since else None
    unknown = "How it stood then was not kept." if due.changes is None else "nothing"
    return lines(*due.changes or (), decided) or lines(unknown, tone="quiet")


def progress_words(progress: Progress) -> str:
    if progress.is_complete:
        return "all reviewed" if progress.flows or progress.linked_tables else "no flows"
    linked = f", and {progress.linked_reviewed:,} of {counted(progress.linked_tables, 'linked table')}"
    return f"{progress.reviewed:,} of {counted(progress.flows, 'flow')} reviewed{linked * bool(progress.linked_tables)}"
