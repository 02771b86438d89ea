from pathlib import Path

import click

from ropagate.cli.files.inputs import analyse_target, policy_option, target_argument
from ropagate.cli.files.others import others_options
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.reports.trace import trace_json, trace_text, warnings


@click.command()
@target_argument
@policy_option
@others_options
@format_option()
def command(target: Path, policy: Path | None, others: tuple[Path, ...], output_format: str) -> None:
    """Show which columns hold personal data, in which form, and what could not be traced."""
    analysis = analyse_target(target, policy, others)
    for line in warnings(analysis):
        note(line)
    if output_format == "json":
        print_json(trace_json(analysis))
    else:
        print_text(trace_text(analysis))
