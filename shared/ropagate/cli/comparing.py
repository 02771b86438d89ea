"""What `check` and `accept` both do: compare two folders, and apply the decision files."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import click

from ropagate.cli.cache import disk_cache
from ropagate.cli.decision_files import decisions_folder, read_decisions
from ropagate.cli.inputs import policy_option, read_state, target_argument
from ropagate.cli.output import note
from ropagate.cli.progress import tracing_progress
from ropagate.errors import UnusableInput
from ropagate.privacy.rules import Rules
from ropagate.review.decisions import Verdict, judge
from ropagate.review.gate import Comparison, compare


def comparison_options(command: Callable[..., None]) -> Callable[..., None]:
    base = click.option(
        "--base", required=True, type=click.Path(path_type=Path), help="The artifacts of the default branch."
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
    head = read_state(target, policy)
    try:
        earlier = read_state(base, base_policy, look_up=False)
    except UnusableInput as error:
        raise UnusableInput(f"In the base: {error.cause}", error.remedy) from None
    if earlier.rules == Rules() != head.rules:
        note("The base has no policy, so all of this one is new. If it has one, name it with --base-policy.")
    decisions = read_decisions(decisions_folder(target, policy))
    with tracing_progress() as progress:
        comparison = compare(earlier, head, disk_cache(), progress)
    now = datetime.now(UTC)
    verdict = judge(comparison.changes, decisions, now)
    pending = {change.fingerprint for change in verdict.pending}
    for decision in decisions:
        if not decision.holds_at(now) and any(each.fingerprint in pending for each in decision.changes):
            note(f"Decision {decision.id} would cover a change, but expired on {decision.expires_at:%Y-%m-%d}.")
    return comparison, verdict
