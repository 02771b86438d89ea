"""`ropagate where`: where a category is, or what a table or exposure holds."""

import click

from ropagate.cli.files.warehouse import ONLY_THIS_BUILD
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.cli.record_source import Files, Service, sources_options
from ropagate.errors import UnusableInput
from ropagate.reports.where.data import where_category, where_held
from ropagate.reports.where.projects import where_category_across, where_held_across
from ropagate.reports.where.text import category_text, held_text


@click.command("where")
@sources_options
@click.option("--category", "categories", multiple=True, help="For a request: which tables hold this? Repeatable.")
@click.option(
    "--table", "tables", multiple=True, help="For a breach: what does this table or exposure hold, and who approved it?"
)
@format_option()
def command(source: Files | Service, categories: tuple[str, ...], tables: tuple[str, ...], output_format: str) -> None:
    """Find the tables that hold a category of data, or what one table or exposure holds.

    The answer comes from the dbt artifacts in TARGET, or in several, one for each project. Without
    TARGET, it comes from the service.
    """
    category, table = ",".join(filter(None, categories)), tables[0] if tables else ""
    if bool(category) == bool(table) or len(set(tables)) > 1:
        raise UnusableInput("Ask one question.", "Give either --category, as in --category email, or --table NAME.")
    if isinstance(source, Service):
        answer = source.get("where", category=category or None, table=table or None)
    elif category:
        answer = (
            where_category_across(source.ledgers(), category)
            if source.is_of_several
            else where_category(source.ledger(), category)
        )
        if not source.earlier:
            note(ONLY_THIS_BUILD)
    else:
        answer = (
            where_held_across(source.ledgers(), table) if source.is_of_several else where_held(source.ledger(), table)
        )
    if output_format == "json":
        print_json(answer)
    else:
        print_text(category_text(answer) if category else held_text(answer))
