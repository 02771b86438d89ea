"""What the default branch holds: flows, the data map, open items, the record and "where is this data?"."""

from functools import partial
from typing import Any

from ropagate.aws.api.routing import Limit, caller, route, service
from ropagate.privacy.open_items import OpenItem
from ropagate.reports.subject.plan import plan_request
from ropagate.reports.subject.scripts import SCRIPTS
from ropagate.reports.where.data import where_category, where_held
from ropagate.review.flow_status import FlowStatus
from ropagate.service.actions import answer_open_items, confirm_dropped
from ropagate.service.queries import data_map
from ropagate.service.queries.data_map import DataMap, FlowView, Search
from ropagate.service.queries.inventory import inventory_of, read_moment
from ropagate.service.schemas.common import Page
from ropagate.service.schemas.projects import Answered, Script
from ropagate.service.schemas.requests import AnswerRequest, DroppedRequest, ScriptRequest
from ropagate.service.store.paging import Paging, page_of_list


@route("GET", "/api/projects/<project>/flows")
def list_flows(
    project: str,
    q: str | None = None,
    category: str | None = None,
    activity: str | None = None,
    table: str | None = None,
    column: str | None = None,
    status: FlowStatus | None = None,
    as_of: str | None = None,
    limit: Limit = 50,
    cursor: str | None = None,
) -> Page[FlowView]:
    """Flows with their paths, obligations and review status."""
    statuses = inventory_of(service(), project, read_moment(as_of)).statuses
    flows = data_map.find_flows(statuses, Search(q, category, activity, table, column, status))
    return page_of_list(flows, Paging(limit, cursor), partial(data_map.show_flow, statuses))


@route("GET", "/api/projects/<project>/map")
def get_map(
    project: str,
    q: str | None = None,
    category: str | None = None,
    activity: str | None = None,
    table: str | None = None,
    column: str | None = None,
    status: FlowStatus | None = None,
    as_of: str | None = None,
) -> DataMap:
    """Matching tables, the lineage that leads to them and the exposures that read them."""
    inventory = inventory_of(service(), project, read_moment(as_of), stored=True)
    return data_map.draw_map(inventory, Search(q, category, activity, table, column, status))


@route("GET", "/api/projects/<project>/open-items")
def list_open_items(project: str, limit: Limit = 50, cursor: str | None = None) -> Page[OpenItem]:
    """What is still to be answered, by activity and category."""
    items = data_map.list_open_items(inventory_of(service(), project).statuses)
    return page_of_list(items, Paging(limit, cursor), lambda item: item)


@route("POST", "/api/projects/<project>/answers")
def answer(project: str, request: AnswerRequest) -> Answered:
    """Fill the gaps of one activity and category, or correct an answer. Gives its effect, and open items left."""
    effect = answer_open_items(service(), project, caller(), request)
    return Answered(**dict(list_open_items(project)), effect=effect)


@route("GET", "/api/projects/<project>/where")
def get_where(
    project: str, category: str | None = None, table: str | None = None, as_of: str | None = None
) -> dict[str, Any]:
    """Which tables hold a category (or several, with commas between), or what a table or exposure holds."""
    data_map.require_one_question(category, table)
    inventory = inventory_of(service(), project, read_moment(as_of), stored=True)
    found = where_held(inventory.statuses, table) if table else where_category(inventory.statuses, category or "")
    return found | {"build": inventory.build.ref, "as_of": inventory.provenance.as_of}


@route("POST", "/api/projects/<project>/dropped-tables")
def confirm_dropped_table(project: str, request: DroppedRequest) -> dict[str, str]:
    """Confirm that a table which was left behind has been dropped from the warehouse."""
    confirm_dropped(service(), project, caller(), request)
    return {"relation": request.relation}


@route("POST", "/api/projects/<project>/subject-script")
def write_subject_script(project: str, request: ScriptRequest) -> Script:
    """The SQL for one person's request. It is a POST to keep the identifiers out of logs, and it stores nothing."""
    inventory = inventory_of(service(), project, stored=True)
    plan = plan_request(inventory.statuses, request.by, request.dialect)
    return Script(build=inventory.build.ref, script=SCRIPTS[request.kind](plan))
