"""`ropagate override`."""

import click

from ropagate.cli.client.review_actions import act_on, review_argument, status_sentence
from ropagate.cli.output import print_text
from ropagate.service.wording import moment


@click.command()
@review_argument
@click.option("--reason", required=True, help="The emergency, in words that an auditor could follow.")
@click.option("--hours", type=float, help="How long it holds: 24 unless told, and a week at most.")
def command(review_id: str, reason: str, hours: float | None) -> None:
    """Let a review's builds pass for a while, in an emergency. Nothing is approved, and the review stays open."""
    review = act_on(review_id, "overrides", reason=reason, hours=hours)
    if review.override:
        print_text(f"Its builds pass until {moment(review.override.expires_at)}.")
    print_text(status_sentence(review))
