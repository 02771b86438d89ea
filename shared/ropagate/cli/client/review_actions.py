"""What the commands that act on a review have in common."""

import uuid

import click

from ropagate.cli.client.api import Api, read_as, review_path
from ropagate.cli.client.review_text import counts_of, status_of
from ropagate.reports.escape import one_line
from ropagate.service.schemas.reviews import ReviewView

review_argument = click.argument("review_id", metavar="ID")
question_option = click.option(
    "--question",
    "questions",
    multiple=True,
    metavar="ID",
    help="Decide this question alone. The start of its id will do. Can be repeated.",
)
seen_option = click.option(
    "--seen",
    type=int,
    metavar="VERSION",
    help="Refuse if the review has changed since you read it. `ropagate reviews ID` gives the number.",
)


def act_on(review_id: str, action: str, **request: object) -> ReviewView:
    # The id lets a request whose answer was lost be sent again, and still take effect once.
    body = {"request_id": str(uuid.uuid4())} | {name: value for name, value in request.items() if value is not None}
    return read_as(ReviewView, Api.from_environment().post(review_path(review_id, action), body))


def status_sentence(review: ReviewView) -> str:
    return f"Review {review.id} of {review.project} is {status_of(review)}{counts_of(review)}."


def after_deciding(review: ReviewView) -> str:
    latest = max(review.decisions, key=lambda each: each.decided_at, default=None)
    return "\n".join([status_sentence(review), *map(one_line, latest.replaced if latest else ())])
