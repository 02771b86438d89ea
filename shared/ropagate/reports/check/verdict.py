"""The gate's verdict, for a terminal and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

from ropagate.privacy.model import FORM_RANK, Finding, Form
from ropagate.privacy.obligations import Binding
from ropagate.reports.escape import one_line
from ropagate.reports.findings import folded
from ropagate.review.align.pair import MOST_HOPS
from ropagate.review.changes import Action, Change
from ropagate.review.questions import Question, question_id, questions_of
from ropagate.review.verdict import Judged, Verdict
from ropagate.review.wording import OBLIGATIONS
from ropagate.text import counted, listing

Json = dict[str, object]

SHORT_FINGERPRINT = 10
_LONGEST_PATH = 7
FORBIDDEN, REJECTED, PENDING, APPROVED, RECORDED = "Forbidden", "Rejected", "Needs review", "Approved", "Recorded only"


class Asked(NamedTuple):
    """A question, or those of its changes that have had one answer."""

    question: Question
    changes: list[Judged]

    @property
    def is_open(self) -> bool:
        first = self.changes[0]
        return first.is_pending or first.is_rejected or first.change.action is Action.FORBID

    @property
    def lead(self) -> Judged:
        """The change that shows best what the question is about: the most exposed, then the nearest to the edit."""
        return min(
            self.changes,
            key=lambda each: (
                FORM_RANK[each.change.form or Form.AGGREGATED],
                len(each.change.path) < 2,
                len(each.change.path),
            ),
        )


@dataclass(frozen=True)
class CheckReport:
    verdict: Verdict
    warn_only: bool = False
    findings: Sequence[Finding] = ()
    # None with files only.
    review_url: str | None = None
    # What only the service knows, such as that this is the first baseline. It takes the headline's place.
    passed_as: str = ""

    @property
    def blocks(self) -> bool:
        return not self.verdict.passes and not self.warn_only and not self.passed_as

    @property
    def headline(self) -> str:
        if self.passed_as:
            return f"Passed: {self.passed_as}."
        counts = {title: len(members) for title, members in self.sections}
        if self.verdict.passes:
            if decided := counts.get(APPROVED):
                return f"Passed: {counted(decided, 'question')} on the use of personal data, approved."
            if self.verdict.changes:
                return "Passed: nothing needs review."
            return "Passed: the use of personal data is unchanged."
        forbidden, rejected, pending = (counts.get(title, 0) for title in (FORBIDDEN, REJECTED, PENDING))
        parts = [f"{counted(forbidden, 'use')} {'breaks' if forbidden == 1 else 'break'} a rule"] if forbidden else []
        parts += [f"{counted(rejected, 'question')} {'was' if rejected == 1 else 'were'} rejected"] if rejected else []
        parts += [f"{counted(pending, 'question')} {'needs' if pending == 1 else 'need'} review"] if pending else []
        if not self.blocks:
            return f"Warning: {listing(parts)}. The gate is set to warn only."
        return f"{FORBIDDEN if forbidden else REJECTED if rejected else 'Review required'}: {listing(parts)}."

    @property
    def next_step(self) -> str:
        if self.verdict.forbidden:
            return "Nobody can approve what a rule forbids. Change the pull request."
        if not self.verdict.pending or self.review_url == "":
            return ""
        if self.review_url:
            return f"A reviewer decides at {self.review_url}"
        return "A reviewer approves with `ropagate accept`, given the same arguments and a --reason."

    @cached_property
    def sections(self) -> list[tuple[str, list[Asked]]]:
        groups: dict[str, dict[str, list[Judged]]] = {
            title: {} for title in (FORBIDDEN, REJECTED, PENDING, APPROVED, RECORDED)
        }
        for judged in self.verdict.changes:
            groups[_title(judged)].setdefault(judged.decision.id if judged.decision else "", []).append(judged)
        return [
            (title, [each for alike in group.values() for each in _asked(alike)])
            for title, group in groups.items()
            if group
        ]


def _title(judged: Judged) -> str:
    if judged.decision:
        return REJECTED if judged.is_rejected else APPROVED
    return PENDING if judged.is_pending else FORBIDDEN if judged.change.action is Action.FORBID else RECORDED


def _asked(changes: Sequence[Judged]) -> list[Asked]:
    judged = {each.change.fingerprint: each for each in changes}
    return [
        Asked(each, [judged[name] for name in each.fingerprints])
        for each in questions_of(each.change for each in changes)
    ]


def question_details(asked: Asked) -> Iterator[tuple[str, str]]:
    """What follows a question's sentences, as label and text."""
    question, lead = asked.question, dict(details(asked.lead))
    yield from ((label, lead[label]) for label in ("Decision", "Path", "SQL") if label in lead)
    if asked.is_open:
        if question.file:
            yield "File", question.file + (f":{question.line}" if question.line > 1 else "")
        if question.activities:
            yield "Activity", listing(question.activities)
        yield from ((label, lead[label]) for label in ("Note",) if label in lead)
        yield "Question", f"{question.id} ({counted(len(question.changes), 'change')})"


