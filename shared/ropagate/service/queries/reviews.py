"""Reviews as the API shows them."""

from dataclasses import replace
from typing import Literal

from ropagate.privacy.obligations import REQUIRED
from ropagate.review.changes import Action
from ropagate.review.decisions import Judged, Verdict
from ropagate.service.errors import NotFound
from ropagate.service.marker import is_name
from ropagate.service.ports import Service
from ropagate.service.queries.projects import find_project
from ropagate.service.schemas import ChangeView, Judgement, Page, ReviewEvent, ReviewStatus, ReviewSummary, ReviewView
from ropagate.service.store.archive import fetch_book, fetch_changes
from ropagate.service.store.items import Review, ReviewEventItem
from ropagate.service.store.paging import Paging, page_of_rows
from ropagate.service.workflow.reviews import as_questions


def find_review(service: Service, review_id: str) -> Review:
    review = Review.at(service.table, Review.key(review_id)) if is_name(review_id) else None
    if not review:
        raise NotFound("There is no review with this id.", "List them with: ropagate reviews --project NAME")
    return review


def list_reviews(
    service: Service, project: str | None, status: ReviewStatus | None, paging: Paging
) -> Page[ReviewSummary]:
    prefix = f"{find_project(service, project).project}#" if project else ""
    listings = [Review.listing(each) for each in ([status] if status else ReviewStatus)]
    return page_of_rows(
        service.table,
        listings,
        paging,
        lambda row: _summary(service, Review.of(row)),
        prefix=prefix,
        descending=True,
        index=True,
    )


def _summary(service: Service, review: Review) -> ReviewSummary:
    fields = {name: getattr(review, name) for name in ReviewSummary.model_fields}
    return ReviewSummary(**fields | {"url": service.review_url(review.id)})


def show_review(service: Service, review_id: str) -> ReviewView:
    review, now = find_review(service, review_id), service.clock()
    book = fetch_book(service.bucket, find_project(service, review.project))
    verdict = book.judge(as_questions(fetch_changes(service.bucket, review.changes)), review.sequence, now)
    judgement = judgement_of(verdict)
    for view in () if review.blocking else judgement.changes:
        view.change = replace(view.change, action=Action.NOTIFY)
    history = map(ReviewEventItem.of, service.table.query(Review.key(review_id).partition, prefix="EVENT#"))
    return ReviewView(
        **dict(_summary(service, review)),
        **dict(judgement),
        missing=[name for name in REQUIRED if any(name in change.missing for change in verdict.pending)],
        override=next((each.override for each in book.passes_at(now) if each.override.review_id == review_id), None),
        history=[ReviewEvent.model_validate(event.model_dump()) for event in history],
    )


def judgement_of(verdict: Verdict) -> Judgement:
    decisions = {judged.decision.id: judged.decision for judged in verdict.changes if judged.decision}
    return Judgement(
        changes=[_change_view(judged) for judged in verdict.changes],
        decisions=[decision.model_copy(update={"changes": ()}) for decision in decisions.values()],
    )


def _change_view(judged: Judged) -> ChangeView:
    change, decision = judged.change, judged.decision
    return ChangeView(
        change=change,
        status=_status(judged),
        decision_id=decision.id if decision else None,
        missing=change.missing,
        leaves_company=change.leaves_company,
    )


def _status(judged: Judged) -> Literal["pending", "approved", "rejected", "recorded"]:
    if judged.decision:
        return "rejected" if judged.is_rejected else "approved"
    return "pending" if judged.is_pending else "recorded"
