"""A message as a person reads it. Every part is one line of plain text, which each channel escapes in its own way."""

from dataclasses import dataclass
from datetime import UTC

from ropagate.reports.escape import one_line
from ropagate.service.marker import BranchKind, Commit
from ropagate.service.messages import MAX_SUMMARIES, Message, MessageType
from ropagate.service.schemas.reviews import ReviewKind
from ropagate.text import counted

_HEADINGS = {
    MessageType.REQUESTED: "Privacy review needed",
    MessageType.REMINDER: "Privacy review still waiting",
    MessageType.DECIDED: "Privacy review decided",
    MessageType.WITHDRAWN: "Privacy review no longer needed",
    MessageType.COMMENTED: "New comment on a privacy review",
    MessageType.REVOKED: "Decision taken back",
    MessageType.OVERRIDDEN: "Emergency override",
    MessageType.BASELINE_HELD: "A rejected change was merged",
    MessageType.BUILD_UNUSABLE: "The default branch could not be checked",
    MessageType.PROJECT_QUIET: "Builds have stopped arriving",
}
_REQUESTS = {
    ReviewKind.EXISTING: "Existing uses of personal data await review",
    ReviewKind.DUE: "An activity is due for review",
    ReviewKind.FORBIDDEN: "A pull request breaks a rule",
}
_ASKING = (MessageType.REQUESTED, MessageType.REMINDER)


@dataclass(frozen=True, slots=True)
class Notice:
    heading: str
    sentences: tuple[str, ...]
    questions: tuple[str, ...]
    facts: tuple[str, ...]
    link: str
    link_label: str


def is_for_people(message: Message) -> bool:
    """A superseded review has a successor, whose own request says all there is to say."""
    return message.type is not MessageType.SUPERSEDED


def notice_of(message: Message) -> Notice:
    return Notice(
        heading=one_line(f"{_heading(message)}: {message.project}"),
        sentences=_lines(_subject(message), *_risks(message), *message.replaced, _consequence(message)),
        questions=_questions(message),
        facts=_facts(message),
        link=one_line(message.url),
        link_label="Open the review" if message.review_id else "Open the inbox",
    )


def _heading(message: Message) -> str:
    if message.type is MessageType.REQUESTED and message.kind in _REQUESTS:
        return _REQUESTS[message.kind]
    if message.type is MessageType.DECIDED and message.kind is ReviewKind.DUE:
        return "An activity was reviewed"
    if message.type is MessageType.DECIDED and message.outcome:
        return f"{'Some changes' if _is_partial(message) else 'Changes'} {message.outcome}"
    if message.status == "forbidden":
        return "A forbidden change was merged"
    return _HEADINGS.get(message.type, "Privacy review updated")


def _is_partial(message: Message) -> bool:
    return message.status == "pending" or bool(message.approved_count and message.rejected_count)


def _subject(message: Message) -> str:
    """A review's title repeats the heading and the first question."""
    if not message.summaries:
        return message.title
    if message.kind is ReviewKind.DUE:
        return ""
    changes = f"{counted(message.change_count, 'change')} in the use of personal data"
    if message.approved_count or message.rejected_count:
        return f"Of {changes}: {message.approved_count:,} approved, {message.rejected_count:,} rejected."
    if message.question_count and message.review_id:
        return f"The review asks {counted(message.question_count, 'question')}, about {changes}."
    return f"It concerns {changes}."


def _risks(message: Message) -> tuple[str, ...]:
    return (
        "It involves special-category or criminal-offence data (Article 9 or 10)." if message.is_special else "",
        "Data goes to a recipient outside the organisation." if message.leaves_company else "",
    )


def _consequence(message: Message) -> str:
    if message.type is MessageType.OVERRIDDEN:
        return "Its builds pass for now, without approval. The review stays open."
    if message.type in (MessageType.PROJECT_QUIET, MessageType.BUILD_UNUSABLE):
        return "Until a usable build comes, new uses of personal data go unseen and the record may be out of date."
    if message.type is MessageType.BASELINE_HELD:
        return "It may be running in production, until someone takes it out of the default branch."
    if message.type not in _ASKING:
        return ""
    if message.kind is ReviewKind.FORBIDDEN:
        return "Its build fails, and nobody can approve it. Nothing is asked of you."
    if not message.blocking:
        return "Nothing is blocked while it waits."
    if message.is_live or message.scope == BranchKind.DEFAULT:
        return "This is already on the default branch, so it may be running in production."
    return "Its author is waiting for a decision."


def _questions(message: Message) -> tuple[str, ...]:
    """A message or a review of format 1 has only changes."""
    shown = ([each.summary for each in message.questions] or message.summaries)[:MAX_SUMMARIES]
    more = (message.question_count or message.change_count) - len(shown)
    return _lines(*shown, f"and {more:,} more" if shown and more > 0 else "")


def _facts(message: Message) -> tuple[str, ...]:
    # The build only says which version of the project such a review looks at.
    commit = Commit() if message.kind in (ReviewKind.EXISTING, ReviewKind.DUE) else message.commit
    facts = {
        "By": message.actor,
        "Comment" if message.type is MessageType.COMMENTED else "Reason": message.reason,
        "Until": message.expires_at and f"{message.expires_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        "Personal data": ", ".join(category.replace("_", " ") for category in message.categories),
        "Author": commit.author,
        "Pull request": commit.pull_request,
        "Branch": commit.branch,
        "Review": message.review_id,
    }
    return _lines(*(f"{label}: {value}" for label, value in facts.items() if value))


def _lines(*texts: str) -> tuple[str, ...]:
    return tuple(filter(None, map(one_line, texts)))
