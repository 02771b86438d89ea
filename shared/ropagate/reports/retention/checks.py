"""The dbt test that each table should have, and what the project's copy of it found."""

import json
from collections.abc import Iterable, Mapping

from ropagate.artifacts.model import NodeKind
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.handles.dropped import keeps_old_rows
from ropagate.privacy.handles.retention import code_digest
from ropagate.privacy.model import Form, Table
from ropagate.privacy.obligations import Binding, bind_table
from ropagate.privacy.open_items import OpenItem
from ropagate.privacy.problems import Problem
from ropagate.reports.inventory import categories_in, is_left_behind, is_personal
from ropagate.reports.retention.model import RetentionCheck, RetentionState
from ropagate.review.flow_status import FlowStatuses

# In `Periods`, it stands for the row as a whole.
ROW = ""
# The days for which a row, and any column that goes sooner, may be kept.
Periods = Mapping[str, int]

HEADER = "{# Written by `ropagate export --to retention-tests`. If you edit it, its result no longer counts. #}"
FIELD = "retention_from"
_EXPORT = "Run `ropagate export --to retention-tests`"


def table_bindings(ledger: FlowStatuses, table: Table) -> list[Binding]:
    """A table that is only linked to people has no flow, and goes by its activities and its own meta."""
    own = next((column.obligations for column in table.columns.values() if column.obligations), None)
    bindings = [binding for alike in ledger.groups_in(table) for binding in alike.group.bindings]
    return bindings or list(bind_table(ledger.analysis, table, UNSPECIFIED, own))


def periods_of(ledger: FlowStatuses, table: Table) -> Periods:
    activities = ledger.analysis.policy.activities
    row = _longest(table_bindings(ledger, table))
    if row:
        row = max([row, *(activities[name].retention_days or 0 for name in table.activities)])
    dropped = [column.name for column in table.handle.dropped] if table.handle else []
    periods = {ROW: row} if row else {}
    for group, _, _ in ledger.groups_in(table) if table.handle else ():
        days = _longest(group.bindings)
        names = (
            {flow.column for flow in group.flows if flow.column and flow.form is not Form.AGGREGATED} if days else ()
        )
        for column in (table.handle.stored_name(name) for name in names if table.handle):
            if days and column not in (ROW, UNLISTED, *dropped):
                periods[column] = min(days, periods.get(column, days))
    return {column: days for column, days in sorted(periods.items()) if column == ROW or not row or days < row}


def retention_test(table: Table, periods: Periods) -> str:
    """It selects no column, so that nothing personal is stored whatever the project does with failures."""
    assert table.handle
    start, today = _column(table.handle.retention_from), '"cast(" ~ dbt.current_timestamp() ~ " as date)"'
    overdue = [
        f'cast({start} as date) < cast({{{{ dbt.dateadd("day", -{days}, {today}) }}}} as date)'
        + ("" if column == ROW else f" and {_column(column)} is not null")
        for column, days in periods.items()
    ]
    config = '{{ config(store_failures=false, tags=["ropagate_retention"]) }}'
    where = "\n   or ".join(f"({each})" for each in overdue)
    return f"{HEADER}\n{config}\n\nselect 1 as overdue\nfrom {{{{ {_reference(table)} }}}}\nwhere {where}\n"


def stored_tables(ledger: FlowStatuses) -> list[Table]:
    """Views are left out unless somebody names a column for them: what they show is stored elsewhere.

    So is another project's table, which that project checks.
    """
    tables = (table for table in ledger.analysis.tables.values() if table.kind is not NodeKind.TEST)
    tables = (table for table in tables if not is_left_behind(table) and not table.upstream)
    stored = (each for each in tables if each.materialized != "view" or (each.handle and each.handle.retention_from))
    return sorted(filter(is_personal, stored), key=lambda table: (table.name.lower(), table.unique_id))


def why_untestable(table: Table, periods: Periods) -> str:
    if not table.handle:
        return "This build is from before retention was checked. Upload a new one."
    if not periods:
        return "It has no retention period in days."
    if not table.handle.retention_from:
        return "Name the column that retention runs from, as retention_from in its meta or its activity."
    if table.handle.lacks_retention_column:
        return f"Its retention_from names {table.handle.retention_from}, and it has no such column."
    return ""


def retention_checks(ledger: FlowStatuses) -> list[RetentionCheck]:
    return [retention_check(ledger, table) for table in stored_tables(ledger)]


def retention_check(ledger: FlowStatuses, table: Table) -> RetentionCheck:
    start, run = (table.handle.retention_from, table.handle.retention_run) if table.handle else ("", None)
    periods = periods_of(ledger, table)
    if reason := why_untestable(table, periods):
        pass
    elif not run:
        reason = f"{_EXPORT}, and add its test to the project."
    elif run.digest != code_digest(retention_test(table, periods)):
        reason = f"Its test was edited, or is for another period or column. {_EXPORT} again."
    elif not run.ran_at:
        reason = "The run results do not show that its test ran against real rows, and would fail on one."
    else:
        state = RetentionState.OVERDUE if run.overdue_rows else RetentionState.CHECKED
        found = (run.ran_at[:10], run.overdue_rows)
        return RetentionCheck(table.unique_id, table.name, state, start, *found, is_open=bool(run.overdue_rows))
    is_open = keeps_old_rows(table) and bool(table.handle)
    return RetentionCheck(table.unique_id, table.name, RetentionState.NOT_CHECKED, start, "", 0, reason, is_open)


def retention_items(ledger: FlowStatuses) -> list[OpenItem]:
    """No answer closes these: a test must run."""
    items = []
    for check in (check for check in retention_checks(ledger) if check.is_open):
        table, problem = ledger.analysis.tables[check.node], Problem(f"retention_{check.state}", FIELD, check.problem)
        category = min(categories_in(table), default="person_id")
        items += [
            OpenItem(name, category, (problem,), len(table.flows), (check.node,))
            for name in table.activities or (None,)
        ]
    return items


def _longest(bindings: Iterable[Binding]) -> int | None:
    """Data in two activities is kept for the longer of their periods, and so has none if either lacks one."""
    periods = [binding.obligations.retention_days for binding in bindings]
    return max(filter(None, periods)) if periods and all(periods) else None


def _column(name: str) -> str:
    return f"{{{{ adapter.quote({json.dumps(name)}) }}}}"


def _reference(table: Table) -> str:
    _, package, name = table.unique_id.split(".", 2)
    if table.kind is NodeKind.SOURCE:
        return "source({}, {})".format(*map(json.dumps, name.split(".", 1)))
    model, dot, version = name.partition(".v") if table.kind is NodeKind.MODEL else (name, "", "")
    return f"ref({json.dumps(package)}, {json.dumps(model)}{f', v={json.dumps(version)}' if dot else ''})"
