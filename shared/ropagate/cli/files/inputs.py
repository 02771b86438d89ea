"""From paths on the command line to the core's types."""

from collections.abc import Sequence
from pathlib import Path

import click

from ropagate.artifacts.load import load_artifacts
from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.others import Given, linked, note_uncompiled, note_unlinked, policy_among_others
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.cli.progress import tracing_progress
from ropagate.errors import UnusableInput
from ropagate.privacy.analyse import analyse
from ropagate.privacy.model import Analysis
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.projects.publish import publish
from ropagate.privacy.projects.together import Summarise
from ropagate.review.build import Build

target_argument = click.argument("target", type=click.Path(path_type=Path), default=".")
policy_option = click.option(
    "--policy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The policy. By default, ropagate.yml beside the artifacts or one folder up.",
)


def read_build(target: Path, policy: Path | None) -> Build:
    folder = artifact_folder(target)
    rules = read_bundle(read_policy_files(policy or find_policy(folder)))
    return Build(load_artifacts(read_artifact_files(folder)).project, rules)


def read_base(target: Path, policy: Path | None) -> Build:
    """Its policy is not looked for one folder up, where the pull request's own may be."""
    folder = artifact_folder(target)
    rules = read_bundle(read_policy_files(policy or find_policy(folder, look_up=False)))
    return Build(load_artifacts(read_artifact_files(folder)).project, rules)


def read_others(targets: Sequence[Path]) -> list[Given]:
    """A project that is both upstream and downstream is read once."""
    found = []
    for target in {artifact_folder(each).resolve(): each for each in targets}.values():
        try:
            project = load_artifacts(read_artifact_files(artifact_folder(target))).project
            rules = read_bundle(read_policy_files(policy_among_others(target, project)))
            found.append(Given(target, Build(project, rules)))
            note_uncompiled(found[-1])
        except UnusableInput as error:
            raise UnusableInput(f"In the other project {target}: {error.cause}", error.remedy) from None
    return found


def with_others(own: Sequence[Given], targets: Sequence[Path], summarise: Summarise = publish) -> list[Build]:
    others = read_others(targets)
    builds = linked(own, others, summarise)
    note_unlinked(own, others)
    return builds


def analyse_target(target: Path, policy: Path | None, others: Sequence[Path] = ()) -> Analysis:
    [state] = with_others([Given(target, read_build(target, policy))], others)
    with tracing_progress() as progress:
        return analyse(state.project, state.rules, disk_cache(), progress)
