"""A folder of dbt tests that fail on rows which are kept for too long."""

import re

from ropagate.digest import digest
from ropagate.privacy.handles.dropped import keeps_old_rows
from ropagate.privacy.handles.retention import TEST_PREFIX
from ropagate.reports.exports.model import Exported, ExportInput
from ropagate.reports.retention.checks import HEADER, periods_of, retention_test, stored_tables, why_untestable


def export(given: ExportInput) -> Exported:
    files, notes = {}, []
    for table in stored_tables(given.statuses):
        periods = periods_of(given.statuses, table)
        if not (reason := why_untestable(table, periods)):
            name = TEST_PREFIX + re.sub(r"[^a-z0-9]", "_", table.name.lower())
            name += f"_{digest(table.unique_id)[:6]}" if f"{name}.sql" in files else ""
            files[f"{name}.sql"] = retention_test(table, periods)
        elif keeps_old_rows(table) or (table.handle and table.handle.retention_from):
            notes.append(f"{table.name} gets no test. {reason}")
    if not files and not notes:
        notes.append("No table names the column that retention runs from. Add retention_from to an activity.")
    return Exported(files, tuple(notes), signature=HEADER)
