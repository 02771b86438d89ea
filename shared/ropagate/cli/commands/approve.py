"""`ropagate approve`."""

import click

from ropagate.cli.client.review_actions import act_on, after_deciding, question_option, review_argument, seen_option
from ropagate.cli.decision_options import decision_options
from ropagate.cli.output import print_text
from ropagate.privacy.policy.model import Obligations
from ropagate.review.decisions import Outcome


@click.command()
@review_argument
@decision_options
@question_option
@seen_option
def command(
    review_id: str,
    reason: str,
    obligations: Obligations,
    compatibility: str | None,
    standing: bool,
    only: tuple[str, ...],
    questions: tuple[str, ...],
    seen: int | None,
) -> None:
    """Approve a review's open questions, supplying any obligations that they lack."""
    review = act_on(
        review_id,
        "decisions",
        outcome=Outcome.APPROVED,
        reason=reason,
        obligations=obligations.model_dump(mode="json", exclude_none=True),
        standing=standing,
        compatibility=compatibility,
        questions=questions or None,
        changes=only,
        version=seen,
    )
    print_text(after_deciding(review))
