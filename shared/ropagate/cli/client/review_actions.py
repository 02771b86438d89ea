"""What the commands that act on a review have in common."""

import uuid

import click

from ropagate.cli.client.api import Api, read_as, review_path
from ropagate.service.schemas import ReviewView

review_argument = click.argument("review_id", metavar="ID")
seen_option = click.option(
    "--seen", type=int, metavar="VERSION", help="Refuse if the review has changed since this version."
)


def act_on(review_id: str, action: str, **request: object) -> ReviewView:
    # The id lets a request whose answer was lost be sent again, and still take effect once.
    body = {"request_id": str(uuid.uuid4())} | {name: value for name, value in request.items() if value is not None}
    return read_as(ReviewView, Api.from_environment().post(review_path(review_id, action), body))


def standing_of(review: ReviewView) -> str:
    pending = (
        f", with {review.pending_count} of {review.change_count} changes undecided" if review.pending_count else ""
    )
    return f"Review {review.id} of {review.project} is {review.status}{pending}."
