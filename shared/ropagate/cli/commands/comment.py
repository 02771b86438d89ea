"""`ropagate comment`."""

import click

from ropagate.cli.client.review_actions import act_on, review_argument, status_sentence
from ropagate.cli.output import print_text


@click.command()
@review_argument
@click.argument("text")
def command(review_id: str, text: str) -> None:
    """Advise on a review without deciding it."""
    print_text(f"Commented. {status_sentence(act_on(review_id, 'comments', text=text))}")
