"""Whom `record` and `where` ask: the artifacts in TARGET, or else the service."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ropagate.cli.client.api import Api, project_path
from ropagate.cli.client.settings import setting
from ropagate.cli.files.inputs import policy_option
from ropagate.cli.files.others import others_options
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.project_files import SETTINGS
from ropagate.cli.files.target import artifact_folder
from ropagate.cli.files.warehouse import earlier_option, read_warehouses
from ropagate.errors import UnusableInput
from ropagate.review.flow_status import FlowStatuses


@dataclass(frozen=True, slots=True)
class Files:
    # One for each dbt project.
    targets: tuple[Path, ...]
    policy: Path | None
    earlier: tuple[Path, ...]
    others: tuple[Path, ...]

    @property
    def is_of_several(self) -> bool:
        return len(self.targets) > 1

    def ledger(self) -> FlowStatuses:
        [only] = self.ledgers().values()
        return only

    def ledgers(self, *, with_keys: bool = False) -> dict[str, FlowStatuses]:
        warehouses = read_warehouses(self.targets, self.policy, self.earlier, self.others, with_keys=with_keys)
        return {each.statuses.analysis.project: each.statuses for each in warehouses}

    def policy_files(self) -> dict[str, bytes]:
        return read_policy_files(self.policy or find_policy(artifact_folder(self.targets[0])))


@dataclass(frozen=True, slots=True)
class Service:
    api: Api
    # Empty for all of them.
    project: str
    as_of: str | None

    @property
    def is_of_several(self) -> bool:
        return not self.project

    def get(self, route: str, **query: object) -> Any:
        return self.api.get(self._path(route), as_of=self.as_of, **query)

    def get_bytes(self, route: str, **query: object) -> bytes:
        return self.api.get_bytes(self._path(route), as_of=self.as_of, **query)

    def _path(self, route: str) -> str:
        return f"/api/{route}" if self.is_of_several else project_path(self.project, route)


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds TARGET and its flags, and passes them on as `source`."""

    @click.argument("target", required=False, type=click.Path(path_type=Path))
    @_source_flags
    @wraps(command)
    def with_source(target: Path | None, **rest: Any) -> None:
        _call(command, (target,) if target else (), **rest)

    return with_source


def sources_options(command: Callable[..., None]) -> Callable[..., None]:
    """The same, for a command that can also answer for several projects at once."""

    @click.argument("targets", metavar="[TARGET]...", nargs=-1, type=click.Path(path_type=Path))
    @click.option("--all-projects", is_flag=True, help="Without TARGET: ask the service about all of its projects.")
    @_source_flags
    @wraps(command)
    def with_source(targets: tuple[Path, ...], **rest: Any) -> None:
        _call(command, targets, **rest)

    return with_source


def _source_flags(command: Callable[..., None]) -> Callable[..., None]:
    project = click.option(
        "--project", help="Without TARGET: the project to ask the service about.  [env: ROPAGATE_PROJECT]"
    )
    as_of = click.option(
        "--as-of", metavar="DATE", help="Without TARGET: as at the end of this day in UTC, or at this time."
    )
    return policy_option(project(as_of(earlier_option(others_options(command)))))


def _call(
    command: Callable[..., None],
    targets: tuple[Path, ...],
    policy: Path | None,
    project: str | None,
    as_of: str | None,
    earlier: tuple[Path, ...],
    others: tuple[Path, ...],
    all_projects: bool = False,
    **rest: Any,
) -> None:
    asks_service = all_projects or project is not None or as_of is not None or setting("ROPAGATE_API_URL")
    if not targets and not asks_service and Path(SETTINGS).is_file():
        targets = (Path(),)
    if not targets:
        if earlier:
            raise UnusableInput("The service knows its own earlier builds.", "Give TARGET, or leave out --earlier.")
        if all_projects and project is not None:
            raise UnusableInput("--all-projects and --project disagree.", "Leave out one of them.")
        command(source=service_of(policy, project, as_of, others, all_projects=all_projects), **rest)
    elif all_projects:
        raise UnusableInput(
            "--all-projects is a question for the service.", "With files, give a TARGET for each project."
        )
    elif project is not None or as_of is not None:
        raise UnusableInput(
            "--project and --as-of are questions for the service, and TARGET holds just one build.",
            "Leave out either TARGET or those flags.",
        )
    elif policy and len(targets) > 1:
        raise UnusableInput(
            "--policy is one project's, and there are several TARGETs.",
            "Put each project's ropagate.yml beside its artifacts, or one folder up.",
        )
    else:
        command(source=Files(targets, policy, earlier, others), **rest)


def service_of(
    policy: Path | None,
    project: str | None,
    as_of: str | None,
    others: Sequence[Path] = (),
    *,
    all_projects: bool = False,
) -> Service:
    if not setting("ROPAGATE_API_URL"):
        raise UnusableInput(
            "There is no TARGET to read, and no service to ask.",
            "Give a folder of dbt artifacts, such as target/, or set ROPAGATE_API_URL and give --project.",
        )
    if policy is not None:
        raise UnusableInput(
            "The service uses the policy that came with the build.", "Give TARGET, or leave out --policy."
        )
    if others:
        raise UnusableInput(
            "The service links its projects by itself.", "Give TARGET, or leave out --upstream and --downstream."
        )
    if as_of is not None and not as_of.strip():
        raise UnusableInput("--as-of is empty.", "Give a date such as 2026-03-31, or leave it out.")
    api = Api.from_environment()
    return Service(api, "" if all_projects else project or setting("ROPAGATE_PROJECT") or _only_project(api), as_of)


def _only_project(api: Api) -> str:
    try:
        names = [each["project"] for each in api.pages("/api/projects")]
    except UnusableInput as error:
        raise UnusableInput(f"No --project is given, and they cannot be listed. {error.cause}", error.remedy) from None
    if not names:
        raise UnusableInput("The service has no project yet.", "Send it a build with `ropagate upload`.")
    if len(names) > 1:
        raise UnusableInput("The service has several projects.", f"Give --project, with one of: {', '.join(names)}.")
    return str(names[0])
