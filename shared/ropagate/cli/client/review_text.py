"""Reviews for the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from ropagate.privacy.obligations import Binding
from ropagate.reports.check.verdict import details
from ropagate.reports.escape import one_line
from ropagate.review.changes import Action
from ropagate.review.decisions import Judged
from ropagate.service.schemas import ReviewEvent, ReviewStatus, ReviewSummary, ReviewView


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def reviews_text(reviews: Sequence[ReviewSummary]) -> str:
    if not reviews:
        return "No reviews."
    rows = [("ID", "STATUS", "PROJECT", "REQUESTED", "FROM", "WHAT")] + [
        (each.id, each.status, each.project, moment(each.requested_at), one_line(_source(each)), one_line(each.title))
        for each in reviews
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def review_text(review: ReviewView) -> str:
    paragraphs = [
        [f"Review {review.id} of {review.project}: {review.status}", *_facts(review)],
        *(list(_change_lines(change)) for change in review.verdict().changes),
        [_event_line(event) for event in review.history],
        list(_next_steps(review)),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _source(review: ReviewSummary) -> str:
    commit = review.build.commit
    return f"pull request {commit.pull_request}" if commit.pull_request else commit.branch or review.build.build


def _facts(review: ReviewView) -> Iterator[str]:
    yield one_line(f"From {_source(review)}" + (f", by {', '.join(review.authors)}" if review.authors else ""))
    if review.is_special:
        yield "It involves special-category or criminal-offence data (Article 9 or 10)."
    if review.leaves_company:
        yield "Data goes to a recipient outside the organisation."
    if not review.blocking:
        yield "It blocks nothing."
    if review.override:
        yield f"Overridden until {moment(review.override.expires_at)}."
    if review.superseded_by:
        yield f"Review {review.superseded_by} took its place."
    if review.url:
        yield review.url


def _change_lines(judged: Judged) -> Iterator[str]:
    # Inside its review, a change that blocks nothing wants an answer too.
    asked = replace(judged, change=replace(judged.change, action=Action.REVIEW))
    lines = list(details(asked))
    if asked.is_pending:
        lines[-1:-1] = [("Declared", text) for text in dict.fromkeys(map(_declared, asked.change.bindings)) if text]
    yield f"  • {one_line(judged.change.summary)}"
    yield from (f"      {label + ':':10}{one_line(text)}" for label, text in lines)


def _declared(binding: Binding) -> str:
    """What an approval signs for, under the names of `approve`'s flags."""
    values = binding.obligations.model_dump(exclude_none=True)
    if isinstance(transfer := values.get("transfer"), dict):
        values["transfer"] = ":".join(transfer.values())
    return "; ".join(f"{name.replace('_', '-')} {value}" for name, value in values.items())


def _event_line(event: ReviewEvent) -> str:
    what = event.outcome or event.type.rpartition(".")[2]
    who = f" by {event.actor}" if event.actor else ""
    decision = f" (decision {event.decision_id})" if event.decision_id else ""
    return f"{moment(event.at)}  " + one_line(f"{what}{who}{decision}" + (f": {event.reason}" if event.reason else ""))


def _next_steps(review: ReviewView) -> Iterator[str]:
    if review.status is ReviewStatus.PENDING:
        missing = "".join(f" --{name.replace('_', '-')} ..." for name in review.missing)
        yield f"ropagate approve {review.id} --seen {review.version} --reason ...{missing}"
        yield f"ropagate reject {review.id} --seen {review.version} --reason ..."
