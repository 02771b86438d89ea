"""What `check` and `accept` both do: compare two builds, and apply the decision files."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ropagate.artifacts.written import WRITTEN_NAME
from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.dbt_project import find_project
from ropagate.cli.files.decisions import decisions_folder, read_decisions
from ropagate.cli.files.inputs import read_base, read_build, read_others
from ropagate.cli.files.newer_base import REMEDY, NewerBase, newer_by_history, newer_by_time
from ropagate.cli.files.others import Given, linked, note_unlinked
from ropagate.cli.files.sides import Sides, home_of, in_the_base, on_disk
from ropagate.cli.files.target import artifact_folder
from ropagate.cli.git import Checkout
from ropagate.cli.output import note
from ropagate.cli.progress import tracing_progress
from ropagate.errors import UnusableInput
from ropagate.privacy.model import Finding
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.review.build import Build, complete
from ropagate.review.gate import Comparison, compare
from ropagate.review.standing import with_end_dates
from ropagate.review.verdict import Verdict, judge


def compare_targets(sides: Sides) -> tuple[Comparison, Verdict]:
    with on_disk(sides) as (base_side, head_side):
        head = read_build(head_side.artifacts, head_side.policy)
        with in_the_base():
            base = read_base(base_side.artifacts, base_side.policy)
        folders = artifact_folder(base_side.artifacts), artifact_folder(head_side.artifacts)
        if folders[0].samefile(folders[1]):
            note("TARGET and the base are the same folder, so no change to a model can show.")
        if sides.base and base.rules == PolicyBundle() != head.rules:
            note("The base has no policy, so all of this one is new. If it has one, name it with --base-policy.")
        if not base.project.written and (written := head.project.written) and (written.variables or written.by_target):
            note(
                f"The base has no {WRITTEN_NAME}, so edits to variables and to YAML that depends on the target show "
                "only where this build's SQL does. `ropagate compile` writes it: keep it with the base's artifacts."
            )
        head = _with_others(head, base, sides)
        comparison, verdict = _judged(base, head, decisions_folder_of(sides))
        if verdict.passes or sides.base_ref:
            return comparison, verdict
        stopped = {change.node for change in (*verdict.pending, *verdict.rejected, *verdict.forbidden)}
        if (project := find_project(sides.target)) and not sides.dbt_cloud_run and Checkout(project).commit("HEAD"):
            comparison = _telling(newer_by_history(project, base.project, head.project, stopped), comparison)
        elif newer := newer_by_time(*folders):
            note(f"{newer.message} {REMEDY}")
        return comparison, verdict


def decisions_folder_of(sides: Sides) -> Path:
    return decisions_folder(home_of(sides), sides.policy)


def _with_others(head: Build, base: Build, sides: Sides) -> Build:
    """As in the service, the others know this project as its default branch has it."""
    if not sides.others:
        return head
    others = read_others(sides.others)
    merged = replace(base, project=replace(base.project, name=head.project.name))
    [known] = linked([Given(sides.target, merged)], others)
    note_unlinked([Given(sides.target, complete(head, base))], others)
    return replace(head, rules=replace(head.rules, others=known.rules.others))


def _telling(newer: NewerBase | None, comparison: Comparison) -> Comparison:
    """Nobody should be asked about, or approve, an edit that the branch never made."""
    if newer is None:
        return comparison
    if newer.explains_changes and comparison.gate.mode != "warn":
        raise UnusableInput(newer.message, REMEDY)
    return replace(comparison, findings=(Finding("base_is_newer", f"{newer.message} {REMEDY}"), *comparison.findings))


def _judged(base: Build, head: Build, folder: Path) -> tuple[Comparison, Verdict]:
    with tracing_progress() as progress:
        comparison = compare(base, head, disk_cache(), progress)
    if comparison.is_unmarked:
        note("No column is marked as personal data, so there is no flow to follow. Start with `ropagate suggest`.")
    now = datetime.now(UTC)
    decisions = with_end_dates(read_decisions(folder, comparison.changes), base.rules.policy)
    verdict = judge(comparison.changes, decisions, now)
    pending = {change.fingerprint for change in verdict.pending}
    for decision in decisions:
        if not decision.holds_at(now) and any(each.fingerprint in pending for each in decision.changes):
            note(f"Decision {decision.id} would cover a change, but expired on {decision.expires_at:%Y-%m-%d}.")
        elif not decision.holds_at(now) and any(map(decision.stands_for, verdict.pending)):
            note(f"The standing approval {decision.id} ended on {decision.expires_at:%Y-%m-%d}. See `ropagate due`.")
    return comparison, verdict
