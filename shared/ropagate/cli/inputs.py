"""From paths on the command line to the core's types."""

from pathlib import Path

import click

from ropagate.artifacts.load import load_artifacts
from ropagate.artifacts.model import Project
from ropagate.artifacts.skeleton import project_from, skeleton_of
from ropagate.cli.cache import disk_cache
from ropagate.cli.decision_files import decisions_folder, read_decisions
from ropagate.cli.policy_files import find_policy, read_policy_files
from ropagate.cli.progress import tracing_progress
from ropagate.cli.target import artifact_folder, read_artifact_files
from ropagate.digest import digest, hashes_of
from ropagate.lineage.version import ANALYSER_VERSION
from ropagate.privacy.analyse import analyse
from ropagate.privacy.model import Analysis
from ropagate.privacy.rules import read_rules
from ropagate.review.ledger import Ledger
from ropagate.review.state import State
from ropagate.seal import sealed, unsealed

target_argument = click.argument("target", type=click.Path(path_type=Path))
policy_option = click.option(
    "--policy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The policy. By default, ropagate.yml beside the artifacts or one folder up.",
)


def read_state(target: Path, policy: Path | None) -> State:
    folder = artifact_folder(target)
    rules = read_rules(read_policy_files(policy or find_policy(folder)))
    return State(load_artifacts(read_artifact_files(folder)).project, rules)


def read_base(target: Path, policy: Path | None) -> State:
    """Its policy is not looked for one folder up, where the pull request's own may be."""
    folder = artifact_folder(target)
    rules = read_rules(read_policy_files(policy or find_policy(folder, look_up=False)))
    return State(_cached_project(read_artifact_files(folder)), rules)


def _cached_project(files: dict[str, bytes]) -> Project:
    """A base is the same for many pull requests."""
    cache = disk_cache()
    if cache is None:
        return load_artifacts(files).project
    key = digest([ANALYSER_VERSION, hashes_of(files)])
    if skeleton := unsealed(cache.get(key), key):
        return project_from(skeleton, files)
    artifacts = load_artifacts(files)
    cache.put(key, sealed(skeleton_of(artifacts), key))
    return artifacts.project


def analyse_target(target: Path, policy: Path | None) -> Analysis:
    state = read_state(target, policy)
    with tracing_progress() as progress:
        return analyse(state.project, state.rules, disk_cache(), progress)


def ledger_of(target: Path, policy: Path | None) -> Ledger:
    return Ledger(analyse_target(target, policy), read_decisions(decisions_folder(target, policy)))
