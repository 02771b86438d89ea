"""The organisation's other dbt projects, as the command line names them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import click

from ropagate.artifacts.model import NodeKind, Project
from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.policy import find_policy
from ropagate.cli.files.target import artifact_folder, name_of_project
from ropagate.cli.output import note
from ropagate.errors import UnusableInput
from ropagate.graph import reach
from ropagate.privacy.projects.link import offered_names, outline_of
from ropagate.privacy.projects.publish import publish
from ropagate.privacy.projects.together import Summarise, settled
from ropagate.reports.escape import one_line
from ropagate.review.build import Build
from ropagate.text import listing

_MAP_NAMES = "If a table has two names, map them under 'upstream: names' in the policy of the project that reads it."


class Given(NamedTuple):
    target: Path
    build: Build

    @property
    def name(self) -> str:
        return self.build.project.name


def others_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the argument `others`. Which way two projects are linked shows in their artifacts."""

    def option(flag: str, says: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
        return click.option(flag, multiple=True, metavar="TARGET", type=click.Path(), help=f"{says} Repeatable.")

    @option("--upstream", "Another dbt project whose tables this one reads.")
    @option("--downstream", "Another dbt project that reads this one's tables.")
    @wraps(command)
    def with_others(upstream: tuple[str, ...], downstream: tuple[str, ...], **rest: Any) -> None:
        # An unset variable would stand for this folder.
        if not all(each.strip() for each in (*upstream, *downstream)):
            raise UnusableInput("--upstream or --downstream is empty.", "Name the other project's artifacts.")
        command(others=tuple(map(Path, (*upstream, *downstream))), **rest)

    return with_others


def policy_among_others(target: Path, project: Project) -> Path | None:
    """As usual, but artifacts that were fetched into another project's folder do not take that project's policy."""
    folder = artifact_folder(target)
    policy = find_policy(folder, look_up=name_of_project(folder.resolve().parent) in (None, project.name))
    if policy is None:
        note(one_line(f"{target} has no policy, so {project.name} has no activities or rules, and only its dbt marks."))
    return policy


def linked(own: Sequence[Given], others: Sequence[Given], summarise: Summarise = publish) -> list[Build]:
    """Each of `own`, with what all the rest tell it. That is worked out anew each time, and never cached."""
    by_name = _by_name([*own, *others])
    builds = {name: (each.build.project, each.build.rules) for name, each in by_name.items()}
    bundles = settled(builds, disk_cache(), summarise)
    return [replace(each.build, rules=bundles[each.name]) for each in own]


def note_uncompiled(other: Given) -> None:
    """dbt-loom is content with the manifest of `dbt parse`, so that is often the one at hand."""
    models = (each for each in other.build.project.nodes.values() if offered_names(each) and each.has_query)
    if names := sorted(each.label for each in models if each.kind is NodeKind.MODEL and each.compiled_code is None):
        note(
            one_line(
                f"Warning: {other.target} has no compiled SQL for {listing(names)}, so each is assumed to hold all "
                f"that it reads. Run `dbt compile` in {other.name}."
            )
        )


def note_unlinked(own: Sequence[Given], others: Sequence[Given]) -> None:
    """Without it, artifacts from targets that name the same table differently would pass for clean."""
    outlines = (
        {each.name: outline_of(each.name, each.build.project, each.build.rules.policy) for each in (*own, *others)}
        if others
        else {}
    )
    touching = {name: [two.project for two in outlines.values() if one.touches(two)] for name, one in outlines.items()}
    reached = reach((each.name for each in own), touching)
    for other in (each for each in others if each.name not in reached):
        note(one_line(f"Warning: No table links this project with {other.name}, so no mark crosses. {_MAP_NAMES}"))
    offered = frozenset[str]().union(*(each.offers for each in outlines.values()))
    # One that is linked only through a third may also be read under another name.
    for reader, builder in product(own, others):
        if builder.name in reached and builder.name not in touching[reader.name]:
            built = {name.rpartition(".")[2] for name in outlines[builder.name].offers}
            if alike := sorted(
                each for each in outlines[reader.name].wants - offered if each.rpartition(".")[2] in built
            ):
                reads = f"{reader.name} reads {listing(alike)}, which {builder.name} builds only elsewhere"
                note(one_line(f"Warning: {reads}, so no mark crosses. {_MAP_NAMES}"))


def _by_name(projects: Sequence[Given]) -> dict[str, Given]:
    by_name: dict[str, Given] = {}
    for each in projects:
        if each.name in by_name:
            raise UnusableInput(
                f"{by_name[each.name].target} and {each.target} are both of the dbt project {one_line(each.name)}.",
                "Give one build of each project. If these are two projects, give each its own name in dbt_project.yml.",
            )
        by_name[each.name] = each
    for each in projects:
        if (source := each.build.rules.policy.upstream.policy_from) not in (None, *by_name):
            raise UnusableInput(
                one_line(f"The policy of {each.name} takes its rules from the project {source}, which is not given."),
                "Give its artifacts with --upstream.",
            )
    return by_name
