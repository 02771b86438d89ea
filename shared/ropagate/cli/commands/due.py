"""`ropagate due`: the regular review of each activity, with files only."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from ropagate.cli.decision_options import current_user
from ropagate.cli.files.decisions import decisions_folder, write_decision
from ropagate.cli.files.inputs import flow_statuses_of, policy_option, target_argument
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.reports.due import due_json, due_text
from ropagate.reports.record.build import Provenance, build_record
from ropagate.review.decisions import Decision
from ropagate.review.due import review_again
from ropagate.review.flow_status import FlowStatuses
from ropagate.review.standing import standing_approvals
from ropagate.text import counted, listing


@click.command("due")
@target_argument
@policy_option
@click.option("--done", multiple=True, metavar="ACTIVITY", help="Say that you have reviewed it. Can be repeated.")
@click.option("--reason", help="With --done: what you checked, in words that an auditor could follow.")
@click.option("--renew", is_flag=True, help="With --done: its standing approvals go on until its next review.")
@click.option("--reviewer", help="With --done: who reviewed. By default, git's user.email.")
@format_option()
def command(
    target: Path,
    policy: Path | None,
    done: tuple[str, ...],
    reason: str | None,
    renew: bool,
    reviewer: str | None,
    output_format: str,
) -> None:
    """Show when each activity is due for review, what changed since the last, and the standing approvals.

    With --done, write a decision file that starts an activity's clock again, and print its path.
    """
    if not done and (reason or renew or reviewer):
        raise UnusableInput("No activity is named as reviewed.", "Add --done ACTIVITY.")
    if done and not reason:
        raise UnusableInput("A review needs a reason.", "Add --reason, and say what you checked.")
    statuses, now = flow_statuses_of(target, policy), datetime.now(UTC).replace(microsecond=0)
    if reason:
        decision = _review(statuses, done, reviewer or current_user(), reason, renew, now)
        path = write_decision(decisions_folder(target, policy), decision)
        note(f"Reviewed {listing(decision.reviewed_activities)}. Commit this file:")
        if output_format == "json":
            print_json({"file": str(path), "id": decision.id})
        else:
            print_text(str(path))
        return
    record = build_record(statuses, Provenance(now), with_flows=False)
    if output_format == "json":
        print_json(due_json(record))
    else:
        print_text(due_text(record))


def _review(
    statuses: FlowStatuses, done: tuple[str, ...], reviewer: str, reason: str, renew: bool, now: datetime
) -> Decision:
    policy = statuses.analysis.policy
    standing = [each for each in standing_approvals(statuses.decisions, policy, now) if each.activity in done]
    renews = [each.decision for each in standing if renew]
    decision = review_again(statuses, done, reviewer=reviewer, reason=reason, now=now, renews=renews)
    if standing:
        approvals = counted(len(standing), "standing approval")
        note(f"Renewed {approvals}." if renew else f"Did not renew {approvals}. To do so, add --renew.")
    return decision.model_copy(update={"expires_at": now + timedelta(policy.gate.decision_days)})
