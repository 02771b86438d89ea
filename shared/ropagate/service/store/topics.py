"""What a change or a decision is about. A decision can matter to a change only if they share a topic."""

import hashlib
from collections.abc import Iterable

from ropagate.review.changes import Change
from ropagate.service.store.decision_record import DecisionRecord

# A topic of every standing approval. Branches of format 1 have it too, as they did not note their activities.
ANY_STANDING = "standing"


def topics_of_changes(changes: Iterable[Change]) -> set[str]:
    return {topic for change in changes for topic in (*change.subjects, *scopes_of(change))}


def scopes_of(change: Change) -> set[str]:
    """Those of its topics that a standing approval would share."""
    return {_scope(each.activity, category) for each in change.bindings for category in change.categories}


def topics_of_decision(record: DecisionRecord) -> set[str]:
    scopes = {_scope(each.activity, each.category) for each in record.decision.standing}
    return {*(each.subject for each in record.changes), *scopes, *([ANY_STANDING] if scopes else [])}


def brief(topics: Iterable[str]) -> list[str]:
    """For the project's state, where they only spare work."""
    return sorted(hashlib.sha256(topic.encode()).hexdigest()[:12] for topic in topics)


def _scope(activity: str | None, category: str) -> str:
    return f"standing {category} in {activity}"
