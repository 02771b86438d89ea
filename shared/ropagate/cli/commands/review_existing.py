"""`ropagate review-existing`."""

import click

from ropagate.cli.client.api import project_path, read_as
from ropagate.cli.client.review_text import review_text
from ropagate.cli.output import format_option, print_json, print_text
from ropagate.cli.record_source import service_of
from ropagate.service.schemas.reviews import Opened


@click.command("review-existing")
@click.option("--project", help="Its name in the service.  [env: ROPAGATE_PROJECT]")
@click.option("--activity", "activities", multiple=True, help="This activity alone. Can be repeated.")
@format_option()
def command(project: str | None, activities: tuple[str, ...], output_format: str) -> None:
    """Open a review of the flows that were there before reviews began, and show its questions. It blocks nothing.

    With files only, use `accept TARGET --existing`.
    """
    service = service_of(None, project, None)
    reply = service.api.post(project_path(service.project, "existing-reviews"), {"activities": activities})
    review = read_as(Opened, reply).review
    if output_format == "json":
        print_json(reply)
    else:
        print_text(review_text(review) if review else "No flow is left to review. `ropagate due` shows the progress.")
