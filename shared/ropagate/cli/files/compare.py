"""What `check` and `accept` both do: compare two folders, and apply the decision files."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import click

from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.decisions import decisions_folder, read_decisions
from ropagate.cli.files.inputs import policy_option, read_base, read_build, target_argument
from ropagate.cli.files.target import artifact_folder
from ropagate.cli.output import note
from ropagate.cli.progress import tracing_progress
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.review.decisions import Verdict, judge
from ropagate.review.gate import Comparison, compare


def _named(_context: click.Context, _option: click.Parameter, path: str) -> Path:
    """An unset variable would stand for this folder, and a build compared with itself always passes."""
    if not path.strip():
        raise UnusableInput("--base is empty.", "Give the folder of the default branch's artifacts.")
    return Path(path)


def comparison_options(command: Callable[..., None]) -> Callable[..., None]:
    base = click.option(
        "--base", required=True, type=click.Path(), callback=_named, help="The artifacts of the default branch."
    )
    base_policy = click.option(
        "--base-policy",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The default branch's policy. By default, ropagate.yml beside the base's artifacts.",
    )
    return target_argument(base(policy_option(base_policy(command))))


def compare_targets(
    target: Path, base: Path, policy: Path | None, base_policy: Path | None
) -> tuple[Comparison, Verdict]:
    head = read_build(target, policy)
    try:
        earlier = read_base(base, base_policy)
    except UnusableInput as error:
        raise UnusableInput(f"In the base: {error.cause}", error.remedy) from None
    if artifact_folder(target).samefile(artifact_folder(base)):
        note("TARGET and the base are the same folder, so no change to a model can show.")
    if earlier.rules == PolicyBundle() != head.rules:
        note("The base has no policy, so all of this one is new. If it has one, name it with --base-policy.")
    decisions = read_decisions(decisions_folder(target, policy))
    with tracing_progress() as progress:
        comparison = compare(earlier, head, disk_cache(), progress)
    if comparison.is_unmarked:
        note("No column is marked as personal data, so there is no flow to follow. Start with `ropagate suggest`.")
    now = datetime.now(UTC)
    verdict = judge(comparison.changes, decisions, now)
    pending = {change.fingerprint for change in verdict.pending}
    for decision in decisions:
        if not decision.holds_at(now) and any(each.fingerprint in pending for each in decision.changes):
            note(f"Decision {decision.id} would cover a change, but expired on {decision.expires_at:%Y-%m-%d}.")
    return comparison, verdict
