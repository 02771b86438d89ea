"""The record, the audit export and answers about all projects. The ingest function makes the large ones."""

import re
import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel
from pydantic_core import to_json

from ropagate.errors import RopagateError, UnusableInput
from ropagate.gc_pause import gc_paused
from ropagate.reports.pack import make_pack
from ropagate.reports.record.formats.by_name import MEDIA_TYPES, WITH_FLOWS, render_record
from ropagate.service.errors import Expired, NotFound
from ropagate.service.marker import EXPORTS, REQUEST_NAME
from ropagate.service.ports import Service
from ropagate.service.queries.data_map import Search
from ropagate.service.queries.inventory import Inventory, default_build, inventory_of
from ropagate.service.queries.organisation import default_builds_of, inventories_of, record_of_all, where_in_all
from ropagate.service.queries.organisation_map import draw_organisation
from ropagate.service.queries.projects import export_audit, find_project
from ropagate.service.store.commit import transact
from ropagate.service.store.items import Stored

JSON_LINES = "application/x-ndjson"
RECORD_TYPES = MEDIA_TYPES | {"pack": "application/zip"}
_EXTENSIONS = {"text": "txt", "pack": "zip"}
# Past one of these, a download may take the API too long.
_MOST_TABLES, _MOST_DECISIONS, _MOST_AUDIT_ENTRIES = 500, 5000, 5000
# Reading a project at all costs about as much.
_TABLES_PER_PROJECT = 25
# Longer than any Lambda function can run.
_GIVE_UP_AFTER = timedelta(minutes=16)


class Download(BaseModel):
    # None for all of them.
    project: str | None
    kind: Literal["record", "audit", "where", "map"]
    format: str = "json"
    as_of: AwareDatetime | None = None
    with_flows: bool = True
    asked_by: str = ""
    search: Search = Search()

    @property
    def media_type(self) -> str:
        return JSON_LINES if self.kind == "audit" else RECORD_TYPES[self.format]

    @property
    def file_name(self) -> str:
        """Empty for an answer that is not meant to be saved."""
        if self.kind in ("where", "map"):
            return ""
        extension = "jsonl" if self.kind == "audit" else _EXTENSIONS.get(self.format, self.format)
        return f"{self.project or 'all-projects'}-{self.kind}.{extension}"


class _Request(Stored):
    download: Download
    asked_at: AwareDatetime


class _Result(Stored):
    size: int = 0
    # The cause and the remedy, if it could not be made.
    failure: tuple[str, str] | None = None
    is_bad_question: bool = False


@dataclass(frozen=True, slots=True)
class Ready:
    download: Download
    key: str
    size: int


@gc_paused()
def render(service: Service, download: Download) -> bytes:
    with_flows = download.with_flows and download.format in WITH_FLOWS
    if (project := download.project) is None:
        return _render_for_all(service, download, with_flows=with_flows)
    if download.kind == "audit":
        return export_audit(service, project)
    inventory = inventory_of(service, project, download.as_of, stored=True)
    if download.format == "pack":
        return _pack(service, project, download, inventory)
    return render_record(inventory.record(with_flows=with_flows), download.format)


def _render_for_all(service: Service, download: Download, *, with_flows: bool) -> bytes:
    as_of, search = download.as_of, download.search
    if download.kind == "where":
        return to_json(where_in_all(service, search.category, search.table, as_of))
    if download.kind == "map":
        return to_json(draw_organisation(inventories_of(service, as_of), search))
    return render_record(record_of_all(service, as_of, with_flows=with_flows), download.format)


def _pack(service: Service, project: str, download: Download, inventory: Inventory) -> bytes:
    """The log gets its digest, so that the auditor can learn it from someone other than who hands the pack over."""
    statuses, log = inventory.statuses, export_audit(service, project)
    pack = make_pack(inventory.record(), statuses.analysis.policy, statuses.decisions, statuses.answers, log)
    facts = {"digest": pack.digest, "as_of": download.as_of}
    transact(service, project, lambda step: step.audit("pack.exported", download.asked_by, "", **facts))
    return pack.content


def is_large(service: Service, download: Download) -> bool:
    if download.project is None:
        builds = default_builds_of(service, download.as_of)
        tables = sum(max(build.table_count, _TABLES_PER_PROJECT) for _, build in builds)
        return tables > _MOST_TABLES or sum(item.next_decision for item, _ in builds) > _MOST_DECISIONS
    item = find_project(service, download.project)
    is_long = item.audit_length > _MOST_AUDIT_ENTRIES
    if download.kind == "audit":
        return is_long
    build = default_build(service, item, download.as_of)
    return (
        (is_long and download.format == "pack")
        or build.table_count > _MOST_TABLES
        or item.next_decision > _MOST_DECISIONS
    )


def request_export(service: Service, download: Download) -> str:
    """Returns its id. The bucket tells the ingest function of the request."""
    export_id, request = uuid.uuid4().hex, _Request(download=download, asked_at=service.clock())
    service.bucket.put(_folder(download.project, export_id) + REQUEST_NAME, request.model_dump_json().encode())
    return export_id


def make_export(service: Service, request_key: str) -> None:
    folder, request = request_key.removesuffix(REQUEST_NAME), service.bucket.get(request_key)
    if not request or service.bucket.get(f"{folder}result"):
        return
    try:
        content = render(service, _Request.model_validate_json(request).download)
    except RopagateError as error:
        result = _Result(failure=(error.cause, error.remedy), is_bad_question=isinstance(error, UnusableInput))
    else:
        service.bucket.put(f"{folder}content", content)
        result = _Result(size=len(content))
    service.bucket.put(f"{folder}result", result.model_dump_json().encode())


def find_export(service: Service, project: str | None, export_id: str) -> Ready | None:
    """None while it is being made."""
    folder, is_id = _folder(project, export_id), re.fullmatch("[0-9a-f]{32}", export_id)
    if not is_id or not (stored := service.bucket.get(folder + REQUEST_NAME)):
        raise NotFound("There is no such export. One is kept for a day.", "Ask for the download again.")
    request = _Request.model_validate_json(stored)
    if stored := service.bucket.get(f"{folder}result"):
        result = _Result.model_validate_json(stored)
        if result.failure:
            raise (UnusableInput if result.is_bad_question else Expired)(*result.failure)
        return Ready(request.download, f"{folder}content", result.size)
    if service.clock() - request.asked_at > _GIVE_UP_AFTER:
        remedy = "Ask again. If that fails too, see the ingest function's log; it may need more memory."
        raise Expired("The service could not finish this export.", remedy)
    return None


def _folder(project: str | None, export_id: str) -> str:
    """No project's name has a tilde."""
    return f"{EXPORTS}{project or '~all'}/{export_id}/"
