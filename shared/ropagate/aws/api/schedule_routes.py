"""The first review, the regular ones, and the answers given so far."""

from ropagate.aws.api.routing import Limit, caller, route, service
from ropagate.service import actions
from ropagate.service.queries import schedule
from ropagate.service.queries.inventory import inventory_of
from ropagate.service.queries.reviews import show_review
from ropagate.service.queries.schedule import ScheduleView
from ropagate.service.schemas.common import Page
from ropagate.service.schemas.projects import AnswerView
from ropagate.service.schemas.requests import ActivityReviewRequest, ExistingRequest
from ropagate.service.schemas.reviews import Opened
from ropagate.service.store.paging import Paging, page_of_list


@route("GET", "/api/projects/<project>/due")
def get_due(project: str) -> ScheduleView:
    """Progress towards "all reviewed", each activity's next review and what changed, and the standing approvals."""
    return schedule.show_schedule(service(), project)


@route("POST", "/api/projects/<project>/existing-reviews")
def review_existing(project: str, request: ExistingRequest) -> Opened:
    """Open the review of the flows that nobody has reviewed. It blocks nothing."""
    review_id = actions.review_existing(service(), project, caller(), request)
    return Opened(review=show_review(service(), review_id, caller()) if review_id else None)


@route("POST", "/api/projects/<project>/activity-reviews")
def review_activity(project: str, request: ActivityReviewRequest) -> ScheduleView:
    """Complete an activity's regular review, which starts its clock again."""
    actions.review_activity(service(), project, caller(), request)
    return get_due(project)


@route("GET", "/api/projects/<project>/answers")
def list_answers(project: str, limit: Limit = 50, cursor: str | None = None) -> Page[AnswerView]:
    """What reviewers have answered to open items, by activity and category."""
    answers = schedule.list_answers(inventory_of(service(), project).statuses)
    return page_of_list(answers, Paging(limit, cursor), lambda answer: answer)
