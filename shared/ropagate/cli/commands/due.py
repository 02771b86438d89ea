"""`ropagate due`: the regular review of each activity, with files or in the service."""

import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
from pydantic import RootModel

from ropagate.cli.client.api import project_path, read_as
from ropagate.cli.client.settings import setting
from ropagate.cli.decision_options import current_user
from ropagate.cli.files.decisions import decisions_folder, write_decision
from ropagate.cli.files.inputs import policy_option
from ropagate.cli.files.others import others_options
from ropagate.cli.files.statuses import flow_statuses_of
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.cli.record_source import Service, service_of
from ropagate.errors import UnusableInput
from ropagate.privacy.spelling import did_you_mean, quoted
from ropagate.reports.due import Schedule, due_text, schedule_of
from ropagate.reports.escape import one_line
from ropagate.reports.record.build import Provenance
from ropagate.review.due import review_again
from ropagate.text import counted, listing


@click.command("due")
@click.argument("target", required=False, type=click.Path(path_type=Path))
@policy_option
@others_options
@click.option("--project", help="Ask the service about this project, in place of TARGET.  [env: ROPAGATE_PROJECT]")
@click.option("--done", multiple=True, metavar="ACTIVITY", help="Say that you have reviewed it. Can be repeated.")
@click.option("--reason", help="With --done: what you checked, in words that an auditor could follow.")
@click.option("--renew", is_flag=True, help="With --done: its standing approvals go on until its next review.")
@click.option("--reviewer", help="With --done and TARGET: who reviewed. By default, git's user.email.")
@format_option()
def command(
    target: Path | None,
    policy: Path | None,
    others: tuple[Path, ...],
    project: str | None,
    done: tuple[str, ...],
    reason: str | None,
    renew: bool,
    reviewer: str | None,
    output_format: str,
) -> None:
    """Show when each activity is due for review, what changed since the last, and the standing approvals.

    --done starts an activity's clock again. With files, it writes a decision file and prints its path.
    """
    if not done and (reason or renew or reviewer):
        raise UnusableInput("No activity is named as reviewed.", "Add --done ACTIVITY.")
    if done and not reason:
        raise UnusableInput("A review needs a reason.", "Add --reason, and say what you checked.")
    if target and project:
        raise UnusableInput("--project is a question for the service.", "Leave out either TARGET or --project.")
    if project or (not (target or policy or others) and setting("ROPAGATE_API_URL")):
        if reviewer:
            raise UnusableInput("The service names whoever is signed in.", "Leave out --reviewer.")
        _in_service(service_of(policy, project, None, others), done, reason, renew, output_format)
        return
    target, now = target or Path(), datetime.now(UTC).replace(microsecond=0)
    statuses = flow_statuses_of(target, policy, others)
    schedule = schedule_of(statuses, Provenance(now))
    if not reason:
        _show(schedule, RootModel[Schedule](schedule).model_dump(mode="json"), output_format)
        return
    signed = {"reviewer": reviewer or current_user(), "reason": reason}
    decision = review_again(statuses, done, **signed, now=now, renews=_standing(schedule, done) if renew else ())
    expiry = {"expires_at": now + timedelta(statuses.analysis.policy.gate.decision_days)}
    path = write_decision(decisions_folder(target, policy), decision.model_copy(update=expiry))
    _tell_of_standing(schedule, done, renew)
    note(f"Reviewed {listing(decision.reviewed_activities)}. Commit this file:")
    if output_format == "json":
        print_json({"file": str(path), "id": decision.id})
    else:
        print_text(str(path))


def _in_service(service: Service, done: tuple[str, ...], reason: str | None, renew: bool, output_format: str) -> None:
    reply = service.get("due")
    before = read_as(RootModel[Schedule], reply).root
    known = [due.activity for due in before.activities]
    if unknown := next((name for name in done if name not in known), None):
        hint = did_you_mean(unknown, known).strip() or "`ropagate due` lists them."
        raise UnusableInput(f"The policy has no activity {quoted(unknown)}.", hint)
    for name in dict.fromkeys(done):
        request = {"activity": name, "reason": reason, "renews": _standing(before, (name,)) if renew else []}
        path = project_path(service.project, "activity-reviews")
        reply = service.api.post(path, request | {"request_id": str(uuid.uuid4())})
        note(one_line(f"Reviewed {name}."))
    _tell_of_standing(before, done, renew)
    _show(read_as(RootModel[Schedule], reply).root, reply, output_format)


def _show(schedule: Schedule, as_json: object, output_format: str) -> None:
    if output_format == "json":
        print_json(as_json)
    else:
        print_text(due_text(schedule))


def _standing(schedule: Schedule, activities: tuple[str, ...]) -> list[str]:
    return [each.decision for each in schedule.standing_approvals if each.activity in activities]


def _tell_of_standing(schedule: Schedule, done: tuple[str, ...], renew: bool) -> None:
    if standing := _standing(schedule, done):
        approvals = counted(len(standing), "standing approval")
        note(f"Renewed {approvals}." if renew else f"Did not renew {approvals}. To do so, add --renew.")
