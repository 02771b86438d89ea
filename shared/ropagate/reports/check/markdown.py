"""The gate's verdict as a pull-request comment."""

from collections.abc import Iterator
from itertools import pairwise

from ropagate.reports.check.verdict import (
    FORBIDDEN,
    PENDING,
    REJECTED,
    Asked,
    CheckReport,
    path_names,
    question_details,
)
from ropagate.reports.escape import markdown_text
from ropagate.reports.findings import folded
from ropagate.reports.mermaid import Arrow, flowchart
from ropagate.review.changes import Change
from ropagate.text import counted

# CI finds its own comment by this line.
MARKER = "<!-- ropagate -->"
# GitHub refuses a comment of over 65,536 characters. Counting bytes is on the safe side.
_MOST_BYTES = 60_000
_DRAWN_CHANGES = 6
_LISTED_CHANGES = 10
_LONGEST_TEXT = 1200


def check_markdown(report: CheckReport) -> str:
    blocks = [MARKER, f"### ropagate · {report.headline}", report.next_step]
    leads = [asked.lead.change for _, members in report.sections for asked in members if asked.is_open]
    if arrows := [arrow for change in leads[:_DRAWN_CHANGES] for arrow in _arrows(change)]:
        blocks.append(f"```mermaid\n{flowchart(arrows)}\n```")
    sections = [(title, [_item(asked) for asked in members]) for title, members in report.sections]
    if report.findings:
        sections.append(("Warnings", [f"- {_text(line)}" for line in folded(report.findings)]))
    room = _MOST_BYTES - len("".join(blocks).encode())
    for title, items in sections:
        shown: list[str] = []
        for item in items:
            room -= len(item.encode()) + 1
            if room < 0:
                shown.append(f"- … and {counted(len(items) - len(shown), 'more line')}: see the text or JSON report.")
                break
            shown.append(item)
        blocks.append(_section(f"{title} ({len(items)})", "\n".join(shown), title in (FORBIDDEN, REJECTED, PENDING)))
    return "\n\n".join(filter(None, blocks))


def _section(title: str, body: str, is_open: bool) -> str:
    return f"#### {title}\n\n{body}" if is_open else f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _item(asked: Asked) -> str:
    lines = [f"- {_text(asked.question.summary)}"]
    lines += (f"  - {label}: {_text(text)}" for label, text in question_details(asked))
    if asked.is_open and len(asked.changes) > 1:
        shown = [f"  - {_text(each.change.summary)}" for each in asked.changes[:_LISTED_CHANGES]]
        if left_out := len(asked.changes) - len(shown):
            shown.append(f"  - … and {counted(left_out, 'more line')}: see the text or JSON report.")
        lines += ["", "  <details><summary>Its changes</summary>", "", *shown, "", "  </details>", ""]
    return "\n".join(lines)


def _text(text: str) -> str:
    return markdown_text(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…")


def _arrows(change: Change) -> Iterator[Arrow]:
    names = [name[:80] for name in path_names(change)]
    for start, end in pairwise(names):
        yield start, end, change.form if change.form and end == names[-1] else ""
    recipients = dict.fromkeys(each.name for binding in change.bindings for each in binding.recipients)
    for recipient in list(recipients)[:3] if names else ():
        yield names[-1], recipient[:80], ""
