"""The record, `where` and a person's scripts for all projects at once."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from ropagate.errors import UnusableInput
from ropagate.gc_pause import gc_paused
from ropagate.reports.organisation import linked_groups
from ropagate.reports.record.build import Provenance, Record
from ropagate.reports.record.merge import Part, merge_records
from ropagate.reports.record.model import Gap
from ropagate.reports.subject.projects import plan_across
from ropagate.reports.subject.scripts import SCRIPTS
from ropagate.reports.where.projects import where_category_across, where_held_across
from ropagate.review.flow_status import FlowStatuses
from ropagate.service.errors import NotFound
from ropagate.service.ports import Service
from ropagate.service.queries.inventory import Inventory, default_build, inventory_of
from ropagate.service.queries.projects import all_projects
from ropagate.service.queries.upstream import Upstream
from ropagate.service.schemas.builds import BuildRef
from ropagate.service.schemas.common import Problem
from ropagate.service.schemas.requests import ScriptRequest
from ropagate.service.store.items import ProjectItem, StoredBuild
from ropagate.service.store.publications import behind, publications_in
from ropagate.text import listing

Inventories = Mapping[str, Inventory]


class GroupScript(BaseModel):
    """For projects that read each other's tables, and so share a warehouse. It has a script or a problem."""

    builds: dict[str, BuildRef]
    script: str | None = None
    problem: Problem | None = None


class Scripts(BaseModel):
    scripts: list[GroupScript]


def default_builds_of(service: Service, as_of: datetime | None) -> list[tuple[ProjectItem, StoredBuild]]:
    """A project that had no build by then is left out."""
    found = []
    for item in all_projects(service):
        try:
            found.append((item, default_build(service, item, as_of)))
        except NotFound:
            continue
    if not found:
        when = "had a default-branch build by then" if as_of else "has a default-branch build yet"
        raise NotFound(f"No project {when}.", "Ask about a later date." if as_of else "Upload one.")
    return found


def inventories_of(service: Service, as_of: datetime | None = None) -> dict[str, Inventory]:
    names = (item.project for item, _ in default_builds_of(service, as_of))
    upstream = Upstream(service, as_of)
    return {name: inventory_of(service, name, as_of, stored=True, upstream=upstream) for name in names}


def record_of_all(service: Service, as_of: datetime | None, *, with_flows: bool) -> Record:
    inventories = inventories_of(service, as_of)
    parts = (Part(each.statuses, each.provenance, each.passed) for each in inventories.values())
    record = merge_records(parts, Provenance(service.clock(), as_of=as_of), with_flows=with_flows)
    if names := _still_following(service, inventories, as_of):
        message = f"Marks from other projects are still being followed in {listing(names)}. Ask again in a minute."
        return replace(record, gaps=(*record.gaps, Gap("upstream", message)))
    return record


def where_in_all(service: Service, category: str | None, table: str | None, as_of: datetime | None) -> dict[str, Any]:
    inventories = inventories_of(service, as_of)
    ledgers = _ledgers(inventories)
    found = where_held_across(ledgers, table) if table else where_category_across(ledgers, category or "")
    builds = {name: each.build.ref for name, each in inventories.items()}
    return found | {"builds": builds, "as_of": as_of, "behind": _still_following(service, inventories, as_of)}


@gc_paused()
def scripts_for_all(service: Service, request: ScriptRequest) -> Scripts:
    inventories = inventories_of(service)
    groups = linked_groups({name: each.statuses.analysis for name, each in inventories.items()})
    return Scripts(scripts=[_script({name: inventories[name] for name in group}, request) for group in groups])


def _script(inventories: Inventories, request: ScriptRequest) -> GroupScript:
    builds = {name: each.build.ref for name, each in inventories.items()}
    try:
        plan = plan_across(_ledgers(inventories), request.by, request.dialect)
    except UnusableInput as error:
        return GroupScript(
            builds=builds, problem=Problem(code="unusable_input", message=error.cause, remedy=error.remedy)
        )
    return GroupScript(builds=builds, script=SCRIPTS[request.kind](plan))


def _ledgers(inventories: Inventories) -> dict[str, FlowStatuses]:
    return {name: each.statuses for name, each in inventories.items()}


def _still_following(service: Service, inventories: Inventories, as_of: datetime | None) -> list[str]:
    return [] if as_of else sorted(behind(publications_in(service.table), inventories))
