"""`ropagate reviews`."""

from typing import Any

import click

from ropagate.cli.client.api import Api, Refused, project_path, read_as, review_path
from ropagate.cli.client.review_text import review_text, reviews_text
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.service.schemas import ReviewStatus, ReviewSummary, ReviewView


@click.command()
@click.argument("review_id", metavar="[ID]", required=False)
@click.option("--project", envvar="ROPAGATE_PROJECT", show_envvar=True, help="Without it, every project.")
@click.option("--status", type=click.Choice([state.value for state in ReviewStatus], case_sensitive=False))
@format_option()
def command(review_id: str | None, project: str | None, status: str | None, output_format: str) -> None:
    """List reviews, or show one with its changes and history."""
    api = Api.from_environment()
    if review_id is not None:
        review = api.get(review_path(review_id))
        if output_format == "json":
            print_json(review)
        else:
            print_text(review_text(read_as(ReviewView, review)))
        return
    reviews = _list(api, project, status)
    if output_format == "json":
        print_json({"reviews": reviews})
    else:
        print_text(reviews_text([read_as(ReviewSummary, review) for review in reviews]))


def _list(api: Api, project: str | None, status: str | None) -> list[Any]:
    try:
        return list(api.pages(project_path(project, "reviews") if project else "/api/reviews", status=status))
    except Refused as refusal:
        if refusal.code != "not_found":
            raise
        # A script may ask while the project's first upload is still on its way.
        note(f"Warning: {refusal}")
        return []
