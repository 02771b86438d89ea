"""`ropagate reject`."""

import click

from ropagate.cli.client.review_actions import act_on, after_deciding, question_option, review_argument, seen_option
from ropagate.cli.output import print_text
from ropagate.review.decisions import Outcome


@click.command()
@review_argument
@click.option("--reason", required=True, help="Why, in words that the author and an auditor could follow.")
@click.option("--change", "only", multiple=True, metavar="FINGERPRINT", help="Only this change. Can be repeated.")
@question_option
@seen_option
def command(review_id: str, reason: str, only: tuple[str, ...], questions: tuple[str, ...], seen: int | None) -> None:
    """Reject a review's open questions."""
    review = act_on(
        review_id,
        "decisions",
        outcome=Outcome.REJECTED,
        reason=reason,
        questions=questions or None,
        changes=only,
        version=seen,
    )
    print_text(after_deciding(review))
