"""The record's values as lines of plain text, which each format lays out and escapes in its own way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ropagate.labels import FLOW_STATUSES, STATED_BY
from ropagate.privacy.obligations import Recipient, lacks, parts_of
from ropagate.privacy.policy.model import Destination, Obligations, Transfer
from ropagate.privacy.policy.parties import Party
from ropagate.reports import labels
from ropagate.reports.organisation import in_project
from ropagate.reports.record.model import ActivityEntry, Gap, Record, Use
from ropagate.review.flow_status import FlowStatus

# A tone only underlines what the words already say: records are printed in black and white.
Tone = Literal["plain", "quiet", "gap", "alert"]


class TextLine(NamedTuple):
    text: str
    tone: Tone = "plain"
    # The same value for a format that can sort by it.
    number: int | None = None


Cell = tuple[TextLine, ...]
Facts = dict[str, Cell]

GAP: Cell = (TextLine("GAP: not recorded", "gap"),)
NOT_RECORDED: Cell = (TextLine("not recorded", "quiet"),)
NONE_RECORDED: Cell = (TextLine("none recorded", "quiet"),)
OUTSIDE = "Outside any activity"

_VALUE_WORDS: dict[str, Callable[[Any], str]] = {
    "legal_basis": labels.basis_words,
    "article_9_condition": labels.condition_words,
}
# What some data needs as well as a legal basis.
CONDITIONS = {
    "article_9_condition": "Article 9 condition",
    "authorising_law": "Article 10 law",
    "balancing_test": "Balancing test",
}
_REVIEW_TONES: dict[FlowStatus, Tone] = {FlowStatus.REJECTED: "alert", FlowStatus.PENDING: "gap"}


def lines(*texts: str | None, tone: Tone = "plain") -> Cell:
    return tuple(TextLine(text, tone) for text in texts if text)


def title_of(entry: ActivityEntry) -> str:
    return OUTSIDE if entry.name is None else in_project(entry.project, entry.name)


def value_cell(obligations: Obligations, field: str, gaps: Iterable[Gap]) -> Cell:
    """A value that is absent is a gap only if it is needed. One that is there can be a gap too."""
    found = [gap for gap in gaps if gap.field == field]
    if lacks(obligations, field):
        return GAP if found else ()
    value = getattr(obligations, field)
    if isinstance(value, Transfer):
        return tuple(_destination_line(place, found) for place in value.destinations)
    if field != "retention_days":
        return (_value_line(_VALUE_WORDS.get(field, str)(value), bool(found)),)
    period, criterion, why = (
        value and labels.retention_words(value),
        obligations.retention_criterion,
        obligations.longer_retention_reason,
    )
    text = ", and at most ".join(filter(None, (criterion, period)))
    return (_value_line(text, bool(found)), *lines(why and f"why longer than at its origin: {why}", tone="quiet"))


def _value_line(text: str, is_gap: bool) -> TextLine:
    return TextLine(f"{text} (see gaps)", "gap") if is_gap else TextLine(text)


def _destination_line(place: Destination, gaps: Iterable[Gap]) -> TextLine:
    is_gap = any(place.country in gap.message.split() for gap in gaps)
    return _value_line(labels.transfer_words(place, is_gap), is_gap)


def source_words(use: Use, field: str) -> str:
    sources = dict.fromkeys(source for part in parts_of(field) for source in use.sources.get(part, ()))
    return " and ".join(STATED_BY[source] for source in sources)


def use_cell(use: Use, field: str) -> Cell:
    """A bare "none" would hide that another dbt project takes the data abroad."""
    cell = value_cell(use.obligations, field, use.gaps)
    if field != "transfer" or not (onward := labels.onward_transfer_words(use.recipients)):
        return cell
    return (lines("none by this activity") if use.obligations.transfer == "none" else cell) + lines(*onward)


def sourced_cell(use: Use, field: str) -> Cell:
    source = source_words(use, field)
    return use_cell(use, field) + lines(source and f"from {source}", tone="quiet")


def conditions_cell(use: Use) -> Cell:
    """Those that this category needs. The activity's others would suggest that it needs them too."""
    needed = {
        "article_9_condition": use.category.article == 9,
        "authorising_law": use.category.article == 10,
        "balancing_test": use.obligations.legal_basis == "legitimate_interests",
    }
    return tuple(
        _labelled(label, line)
        for field, label in CONDITIONS.items()
        if needed[field]
        for line in sourced_cell(use, field)
    )


def _labelled(label: str, line: TextLine) -> TextLine:
    if line in GAP:
        return TextLine(f"GAP: {label} not recorded", line.tone)
    return line if line.tone == "quiet" else TextLine(f"{label}: {line.text}", line.tone)


def summary_cell(entry: ActivityEntry, field: str) -> Cell:
    """An activity's values for one field. Unless all its data shares one, each names its categories."""
    if not entry.uses:
        return value_cell(entry.declared, field, entry.gaps)
    by_value: dict[Cell, list[str]] = {}
    for use in entry.uses:
        by_value.setdefault(use_cell(use, field), []).append(use.category.label)
    if len(by_value) == 1:
        return next(iter(by_value))
    return tuple(
        TextLine(f"{line.text} — for {', '.join(dict.fromkeys(names))}", line.tone)
        for cell, names in by_value.items()
        for line in cell
    )


def stated_cell(entry: ActivityEntry, field: str, *texts: str | None) -> Cell:
    is_gap = any(gap.field == field for gap in entry.gaps)
    return lines(*texts) or (GAP if is_gap else NOT_RECORDED)


def recipients_cell(recipients: Sequence[Recipient], parties: Iterable[Party] = ()) -> Cell:
    processors = {Recipient(party.name, "party", outside=True) for party in parties if party.processor}
    names = (f"{each.name} (processor)" if each in processors else labels.recipient_words(each) for each in recipients)
    return lines(*dict.fromkeys(names)) or NONE_RECORDED


def review_cell(counts: Mapping[FlowStatus, int]) -> Cell:
    return tuple(
        TextLine(text, _REVIEW_TONES.get(status, "plain")) for status, text in labels.review_words(counts).items()
    )


def status_cell(status: FlowStatus) -> Cell:
    return lines(FLOW_STATUSES[status], tone=_REVIEW_TONES.get(status, "plain"))


def labels_of(record: Record, categories: Iterable[str]) -> str:
    return ", ".join(record.categories[category].label for category in categories)


def gaps_cell(record: Record, gaps: Iterable[Gap]) -> Cell:
    return tuple(
        TextLine(gap.message + (f" Applies to: {labels_of(record, gap.categories)}." if gap.categories else ""), "gap")
        for gap in gaps
    )
