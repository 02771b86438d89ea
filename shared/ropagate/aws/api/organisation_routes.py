"""All projects at once. No CI role can reach these, as its routes all begin with its own project's name."""

from typing import Literal

from ropagate.aws.api.download_routes import RECORD_MEDIA, download, exported
from ropagate.aws.api.replies import File, Link
from ropagate.aws.api.routing import Limit, route, service
from ropagate.errors import UnusableInput
from ropagate.review.flow_status import FlowStatus
from ropagate.service.downloads import Download
from ropagate.service.queries.data_map import Search, require_one_question
from ropagate.service.queries.inventory import read_moment
from ropagate.service.queries.organisation import Scripts, scripts_for_all
from ropagate.service.queries.organisation_map import OrganisationMap
from ropagate.service.queries.overview import OverviewLine, list_overview
from ropagate.service.schemas.common import Accepted, Page
from ropagate.service.schemas.requests import ScriptRequest
from ropagate.service.store.paging import Paging


@route("GET", "/api/overview")
def get_overview(limit: Limit = 50, cursor: str | None = None) -> Page[OverviewLine]:
    """Each project's open questions, gaps and reviews due. A page may be short and still have a next one."""
    return list_overview(service(), Paging(limit, cursor))


@route("GET", "/api/record", RECORD_MEDIA, may_wait=True)
def get_record_of_all(
    format: Literal["json", "csv", "html", "xlsx", "text", "pack"] = "json",
    as_of: str | None = None,
    flows: bool = True,
) -> File | Accepted:
    """One Article 30 record for all projects. A pack is refused: it is of one project."""
    if format == "pack":
        raise UnusableInput("A pack is of one project, as its policy and its log are.", "Ask each project for its own.")
    moment = read_moment(as_of)
    return download(Download(project=None, kind="record", format=format, as_of=moment, with_flows=flows))


@route("GET", "/api/where", ["application/json"], may_wait=True)
def get_where_in_all(
    category: str | None = None, table: str | None = None, as_of: str | None = None
) -> File | Accepted:
    """Which tables of any project hold a category, or what a table or exposure holds."""
    require_one_question(category, table)
    search = Search(category=category, table=table)
    return download(Download(project=None, kind="where", as_of=read_moment(as_of), search=search))


@route("GET", "/api/map", model=OrganisationMap, may_wait=True)
def get_map_of_all(
    q: str | None = None,
    category: str | None = None,
    activity: str | None = None,
    table: str | None = None,
    column: str | None = None,
    status: FlowStatus | None = None,
    as_of: str | None = None,
) -> File | Accepted:
    """Matching tables of all projects, with the lineage that leads to them from project to project."""
    search = Search(q, category, activity, table, column, status)
    return download(Download(project=None, kind="map", as_of=read_moment(as_of), search=search))


@route("GET", "/api/exports/<export_id>", RECORD_MEDIA, may_wait=True)
def get_export_of_all(export_id: str) -> File | Link | Accepted:
    """A large answer about all projects, once it is made."""
    return exported(None, export_id)


@route("POST", "/api/subject-scripts")
def write_subject_scripts(request: ScriptRequest) -> Scripts:
    """The SQL for one person's request: one script for each group of linked projects. It stores nothing."""
    return scripts_for_all(service(), request)
