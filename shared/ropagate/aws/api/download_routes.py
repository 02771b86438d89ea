"""The record and the audit export, at once or, when they are large, by way of an export to wait for."""

from typing import Literal

from ropagate.aws.api.replies import File, Link, header_names
from ropagate.aws.api.routing import app, caller, route, service
from ropagate.aws.wiring import wiring
from ropagate.service import downloads
from ropagate.service.downloads import JSON_LINES, RECORD_TYPES, Download
from ropagate.service.queries.inventory import read_moment
from ropagate.service.queries.projects import find_project
from ropagate.service.schemas.common import Accepted
from ropagate.service.store.archive import fetch

RECORD_MEDIA = [each.partition(";")[0] for each in RECORD_TYPES.values()]
# Past this, its compressed form would hardly fit in a reply, so the API need not read it.
_MOST_BYTES_READ = 80_000_000


@route("GET", "/api/projects/<project>/record", RECORD_MEDIA, may_wait=True)
def get_record(
    project: str,
    format: Literal["json", "csv", "html", "xlsx", "text", "pack"] = "json",
    as_of: str | None = None,
    flows: bool = True,
) -> File | Accepted:
    """The Article 30 record, as a download. A pack is a ZIP archive for an auditor, and its digest is logged."""
    moment, who = read_moment(as_of), caller().name
    return download(
        Download(project=project, kind="record", format=format, as_of=moment, with_flows=flows, asked_by=who)
    )


@route("GET", "/api/projects/<project>/audit/export", [JSON_LINES], may_wait=True)
def export_audit(project: str) -> File | Accepted:
    """The whole audit log with its seal, for `ropagate audit verify`."""
    return download(Download(project=project, kind="audit"))


@route("GET", "/api/projects/<project>/exports/<export_id>", [*RECORD_MEDIA, JSON_LINES], may_wait=True)
def get_export(project: str, export_id: str) -> File | Link | Accepted:
    """A large download, once it is made."""
    return exported(find_project(service(), project).project, export_id)


def exported(project: str | None, export_id: str) -> File | Link | Accepted:
    ready = downloads.find_export(service(), project, export_id)
    if not ready:
        return _accepted(project, export_id)
    media_type, name = ready.download.media_type, ready.download.file_name
    if ready.size > _MOST_BYTES_READ:
        return Link(wiring().bucket.link(ready.key, media_type, f'attachment; filename="{name}"'))
    return File(fetch(service().bucket, ready.key), media_type, name)


def download(wanted: Download) -> File | Accepted:
    can_wait = header_names(app.current_event.headers, "prefer", "respond-async")
    if can_wait and downloads.is_large(service(), wanted):
        return _accepted(wanted.project, downloads.request_export(service(), wanted))
    return File(downloads.render(service(), wanted), wanted.media_type, wanted.file_name)


def _accepted(project: str | None, export_id: str) -> Accepted:
    return Accepted(path=f"/api/projects/{project}/exports/{export_id}" if project else f"/api/exports/{export_id}")
