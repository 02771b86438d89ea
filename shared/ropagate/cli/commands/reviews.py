"""`ropagate reviews`."""

from typing import Any

import click

from ropagate.cli.client.api import Api, Refused, project_path, read_as, review_path
from ropagate.cli.client.review_text import review_text, reviews_text
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.review.decisions import Outcome
from ropagate.service.schemas.reviews import ReviewStatus, ReviewSummary, ReviewView


@click.command()
@click.argument("review_id", metavar="[ID]", required=False)
@click.option("--project", envvar="ROPAGATE_PROJECT", show_envvar=True, help="Without it, every project.")
@click.option(
    "--status",
    type=click.Choice([state.value for state in ReviewStatus], case_sensitive=False),
    help="Only reviews in this state.",
)
@click.option(
    "--outcome",
    type=click.Choice([each.value for each in Outcome]),
    help="Only reviews in which a change was decided so.",
)
@click.option("--search", metavar="WORDS", help="In questions, tables, people, branches and pull requests.")
@click.option("--question", "questions", multiple=True, metavar="ID", help="With ID: all the changes of this question.")
@format_option()
def command(
    review_id: str | None,
    project: str | None,
    status: str | None,
    outcome: str | None,
    search: str | None,
    questions: tuple[str, ...],
    output_format: str,
) -> None:
    """List reviews, or show one with its questions and history."""
    api = Api.from_environment()
    if review_id is not None:
        review = api.get(review_path(review_id))
        if output_format == "json":
            print_json(review)
        else:
            print_text(review_text(read_as(ReviewView, review), questions))
        return
    if questions:
        raise UnusableInput("--question needs a review.", "Give its id: ropagate reviews ID --question ID")
    reviews = _list(api, project, status=status, outcome=outcome, q=search)
    if output_format == "json":
        print_json({"reviews": reviews})
    else:
        print_text(reviews_text([read_as(ReviewSummary, review) for review in reviews]))


def _list(api: Api, project: str | None, **wanted: str | None) -> list[Any]:
    try:
        return list(api.pages(project_path(project, "reviews") if project else "/api/reviews", **wanted))
    except Refused as refusal:
        if refusal.code != "not_found":
            raise
        # A script may ask while the project's first upload is still on its way.
        note(f"Warning: {refusal}")
        return []
