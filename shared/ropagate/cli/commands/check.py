import sys

import click

from ropagate.cli.files.compare import compare_targets
from ropagate.cli.files.dbt_project import path_prefix_option, place_in_repository
from ropagate.cli.files.sides import Sides, comparison_options
from ropagate.cli.output import format_option, print_document, print_json, print_text
from ropagate.reports.check.markdown import check_markdown
from ropagate.reports.check.sarif import check_sarif
from ropagate.reports.check.verdict import CheckReport, check_json, check_text
from ropagate.review.gate import Comparison
from ropagate.review.verdict import Verdict


@click.command()
@comparison_options
@format_option("markdown", "sarif")
@click.option("--changes", "with_changes", is_flag=True, help="List each question's changes.")
@path_prefix_option
def command(sides: Sides, output_format: str, with_changes: bool, path_prefix: str | None) -> None:
    """Compare a dbt project with its default branch, as in `ropagate check --base-ref main`.

    TARGET holds dbt's artifacts, and is by default the target folder here. With --base-ref, your dbt compiles the
    base, and the work tree too if it was edited since dbt last ran.

    Exits 1 if a change in the use of personal data needs review.
    """
    report = _report(*compare_targets(sides))
    if output_format == "json":
        print_json(check_json(report))
    elif output_format == "sarif":
        print_json(check_sarif(report, place_in_repository(sides.target, path_prefix)))
    elif output_format == "markdown":
        print_document(check_markdown(report))
    else:
        print_text(check_text(report, with_changes=with_changes))
    sys.exit(1 if report.blocks else 0)


def _report(comparison: Comparison, verdict: Verdict) -> CheckReport:
    """The projects end here. Kept until the exit, all their objects would be searched for garbage."""
    return CheckReport(verdict, comparison.gate.mode == "warn", comparison.findings)
