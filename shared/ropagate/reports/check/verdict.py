"""The gate's verdict, for a terminal and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from ropagate.privacy.model import Finding
from ropagate.privacy.obligations import Binding
from ropagate.reports.escape import one_line
from ropagate.reports.findings import folded
from ropagate.review.align.pair import MOST_HOPS
from ropagate.review.changes import Action, Change
from ropagate.review.decisions import Judged, Verdict
from ropagate.review.wording import OBLIGATIONS
from ropagate.text import counted, listing

Json = dict[str, object]

SHORT_FINGERPRINT = 10
_LONGEST_PATH = 7


@dataclass(frozen=True, slots=True)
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
        pending, rejected = len(self.verdict.pending), len(self.verdict.rejected)
        if self.verdict.passes:
            decided = sum(bool(each.decision) for each in self.verdict.changes)
            if decided:
                return f"Passed: {counted(decided, 'change')} in the use of personal data, approved."
            return (
                "Passed: nothing needs review."
                if self.verdict.changes
                else "Passed: the use of personal data is unchanged."
            )
        parts = [f"{counted(rejected, 'change')} {'was' if rejected == 1 else 'were'} rejected"] if rejected else []
        parts += [f"{counted(pending, 'change')} {'needs' if pending == 1 else 'need'} review"] if pending else []
        if self.warn_only:
            return f"Warning: {listing(parts)}. The gate is set to warn only."
        return f"{'Rejected' if rejected else 'Review required'}: {listing(parts)}."

    @property
    def next_step(self) -> str:
        if not self.verdict.pending or self.review_url == "":
            return ""
        if self.review_url:
            return f"A reviewer decides at {self.review_url}"
        return "A reviewer approves with `ropagate accept`, given the same paths and a --reason."

    def sections(self) -> list[tuple[str, list[Judged]]]:
        changes = self.verdict.changes
        sections = {
            "Rejected": [each for each in changes if each.is_rejected],
            "Needs review": [each for each in changes if each.is_pending],
            "Approved": [each for each in changes if each.decision and not each.is_rejected],
            "Recorded only": [each for each in changes if each.change.action is not Action.REVIEW],
        }
        return [(title, members) for title, members in sections.items() if members]


def details(judged: Judged) -> Iterator[tuple[str, str]]:
    """What follows a change's sentence, as label and text."""
    change, decision = judged.change, judged.decision
    if decision:
        yield "Decision", f"{decision.outcome} by {decision.reviewer}: {decision.reason}"
    if not judged.is_pending and not judged.is_rejected:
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


def check_text(report: CheckReport) -> str:
    blocks = []
    for title, members in report.sections():
        lines = [f"{title} ({len(members)})"]
        for judged in members:
            lines.append(f"  • {one_line(judged.change.summary)}")
            lines += [f"      {label + ':':10}{one_line(text)}" for label, text in details(judged)]
        blocks.append("\n".join(lines))
    if report.findings:
        blocks.append("\n".join(["Warnings", *(f"  • {one_line(line)}" for line in folded(report.findings))]))
    return "\n\n".join([*blocks, "\n".join(filter(None, (report.headline, report.next_step)))])


def check_json(report: CheckReport) -> Json:
    verdict = report.verdict
    return {
        "format_version": 1,
        "verdict": "passed" if verdict.passes else "rejected" if verdict.rejected else "review_required",
        "blocks": report.blocks,
        "summary": report.headline,
        "changes": [change_json(judged) for judged in verdict.changes],
        "findings": [asdict(finding) for finding in report.findings],
    }


def change_json(judged: Judged) -> Json:
    change, decision = judged.change, judged.decision
    return {
        "kind": change.kind,
        "action": change.action,
        "fingerprint": change.fingerprint,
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
