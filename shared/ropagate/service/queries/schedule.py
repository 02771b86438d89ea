"""Where a project's first review and its regular reviews stand, and what was answered to its open items."""

from dataclasses import dataclass
from typing import NamedTuple

from ropagate.digest import digest
from ropagate.privacy.obligations import declared_values, parts_of
from ropagate.privacy.policy.model import Obligations
from ropagate.reports.due import Schedule
from ropagate.review.due import Due, aspects_of
from ropagate.review.flow_status import FlowStatuses
from ropagate.service.ports import Service
from ropagate.service.queries.inventory import inventory_of
from ropagate.service.queries.projects import find_project
from ropagate.service.queries.reviews import find_review
from ropagate.service.schemas.projects import AnswerView
from ropagate.service.schemas.reviews import ReviewKind
from ropagate.service.store.archive import fetch_state
from ropagate.service.store.decisions import DecisionStore


@dataclass(frozen=True, kw_only=True)
class ScheduleView(Schedule):
    # The ids of reviews: the open ones of existing flows, each due activity's task, and where each standing
    # approval was given, by its decision.
    existing_reviews: list[str]
    due_reviews: dict[str, str]
    standing_reviews: dict[str, str]
    # By activity, for the request that completes its review.
    versions: dict[str, str]


class ActivityVersion(NamedTuple):
    """Digests of an activity's last review, and of how it stands."""

    review: str
    aspects: str

    @classmethod
    def of(cls, statuses: FlowStatuses, due: Due) -> "ActivityVersion":
        review = [due.reviewer, due.reviewed_at and due.reviewed_at.isoformat()]
        return cls(digest(review)[:16], digest(aspects_of(statuses, due.activity))[:16])

    @classmethod
    def read(cls, text: str) -> "ActivityVersion":
        return cls(*text.partition(".")[::2])

    def __str__(self) -> str:
        return ".".join(self)


def show_schedule(service: Service, project: str) -> ScheduleView:
    inventory, item = inventory_of(service, project), find_project(service, project)
    schedule = inventory.schedule
    state, listed = fetch_state(service.bucket, item), {each.decision for each in schedule.standing_approvals}
    standing = DecisionStore(service.bucket, item).with_standing()
    return ScheduleView(
        **vars(schedule),
        existing_reviews=state.open_of(ReviewKind.EXISTING),
        due_reviews={find_review(service, each).activities[0]: each for each in state.open_of(ReviewKind.DUE)},
        standing_reviews={each.decision.id: each.review_id for each in standing if each.decision.id in listed},
        versions={due.activity: str(ActivityVersion.of(inventory.statuses, due)) for due in schedule.activities},
    )


def list_answers(statuses: FlowStatuses) -> list[AnswerView]:
    """Those about data that the project still has, under the activities' present names."""
    groups = (alike.group for alike in (*statuses.groups, *statuses.linked))
    present = {(binding.activity, group.category) for group in groups for binding in group.bindings}
    return [_answer_view(statuses, *each) for each in statuses.answered() if each in present]


def _answer_view(statuses: FlowStatuses, activity: str | None, category: str) -> AnswerView:
    answers, values = statuses.answers_to(activity, category), dict[str, object]()
    for given in (declared_values(answer.obligations) for answer in answers):
        values |= {part: given.get(part) for name in given for part in parts_of(name)}
    signed = answers[-1].model_dump(include={"reviewer", "reason", "answered_at"})
    return AnswerView(
        activity=activity, category=category, obligations=Obligations().model_copy(update=values), **signed
    )
