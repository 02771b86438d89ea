"""Reviews for the terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC
from shlex import quote
from textwrap import shorten

from ropagate.labels import OBLIGATIONS
from ropagate.privacy.obligations import Binding, declared_values
from ropagate.reports.check.verdict import details
from ropagate.reports.escape import one_line
from ropagate.review.changes import Action
from ropagate.review.questions import pick
from ropagate.review.verdict import Judged
from ropagate.review.wording import obligation_value
from ropagate.service.schemas.judgement import Judgement, QuestionView
from ropagate.service.schemas.reviews import ReviewEvent, ReviewKind, ReviewStatus, ReviewSummary, ReviewView
from ropagate.service.wording import moment
from ropagate.text import counted

_CHANGES_SHOWN = 3
_WIDEST_TITLE = 120


def reviews_text(reviews: Sequence[ReviewSummary]) -> str:
    if not reviews:
        return "No reviews."
    rows = [("ID", "STATUS", "PROJECT", "REQUESTED", "FROM", "WHAT")] + [
        (each.id, _marked_status(each), each.project, moment(each.requested_at), one_line(_source(each)), _what(each))
        for each in reviews
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def review_text(review: ReviewView, only: Sequence[str] = ()) -> str:
    """`only` names questions to show alone, with all their changes."""
    answers = {each.change.fingerprint: each for each in review.verdict().changes}
    picked = {change.fingerprint for change in pick([each.change for each in answers.values()], (), only)}
    questions = [each for each in review.questions if not picked.isdisjoint(each.fingerprints)]
    paragraphs = [
        [f"Review {review.id} of {review.project}: {status_of(review)}{counts_of(review)}", *_facts(review)],
        *(list(_question_lines(review, each, answers, None if only else _CHANGES_SHOWN)) for each in questions),
        [*map(one_line, standing_sentences(review))],
        [_event_line(event) for event in review.history],
        list(_next_steps(review, questions if only else ())),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def status_of(review: ReviewSummary) -> str:
    return "partly rejected" if review.status is ReviewStatus.REJECTED and review.approved_count else review.status


def counts_of(review: ReviewSummary) -> str:
    if review.pending_count:
        return f", with {review.pending_count} of {review.change_count} changes undecided"
    is_mixed = review.approved_count and review.rejected_count
    return f" ({review.approved_count:,} approved, {review.rejected_count:,} rejected)" if is_mixed else ""


def standing_sentences(judgement: Judgement) -> list[str]:
    covered = Counter(each.decision_id for each in judgement.changes if each.is_standing)
    return [
        f"The standing approval that {each.reviewer} gave on {each.decided_at.astimezone(UTC):%Y-%m-%d}, in review "
        f"{each.review_id}, covers {counted(covered[each.id], 'change')} here."
        for each in judgement.decisions
        if covered[each.id]
    ]


def _marked_status(review: ReviewSummary) -> str:
    marks = [name for name, applies in (("live", review.is_live), ("overridden", review.last_override)) if applies]
    return status_of(review) + (f" ({', '.join(marks)})" if marks else "")


def _what(review: ReviewSummary) -> str:
    if len(review.title) <= _WIDEST_TITLE:
        return one_line(review.title)
    more = f" ({review.question_count:,} questions)" if review.question_count > 1 else ""
    return one_line(shorten(review.title, _WIDEST_TITLE, placeholder=" …")) + more


def _source(review: ReviewSummary) -> str:
    if review.kind in (ReviewKind.EXISTING, ReviewKind.DUE):
        return "existing flows" if review.kind is ReviewKind.EXISTING else "regular review"
    commit = review.build.commit
    return f"pull request {commit.pull_request}" if commit.pull_request else commit.branch or review.build.build


def _facts(review: ReviewView) -> Iterator[str]:
    yield one_line(f"From {_source(review)}" + (f", by {', '.join(review.authors)}" if review.authors else ""))
    if review.is_special:
        yield "It involves special-category or criminal-offence data (Article 9 or 10)."
    if review.leaves_company:
        yield "Data goes to a recipient outside the organisation."
    if review.is_live:
        yield "It is on the default branch already, so it may be running in production."
    if review.decided_on:
        yield f"Decided on review {', '.join(review.decided_on)}."
    if not review.blocking:
        yield "It blocks nothing."
    if review.override:
        yield f"Overridden until {moment(review.override.expires_at)}."
    if review.superseded_by:
        yield f"Review {review.superseded_by} took its place."
    if review.url:
        yield review.url


def _question_lines(
    review: ReviewView, question: QuestionView, answers: Mapping[str, Judged], most: int | None
) -> Iterator[str]:
    evidence = sorted((answers[each] for each in question.fingerprints), key=lambda each: bool(each.decision))
    yield f"Question {question.id}: {question.status}, {counted(question.change_count, 'change')}"
    yield f"  {one_line(question.summary)}"
    bindings = (binding for each in evidence if not each.decision for binding in each.change.bindings)
    yield from (f"  Declared: {one_line(text)}" for text in dict.fromkeys(map(_declared, bindings)) if text)
    for judged in evidence[:most] if review.kind is not ReviewKind.DUE else ():
        # Inside its review, a change that blocks nothing wants an answer too.
        asked = replace(judged, change=replace(judged.change, action=Action.REVIEW))
        yield f"  • {one_line(judged.change.summary)}"
        yield from (f"      {label + ':':10}{one_line(text)}" for label, text in details(asked))
    if most and len(evidence) > most:
        yield f"  and {len(evidence) - most:,} more: ropagate reviews {review.id} --question {question.id}"


def _declared(binding: Binding) -> str:
    """What an approval signs for."""
    values = declared_values(binding.obligations)
    return "; ".join(f"{OBLIGATIONS[name]}: {obligation_value(name, value)}" for name, value in values.items())


def _event_line(event: ReviewEvent) -> str:
    what = event.outcome or event.type.rpartition(".")[2]
    who = f" by {event.actor}" if event.actor else ""
    decision = f" (decision {event.decision_id})" if event.decision_id else ""
    questions = f", question {', '.join(each.id for each in event.questions)}" if event.questions else ""
    said = " ".join(filter(None, (event.reason, *event.replaced)))
    return f"{moment(event.at)}  " + one_line(f"{what}{who}{decision}{questions}" + (f": {said}" if said else ""))


def _next_steps(review: ReviewView, only: Sequence[QuestionView]) -> Iterator[str]:
    if review.status is not ReviewStatus.PENDING:
        return
    if review.kind is ReviewKind.DUE:
        yield one_line(f"ropagate due --project {review.project} --done {quote(review.activities[0])} --reason ...")
        yield "Add --renew to carry its standing approvals on."
    elif review.kind is ReviewKind.FORBIDDEN:
        yield f"Nobody can approve it. To close it: ropagate reject {review.id} --reason ..."
    else:
        lacking = dict.fromkeys(name for each in only for name in each.missing) if only else review.missing
        missing = "".join(f" --{name.replace('_', '-')} ..." for name in lacking)
        which = f"{review.id}{''.join(f' --question {each.id}' for each in only)} --seen {review.version}"
        yield f"ropagate approve {which} --reason ...{missing}"
        yield f"ropagate reject {which} --reason ..."
        if not only and len(review.questions) > 1:
            yield "Add --question ID to decide one question alone."
