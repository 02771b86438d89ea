"""`ropagate revoke`."""

import click

from ropagate.cli.client.review_actions import act_on, review_argument, status_sentence
from ropagate.cli.output import print_text


@click.command()
@review_argument
@click.option("--reason", required=True, help="Why, in words that an auditor could follow.")
@click.option("--decision", "decision_id", metavar="ID", help="Only this one. `ropagate reviews ID` lists them.")
def command(review_id: str, reason: str, decision_id: str | None) -> None:
    """Take back the decisions on a review."""
    print_text(f"Revoked. {status_sentence(act_on(review_id, 'revocations', reason=reason, decision_id=decision_id))}")
