"""Reviews as the API shows them."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from ropagate.review.decisions import Outcome
from ropagate.review.questions import question_id
from ropagate.service.errors import NotFound
from ropagate.service.marker import is_name
from ropagate.service.ports import Row, Service
from ropagate.service.queries.judgement import in_baseline, judgement_of, missing_from
from ropagate.service.queries.projects import find_project
from ropagate.service.schemas.common import Page, Person
from ropagate.service.schemas.reviews import ReviewEvent, ReviewStatus, ReviewSummary, ReviewView
from ropagate.service.store.archive import fetch_changes, fetch_state
from ropagate.service.store.commit import migrated
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.items import PROJECTS, ProjectItem, Review, ReviewEventItem
from ropagate.service.store.paging import Paging, page_of_rows
from ropagate.service.workflow.authors import written_by
from ropagate.service.workflow.reviews import answers_to

Order = Literal["project", "date"]


@dataclass(frozen=True, slots=True)
class ReviewFilter:
    status: ReviewStatus | None = None
    closed: bool | None = None
    # Reviews with at least one change that has this outcome.
    outcome: Outcome | None = None
    decided_by: str | None = None
    pull_request: str | None = None
    live: bool | None = None
    # Words that must all occur.
    q: str | None = None

    @property
    def statuses(self) -> list[ReviewStatus]:
        wanted = [self.status] if self.status else list(ReviewStatus)
        return [each for each in wanted if self.closed in (None, each is not ReviewStatus.PENDING)]

    @property
    def is_search(self) -> bool:
        return bool(self.outcome or self.decided_by or self.pull_request or self.q) or self.live is not None

    def matches(self, review: Review, item: ProjectItem) -> bool:
        commit = review.build.commit
        counts = {None: 1, Outcome.APPROVED: review.approved_count, Outcome.REJECTED: review.rejected_count}
        texts = [review.id, review.project, review.title, commit.branch or "", f"#{commit.pull_request or ''}"]
        texts += [*review.summaries, *review.tables, *review.categories, *review.authors, *review.decided_by]
        text = " ".join([*texts, *(each.summary for each in review.questions)]).casefold()
        return (
            counts[self.outcome] > 0
            and (not self.decided_by or self.decided_by.casefold() in map(str.casefold, review.decided_by))
            and (not self.pull_request or self.pull_request.removeprefix("#") == commit.pull_request)
            and self.live in (None, item.is_live(review.id))
            and all(word in text for word in (self.q or "").casefold().split())
        )


def find_review(service: Service, review_id: str) -> Review:
    review = Review.at(service.table, Review.key(review_id)) if is_name(review_id) else None
    if not review:
        raise NotFound("There is no review with this id.", "List them with: ropagate reviews --project NAME")
    return review


def list_reviews(
    service: Service, project: str | None, wanted: ReviewFilter, paging: Paging, order: Order = "project"
) -> Page[ReviewSummary]:
    item_of, is_by_date = cache(partial(find_project, service)), order == "date"
    if project:
        item_of(project)
    elif is_by_date or wanted.is_search:
        # A project of format 1 has yet to enter its reviews' dates and deciders.
        for item in map(ProjectItem.of, service.table.query(PROJECTS, index=True)):
            migrated(service, item)

    def keep(row: Row) -> bool:
        review = Review.of(row)
        return project in (None, "", review.project) and wanted.matches(review, item_of(review.project))

    def show(row: Row) -> ReviewSummary:
        review = Review.of(row)
        return _summary(service, review, item_of(review.project))

    return page_of_rows(
        service.table,
        [(Review.listing_by_date if is_by_date else Review.listing)(status) for status in wanted.statuses],
        paging,
        show,
        prefix=f"{project}#" if project and not is_by_date else "",
        descending=True,
        index=True,
        keep=keep if wanted.is_search or (project and is_by_date) else None,
    )


def _summary(service: Service, review: Review, item: ProjectItem) -> ReviewSummary:
    fields = {name: getattr(review, name) for name in ReviewSummary.model_fields}
    return ReviewSummary(**fields | {"url": service.review_url(review.id), "is_live": item.is_live(review.id)})


def show_review(service: Service, review_id: str, person: Person | None = None) -> ReviewView:
    review = find_review(service, review_id)
    item = find_project(service, review.project)
    state, decisions = fetch_state(service.bucket, item), DecisionStore(service.bucket, item)
    changes = fetch_changes(service.bucket, review.changes)
    judgement = judgement_of(service, state, decisions, answers_to(decisions, review, changes), in_review=True)
    failing = [each.change for each in judgement.changes if each.status != "approved"]
    can_stop = (
        review.blocking and not item.warns_only and review.status in (ReviewStatus.PENDING, ReviewStatus.REJECTED)
    )
    overrides = (each.override for each in state.overrides_at(service.clock()))
    history = map(ReviewEventItem.of, service.table.query(Review.key(review_id).partition, prefix="EVENT#"))
    return ReviewView(
        **dict(_summary(service, review, item))
        | dict(judgement)
        | {
            "question_count": len(judgement.questions),
            "approved_count": len(changes) - len(failing),
            "rejected_count": sum(each.status == "rejected" for each in judgement.changes),
            "decided_by": sorted({each.reviewer for each in judgement.decisions}),
            "decided_on": sorted({each.review_id for each in judgement.decisions} - {review_id}),
        },
        stops_builds=can_stop and len(in_baseline(state, decisions, failing)) < len(failing),
        own_questions=sorted(set(map(question_id, written_by(decisions, person.name, review, changes))))
        if person
        else [],
        missing=list(missing_from(judgement.changes)),
        override=next((each for each in overrides if each.review_id == review_id), None),
        history=[ReviewEvent.model_validate(event.model_dump()) for event in history],
    )
