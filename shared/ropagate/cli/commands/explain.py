from pathlib import Path

import click

from ropagate.cli.files.inputs import analyse_target, policy_option
from ropagate.cli.files.others import others_options
from ropagate.cli.output import format_option, print_document, print_json, print_text
from ropagate.reports.explain import explain, explanation_json, explanation_mermaid, explanation_text


@click.command()
@click.argument("column", metavar="MODEL.COLUMN")
@click.argument("target", required=False, default=".")
@policy_option
@others_options
@format_option("mermaid")
def command(column: str, target: str, policy: Path | None, others: tuple[Path, ...], output_format: str) -> None:
    """Show one path from each origin to a column, and all that it reaches.

    TARGET is the folder of dbt artifacts; by default, that of the dbt project in this folder.
    """
    # Every other command takes TARGET first, so people write it first here too.
    if Path(column).exists() and not Path(target).exists():
        column, target = target, column
    explanation = explain(analyse_target(Path(target), policy, others), column)
    if output_format == "json":
        print_json(explanation_json(explanation))
    elif output_format == "mermaid":
        print_document(explanation_mermaid(explanation))
    else:
        print_text(explanation_text(explanation))