def details(judged: Judged) -> Iterator[tuple[str, str]]:
    """What follows a change's sentence, as label and text."""
    change, decision = judged.change, judged.decision
    if decision:
        standing = (
            f"under the standing approval {decision.id} that {decision.reviewer} gave on {decision.decided_at:%Y-%m-%d}"
        )
        yield (
            "Decision",
            standing if judged.is_standing else f"{decision.outcome} by {decision.reviewer}: {decision.reason}",
        )
    if not judged.is_pending and not judged.is_rejected and change.action is not Action.FORBID:
        return
    if len(change.path) > 1:
        yield "Path", " → ".join(path_names(change))
    if change.path and change.path[-1].expression and change.column:
        yield "SQL", change.path[-1].expression
    if change.file:
        yield "File", change.file
    if activities := listing(binding.activity for binding in change.bindings if binding.activity):
        yield "Activity", activities
    recipients = (each for binding in change.bindings for each in binding.recipients)
    if names := listing(each.name + (" (outside the organisation)" if each.outside else "") for each in recipients):
        yield "Goes to", names
    if change.missing:
        yield "Missing", ", ".join(OBLIGATIONS[name] for name in change.missing)
    if any(binding.basis_is_proposal for binding in change.bindings) and len(change.path) > 1:
        yield "Note", "The legal basis is that of the origin. It is a proposal, not permission."
    yield "Change", change.fingerprint[:SHORT_FINGERPRINT]


def path_names(change: Change) -> list[str]:
    names = [f"{hop.table}.{hop.column}" for hop in change.path]
    if len(names) > _LONGEST_PATH:
        names[3:-3] = [f"({'at least ' * (len(names) == MOST_HOPS)}{len(names) - 6} more)"]
    return names


def check_text(report: CheckReport, *, with_changes: bool = False) -> str:
    blocks = []
    for title, members in report.sections:
        lines = [f"{title} ({len(members)})"]
        for asked in members:
            lines.append(f"  • {one_line(asked.question.summary)}")
            lines += [f"      {label + ':':10}{one_line(text)}" for label, text in question_details(asked)]
            for judged in asked.changes if with_changes else ():
                lines.append(f"      - {one_line(judged.change.summary)}")
                lines += [f"          {label + ':':10}{one_line(text)}" for label, text in details(judged)]
        blocks.append("\n".join(lines))
    if report.findings:
        blocks.append("\n".join(["Warnings", *(f"  • {one_line(line)}" for line in folded(report.findings))]))
    return "\n\n".join([*blocks, "\n".join(filter(None, (report.headline, report.next_step)))])


def check_json(report: CheckReport) -> Json:
    verdict = report.verdict
    return {
        "format_version": 1,
        "verdict": _verdict_code(verdict),
        "blocks": report.blocks,
        "summary": report.headline,
        "questions": [question_json(each) for each in questions_of(judged.change for judged in verdict.changes)],
        "changes": [change_json(judged) for judged in verdict.changes],
        "findings": [asdict(finding) for finding in report.findings],
    }


def _verdict_code(verdict: Verdict) -> str:
    if verdict.passes:
        return "passed"
    return "forbidden" if verdict.forbidden else "rejected" if verdict.rejected else "review_required"


def question_json(question: Question) -> Json:
    return {
        "id": question.id,
        "action": question.action,
        "summary": question.summary,
        "fingerprints": question.fingerprints,
        "activities": question.activities,
        "categories": sorted({name for change in question.changes for name in change.categories}),
        "missing": question.missing,
        "file": question.file,
        "line": question.line,
    }


def change_json(judged: Judged) -> Json:
    change, decision = judged.change, judged.decision
    return {
        "kind": change.kind,
        "action": change.action,
        "fingerprint": change.fingerprint,
        "question": question_id(change),
        "summary": change.summary,
        "node": change.node,
        "column": change.column,
        "file": change.file,
        "categories": change.categories,
        "form": change.form,
        "path": [asdict(hop) for hop in change.path],
        "bindings": [_binding_json(binding) for binding in change.bindings],
        "missing": change.missing,
        "decision": decision
        and decision.model_dump(
            mode="json", include={"id", "outcome", "reviewer", "reason", "decided_at", "expires_at"}
        ),
    }


def _binding_json(binding: Binding) -> Json:
    return {
        "activity": binding.activity,
        "obligations": binding.obligations.model_dump(mode="json", exclude_none=True),
        "sources": binding.sources,
        "data_subjects": binding.data_subjects,
        "recipients": [asdict(recipient) for recipient in binding.recipients],
    }
