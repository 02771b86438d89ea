"""Where a project's first review and its regular reviews stand, and what was answered to its open items."""

from dataclasses import dataclass

from ropagate.privacy.obligations import declared_values, parts_of
from ropagate.privacy.policy.model import Obligations
from ropagate.reports.due import Schedule
from ropagate.review.flow_status import FlowStatuses
from ropagate.service.ports import Service
from ropagate.service.queries.inventory import inventory_of
from ropagate.service.queries.projects import find_project
from ropagate.service.queries.reviews import find_review
from ropagate.service.schemas import AnswerView, ReviewKind
from ropagate.service.store.archive import fetch_state
from ropagate.service.store.decisions import DecisionStore


@dataclass(frozen=True, kw_only=True)
class ScheduleView(Schedule):
    # The ids of reviews: the open ones of existing flows, each due activity's task, and where each standing
    # approval was given, by its decision.
    existing_reviews: list[str]
    due_reviews: dict[str, str]
    standing_reviews: dict[str, str]


def show_schedule(service: Service, project: str) -> ScheduleView:
    schedule, item = inventory_of(service, project).schedule, find_project(service, project)
    state, listed = fetch_state(service.bucket, item), {each.decision for each in schedule.standing_approvals}
    standing = DecisionStore(service.bucket, item).with_standing()
    return ScheduleView(
        **vars(schedule),
        existing_reviews=state.open_of(ReviewKind.EXISTING),
        due_reviews={find_review(service, each).activities[0]: each for each in state.open_of(ReviewKind.DUE)},
        standing_reviews={each.decision.id: each.review_id for each in standing if each.decision.id in listed},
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
