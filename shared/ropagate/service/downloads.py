"""The record and the audit export. The API has only seconds, so the ingest function makes the large ones."""

import re
import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from ropagate.errors import RopagateError
from ropagate.gc_pause import gc_paused
from ropagate.reports.pack import make_pack
from ropagate.reports.record.formats.by_name import MEDIA_TYPES, WITH_FLOWS, render_record
from ropagate.service.errors import Expired, NotFound
from ropagate.service.marker import EXPORTS, REQUEST_NAME, is_name
from ropagate.service.ports import Service
from ropagate.service.queries.inventory import Inventory, default_build, inventory_of
from ropagate.service.queries.projects import export_audit, find_project
from ropagate.service.store.commit import transact
from ropagate.service.store.items import Stored

JSON_LINES = "application/x-ndjson"
RECORD_TYPES = MEDIA_TYPES | {"pack": "application/zip"}
_EXTENSIONS = {"text": "txt", "pack": "zip"}
# Past one of these, a download may take the API too long.
_MOST_TABLES, _MOST_DECISIONS, _MOST_AUDIT_ENTRIES = 500, 5000, 5000
# Longer than any Lambda function can run.
_GIVE_UP_AFTER = timedelta(minutes=16)


class Download(BaseModel):
    project: str
    kind: Literal["record", "audit"]
    format: str = "json"
    as_of: AwareDatetime | None = None
    with_flows: bool = True
    asked_by: str = ""

    @property
    def media_type(self) -> str:
        return JSON_LINES if self.kind == "audit" else RECORD_TYPES[self.format]

    @property
    def file_name(self) -> str:
        extension = "jsonl" if self.kind == "audit" else _EXTENSIONS.get(self.format, self.format)
        return f"{self.project}-{self.kind}.{extension}"


class _Request(Stored):
    download: Download
    asked_at: AwareDatetime


class _Result(Stored):
    size: int = 0
    # The cause and the remedy, if it could not be made.
    failure: tuple[str, str] | None = None


@dataclass(frozen=True, slots=True)
class Ready:
    download: Download
    key: str
    size: int


@gc_paused()
def render(service: Service, download: Download) -> bytes:
    if download.kind == "audit":
        return export_audit(service, download.project)
    inventory = inventory_of(service, download.project, download.as_of, stored=True)
    if download.format == "pack":
        return _pack(service, download, inventory)
    with_flows = download.with_flows and download.format in WITH_FLOWS
    return render_record(inventory.record(with_flows=with_flows), download.format)


def _pack(service: Service, download: Download, inventory: Inventory) -> bytes:
    """The log gets its digest, so that the auditor can learn it from someone other than who hands the pack over."""
    statuses, log = inventory.statuses, export_audit(service, download.project)
    pack = make_pack(inventory.record(), statuses.analysis.policy, statuses.decisions, statuses.answers, log)
    facts = {"digest": pack.digest, "as_of": download.as_of}
    transact(service, download.project, lambda step: step.audit("pack.exported", download.asked_by, "", **facts))
    return pack.content


def is_large(service: Service, download: Download) -> bool:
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
        result = _Result(failure=(error.cause, error.remedy))
    else:
        service.bucket.put(f"{folder}content", content)
        result = _Result(size=len(content))
    service.bucket.put(f"{folder}result", result.model_dump_json().encode())


def find_export(service: Service, project: str, export_id: str) -> Ready | None:
    """None while it is being made."""
    folder, is_id = _folder(project, export_id), is_name(project) and re.fullmatch("[0-9a-f]{32}", export_id)
    if not is_id or not (stored := service.bucket.get(folder + REQUEST_NAME)):
        raise NotFound("There is no such export. One is kept for a day.", "Ask for the download again.")
    request = _Request.model_validate_json(stored)
    if stored := service.bucket.get(f"{folder}result"):
        result = _Result.model_validate_json(stored)
        if result.failure:
            raise Expired(*result.failure)
        return Ready(request.download, f"{folder}content", result.size)
    if service.clock() - request.asked_at > _GIVE_UP_AFTER:
        remedy = "Ask again. If that fails too, see the ingest function's log; it may need more memory."
        raise Expired("The service could not finish this export.", remedy)
    return None


def _folder(project: str, export_id: str) -> str:
    return f"{EXPORTS}{project}/{export_id}/"
