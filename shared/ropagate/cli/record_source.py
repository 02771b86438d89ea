"""Whom `record` and `where` ask: the artifacts in TARGET, or else the service."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ropagate.cli.client.api import Api, project_path
from ropagate.cli.client.settings import setting
from ropagate.cli.files.inputs import policy_option
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder
from ropagate.cli.files.warehouse import earlier_option, read_warehouse
from ropagate.errors import UnusableInput
from ropagate.review.flow_status import FlowStatuses


@dataclass(frozen=True, slots=True)
class Files:
    target: Path
    policy: Path | None
    earlier: tuple[Path, ...] = ()

    def ledger(self) -> FlowStatuses:
        return read_warehouse(self.target, self.policy, self.earlier).statuses

    def policy_files(self) -> dict[str, bytes]:
        return read_policy_files(self.policy or find_policy(artifact_folder(self.target)))


@dataclass(frozen=True, slots=True)
class Service:
    api: Api
    project: str
    as_of: str | None

    def get(self, route: str, **query: object) -> Any:
        return self.api.get(project_path(self.project, route), as_of=self.as_of, **query)

    def get_bytes(self, route: str, **query: object) -> bytes:
        return self.api.get_bytes(project_path(self.project, route), as_of=self.as_of, **query)


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds TARGET and its flags, and passes them on as `source`."""

    @click.argument("target", required=False, type=click.Path(path_type=Path))
    @policy_option
    @click.option("--project", help="Without TARGET: the project to ask the service about.  [env: ROPAGATE_PROJECT]")
    @click.option("--as-of", metavar="DATE", help="Without TARGET: as at the end of this day in UTC, or at this time.")
    @earlier_option
    @wraps(command)
    def with_source(
        target: Path | None,
        policy: Path | None,
        project: str | None,
        as_of: str | None,
        earlier: tuple[Path, ...],
        **rest: Any,
    ) -> None:
        if target is not None:
            command(source=replace(_files(target, policy, project, as_of), earlier=earlier), **rest)
        elif earlier:
            raise UnusableInput("The service knows its own earlier builds.", "Give TARGET, or leave out --earlier.")
        else:
            command(source=service_of(policy, project, as_of), **rest)

    return with_source


def _files(target: Path, policy: Path | None, project: str | None, as_of: str | None) -> Files:
    if project is not None or as_of is not None:
        raise UnusableInput(
            "--project and --as-of are questions for the service, and TARGET holds just one build.",
            "Leave out either TARGET or those flags.",
        )
    return Files(target, policy)


def service_of(policy: Path | None, project: str | None, as_of: str | None) -> Service:
    if not setting("ROPAGATE_API_URL"):
        raise UnusableInput(
            "There is no TARGET to read, and no service to ask.",
            "Give a folder of dbt artifacts, such as target/, or set ROPAGATE_API_URL and give --project.",
        )
    if policy is not None:
        raise UnusableInput(
            "The service uses the policy that came with the build.", "Give TARGET, or leave out --policy."
        )
    if as_of is not None and not as_of.strip():
        raise UnusableInput("--as-of is empty.", "Give a date such as 2026-03-31, or leave it out.")
    api = Api.from_environment()
    return Service(api, project or setting("ROPAGATE_PROJECT") or _only_project(api), as_of)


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
