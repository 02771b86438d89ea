import sys
from pathlib import Path

import click

from ropagate.cli.files.compare import compare_targets, comparison_options
from ropagate.cli.output import format_option, print_document, print_json, print_text
from ropagate.reports.check.markdown import check_markdown
from ropagate.reports.check.sarif import check_sarif
from ropagate.reports.check.verdict import CheckReport, check_json, check_text
from ropagate.review.decisions import Verdict
from ropagate.review.gate import Comparison


@click.command()
@comparison_options
@format_option("markdown", "sarif")
def command(target: Path, base: Path, policy: Path | None, base_policy: Path | None, output_format: str) -> None:
    """Compare the dbt artifacts in TARGET with those of the default branch.

    Exits 1 if a change in the use of personal data needs review.
    """
    report = _report(*compare_targets(target, base, policy, base_policy))
    if output_format in ("json", "sarif"):
        print_json(check_json(report) if output_format == "json" else check_sarif(report))
    elif output_format == "markdown":
        print_document(check_markdown(report))
    else:
        print_text(check_text(report))
    sys.exit(1 if report.blocks else 0)


def _report(comparison: Comparison, verdict: Verdict) -> CheckReport:
    """The projects end here. Kept until the exit, all their objects would be searched for garbage."""
    return CheckReport(verdict, comparison.gate.mode == "warn", comparison.findings)
