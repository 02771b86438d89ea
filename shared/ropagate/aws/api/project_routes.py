"""Projects, builds, decisions and the audit log."""

from typing import Any

from ropagate.aws.api.routing import Limit, caller, route, service
from ropagate.aws.wiring import wiring
from ropagate.service.marker import BranchKind
from ropagate.service.queries import builds as build_reads
from ropagate.service.queries import projects
from ropagate.service.schemas.builds import BuildSummary, BuildView
from ropagate.service.schemas.common import Page, Person
from ropagate.service.schemas.judgement import DecisionView
from ropagate.service.schemas.projects import AuditEntry, ProjectSettings, ProjectView
from ropagate.service.store.paging import Paging


@route("GET", "/api/me")
def get_me() -> Person:
    """Who is signed in, and their role."""
    return caller()


@route("GET", "/api/projects")
def list_projects(limit: Limit = 50, cursor: str | None = None) -> Page[ProjectView]:
    """Projects by name."""
    return projects.list_projects(service(), Paging(limit, cursor))


@route("GET", "/api/projects/<project>")
def get_project(project: str) -> ProjectView:
    """A project's baseline, newest build and number of pending reviews."""
    return projects.show_project(projects.find_project(service(), project))


@route("GET", "/api/projects/<project>/settings")
def get_settings(project: str) -> ProjectSettings:
    """What an upload needs to know, also before the project exists."""
    settings = wiring().settings
    return ProjectSettings(project=project, default_branch=settings.default_branch, bucket=settings.bucket)


@route("GET", "/api/projects/<project>/baseline")
def get_baseline(project: str) -> BuildView:
    """The build that is the baseline."""
    return build_reads.show_baseline(service(), project)


@route("GET", "/api/projects/<project>/builds")
def list_builds(
    project: str, scope: BranchKind | None = None, limit: Limit = 50, cursor: str | None = None
) -> Page[BuildSummary]:
    """Finished builds, newest first."""
    return build_reads.list_builds(service(), project, scope, Paging(limit, cursor))


@route("GET", "/api/projects/<project>/builds/<build>")
def get_build(project: str, build: str, scope: BranchKind | None = None) -> BuildView:
    """A build and its verdict as of now. A gate should always give the scope."""
    return build_reads.show_build(service(), project, build, scope)


@route("GET", "/api/projects/<project>/builds/<build>/evidence")
def get_evidence(project: str, build: str, scope: BranchKind | None = None) -> dict[str, Any]:
    """What really ran, and what was built before or without approval."""
    return build_reads.show_evidence(service(), project, build, scope)


@route("GET", "/api/projects/<project>/decisions")
def list_decisions(project: str, limit: Limit = 50, cursor: str | None = None) -> Page[DecisionView]:
    """Every decision, oldest first, revoked and spent ones too."""
    return projects.list_decisions(service(), project, Paging(limit, cursor))


@route("GET", "/api/projects/<project>/audit")
def list_audit(
    project: str, newest_first: bool = False, limit: Limit = 50, cursor: str | None = None
) -> Page[AuditEntry]:
    """The audit log."""
    return projects.list_audit(service(), project, Paging(limit, cursor), newest_first=newest_first)
