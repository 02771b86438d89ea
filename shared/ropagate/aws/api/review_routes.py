"""Reviews, and what people do with them."""

from ropagate.aws.api.routing import Limit, caller, route, service
from ropagate.review.decisions import Outcome
from ropagate.service import actions
from ropagate.service.queries import reviews as review_reads
from ropagate.service.queries.reviews import Order, ReviewFilter
from ropagate.service.schemas.common import Page
from ropagate.service.schemas.requests import CommentRequest, DecisionRequest, OverrideRequest, RevocationRequest
from ropagate.service.schemas.reviews import ReviewStatus, ReviewSummary, ReviewView
from ropagate.service.store.paging import Paging


@route("GET", "/api/reviews")
def list_reviews(
    project: str | None = None,
    status: ReviewStatus | None = None,
    closed: bool | None = None,
    outcome: Outcome | None = None,
    decided_by: str | None = None,
    pull_request: str | None = None,
    live: bool | None = None,
    q: str | None = None,
    order: Order = "project",
    limit: Limit = 50,
    cursor: str | None = None,
) -> Page[ReviewSummary]:
    """Reviews, newest first within each project or across all."""
    wanted = ReviewFilter(status, closed, outcome, decided_by, pull_request, live, q)
    return review_reads.list_reviews(service(), project, wanted, Paging(limit, cursor), order)


@route("GET", "/api/projects/<project>/reviews")
def list_project_reviews(
    project: str,
    status: ReviewStatus | None = None,
    closed: bool | None = None,
    outcome: Outcome | None = None,
    decided_by: str | None = None,
    pull_request: str | None = None,
    live: bool | None = None,
    q: str | None = None,
    order: Order = "project",
    limit: Limit = 50,
    cursor: str | None = None,
) -> Page[ReviewSummary]:
    """One project's reviews, newest first."""
    return list_reviews(project, status, closed, outcome, decided_by, pull_request, live, q, order, limit, cursor)


@route("GET", "/api/reviews/<review_id>")
def get_review(review_id: str) -> ReviewView:
    """A review with its questions, changes, decisions and history."""
    return review_reads.show_review(service(), review_id, caller())


@route("POST", "/api/reviews/<review_id>/decisions")
def decide(review_id: str, request: DecisionRequest) -> ReviewView:
    """Approve or reject all of a review's pending changes, or some of its questions or changes."""
    actions.decide_review(service(), review_id, caller(), request)
    return get_review(review_id)


@route("POST", "/api/reviews/<review_id>/comments")
def comment(review_id: str, request: CommentRequest) -> ReviewView:
    """Advise without deciding."""
    actions.comment_on_review(service(), review_id, caller(), request)
    return get_review(review_id)


@route("POST", "/api/reviews/<review_id>/revocations")
def revoke(review_id: str, request: RevocationRequest) -> ReviewView:
    """Take decisions back."""
    actions.revoke_decisions(service(), review_id, caller(), request)
    return get_review(review_id)


@route("POST", "/api/reviews/<review_id>/overrides")
def override(review_id: str, request: OverrideRequest) -> ReviewView:
    """Let builds with these changes pass for some hours. The review stays open."""
    actions.override_review(service(), review_id, caller(), request)
    return get_review(review_id)
