from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import click

from ropagate import labels
from ropagate.cli.decision_options import current_user, decision_options
from ropagate.cli.files.compare import compare_targets, decisions_folder_of
from ropagate.cli.files.decisions import write_decision
from ropagate.cli.files.sides import Sides, comparison_options
from ropagate.cli.files.statuses import flow_statuses_of
from ropagate.cli.output import note, print_text
from ropagate.errors import UnusableInput
from ropagate.privacy.obligations import declared_values
from ropagate.privacy.policy.model import Obligations
from ropagate.reports.escape import one_line
from ropagate.review.changes import Change
from ropagate.review.deciding import decide
from ropagate.review.decisions import Decision, Outcome
from ropagate.review.due import with_activities_seen
from ropagate.review.existing import existing_changes, first_reviewed
from ropagate.review.questions import pick, questions_of
from ropagate.review.wording import obligation_value
from ropagate.text import counted


def _waive_the_reason(ctx: click.Context, _flag: click.Parameter, is_dry_run: bool) -> bool:
    if is_dry_run:
        ctx.default_map = {"reason": ""}
    return is_dry_run


@click.command()
@comparison_options
@decision_options
@click.option(
    "--question", "questions", multiple=True, metavar="ID", help="Decide this question alone. Can be repeated."
)
@click.option("--existing", is_flag=True, help="Approve the flows that were there before reviews began. Needs no base.")
@click.option("--activity", "activities", multiple=True, help="With --existing: this activity alone. Can be repeated.")
@click.option(
    "--dry-run",
    is_flag=True,
    is_eager=True,
    callback=_waive_the_reason,
    help="List the open questions, and write nothing. Needs no reason.",
)
@click.option("--reviewer", help="Who decides. By default, git's user.email.")
def command(
    sides: Sides,
    reason: str,
    obligations: Obligations,
    compatibility: str | None,
    standing: bool,
    only: tuple[str, ...],
    questions: tuple[str, ...],
    existing: bool,
    activities: tuple[str, ...],
    dry_run: bool,
    reviewer: str | None,
) -> None:
    """Approve the questions that `check` asks, by writing a decision file. Prints the file's path."""
    if activities and not existing:
        raise UnusableInput("--activity only goes with --existing.", "Name a question with --question instead.")
    if existing and (sides.base or sides.base_ref or sides.base_dbt_cloud_run):
        raise UnusableInput("--existing compares nothing.", "Leave out the base, and give the default branch's TARGET.")
    statuses = flow_statuses_of(sides.target, sides.policy, sides.others) if existing else None
    if statuses:
        undecided, days = existing_changes(statuses, activities), statuses.analysis.policy.gate.decision_days
    else:
        undecided, days = _stopped(sides)
    changes = pick(undecided, only, questions)
    if not changes:
        note("No change needs review, so no decision was written.")
        return
    if dry_run:
        print_text("\n".join(f"{each.id}  {one_line(each.summary)}" for each in questions_of(changes)))
        return
    now, picked = datetime.now(UTC).replace(microsecond=0), {change.fingerprint for change in changes}
    decision = decide(
        changes,
        Outcome.APPROVED,
        reviewer=reviewer or current_user(),
        reason=reason,
        now=now,
        obligations=obligations,
        standing=standing,
        left_open=[change for change in undecided if change.fingerprint not in picked],
        compatibility=compatibility,
        expires_at=now + timedelta(days=days),
        reviewed_activities=first_reviewed(statuses, changes, existing_changes(statuses)) if statuses else (),
    )
    _write(sides, with_activities_seen(decision, statuses) if statuses else decision, changes)


def _stopped(sides: Sides) -> tuple[list[Change], int]:
    comparison, verdict = compare_targets(sides)
    if verdict.forbidden:
        raise UnusableInput(
            f"Nobody can approve this build. {verdict.forbidden[0].summary}", "Then run `ropagate check` again."
        )
    return [*verdict.pending, *verdict.rejected], comparison.gate.decision_days


def _write(sides: Sides, decision: Decision, changes: Sequence[Change]) -> None:
    questions = questions_of(changes)
    path = write_decision(decisions_folder_of(sides), decision, questions)
    count = f"{counted(len(questions), 'question')} ({counted(len(changes), 'change')})"
    note(f"Approved {count} until {decision.expires_at:%Y-%m-%d}:")
    for question in questions:
        note(f"  {one_line(question.summary)}")
    for replaced in decision.replaces:
        for name, value in declared_values(replaced.stated).items():
            where = f" of {replaced.activity}" if replaced.activity else ""
            note(
                one_line(
                    f"This replaces the stated {labels.OBLIGATIONS[name]}{where}: {obligation_value(name, value)}."
                )
            )
    note(f"Commit the folder {path.parent.parent}. A code owner reads this file:")
    print_text(str(path))
