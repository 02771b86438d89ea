"""The record's values as lines of plain text, which each format lays out and escapes in its own way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ropagate.labels import FLOW_STATUSES, STATED_BY
from ropagate.privacy.obligations import Recipient
from ropagate.privacy.policy.model import Obligations
from ropagate.reports import labels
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
    "purpose": str,
    "legal_basis": labels.basis_words,
    "retention_days": labels.retention_words,
    "article_9_condition": labels.condition_words,
    "authorising_law": str,
    "balancing_test": str,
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
    return OUTSIDE if entry.name is None else entry.name


def value_cell(obligations: Obligations, field: str, gaps: Iterable[Gap]) -> Cell:
    """A value that is absent is a gap only if it is needed. One that is there can be a gap too."""
    value = getattr(obligations, field)
    is_gap = any(gap.field == field for gap in gaps)
    if value is None:
        return GAP if is_gap else ()
    text = labels.transfer_words(value, is_gap) if field == "transfer" else _VALUE_WORDS[field](value)
    return lines(f"{text} (see gaps)", tone="gap") if is_gap else lines(text)


def source_words(use: Use, field: str) -> str:
    return " and ".join(STATED_BY[source] for source in use.sources.get(field, ()))


def sourced_cell(use: Use, field: str) -> Cell:
    source = source_words(use, field)
    return value_cell(use.obligations, field, use.gaps) + lines(source and f"from {source}", tone="quiet")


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
        by_value.setdefault(value_cell(use.obligations, field, use.gaps), []).append(use.category.label)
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


def recipients_cell(recipients: Sequence[Recipient]) -> Cell:
    return lines(*map(labels.recipient_words, recipients)) or NONE_RECORDED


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
