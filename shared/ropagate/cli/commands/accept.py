from datetime import UTC, datetime, timedelta

import click

from ropagate.cli.decision_options import current_user, decision_options
from ropagate.cli.files.compare import compare_targets, decisions_folder_of
from ropagate.cli.files.decisions import write_decision
from ropagate.cli.files.sides import Sides, comparison_options
from ropagate.cli.output import note, print_text
from ropagate.privacy.policy.model import Obligations
from ropagate.reports.escape import one_line
from ropagate.review.decisions import Outcome, decide
from ropagate.review.questions import pick
from ropagate.text import counted


@click.command()
@comparison_options
@decision_options
@click.option("--reviewer", help="Who decides. By default, git's user.email.")
def command(
    sides: Sides,
    reason: str,
    obligations: Obligations,
    compatibility: str | None,
    standing: bool,
    only: tuple[str, ...],
    reviewer: str | None,
) -> None:
    """Approve the changes that `check` stops, by writing a decision file. Prints the file's path."""
    comparison, verdict = compare_targets(sides)
    changes = pick([*verdict.pending, *verdict.rejected], only)
    if not changes:
        note("No change needs review, so no decision was written.")
        return
    now = datetime.now(UTC).replace(microsecond=0)
    decision = decide(
        changes,
        Outcome.APPROVED,
        reviewer=reviewer or current_user(),
        reason=reason,
        now=now,
        obligations=obligations,
        standing=standing,
        compatibility=compatibility,
        expires_at=now + timedelta(days=comparison.gate.decision_days),
    )
    path = write_decision(decisions_folder_of(sides), decision)
    note(f"Approved {counted(len(changes), 'change')} until {decision.expires_at:%Y-%m-%d}:")
    for change in changes:
        note(f"  {one_line(change.summary)}")
    note("Commit this file with the pull request:")
    print_text(str(path))
