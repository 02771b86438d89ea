from pathlib import Path

import click

from ropagate.cli.inputs import policy_option, read_state, target_argument
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.privacy.suggest import survey
from ropagate.reports.escape import one_line
from ropagate.reports.suggest import suggest_json, suggest_text


@click.command()
@target_argument
@policy_option
@format_option()
def command(target: Path, policy: Path | None, output_format: str) -> None:
    """List unmarked columns whose names look personal, with YAML to paste.

    Each is listed once, where its values start, and those that reach most tables come first.
    """
    state = read_state(target, policy)
    coverage = survey(state.project, state.rules)
    if output_format == "json":
        print_json(suggest_json(state.project, coverage))
        return
    print_text(suggest_text(state.project, coverage))
    for finding in coverage.findings:
        note(f"Note: {one_line(finding.message)}")
