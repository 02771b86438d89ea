"""One person's request across linked dbt projects. Keys that are found in one are followed in the next."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ropagate.errors import UnusableInput
from ropagate.privacy.handles.crossing import in_organisation
from ropagate.privacy.model import Analysis, Table
from ropagate.privacy.obligations import Binding
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.projects.model import TableId
from ropagate.reports.organisation import builders, in_project
from ropagate.reports.retention.checks import table_bindings
from ropagate.reports.subject.plan import Plan, plan_request
from ropagate.review.flow_status import FlowStatuses
from ropagate.text import listing


def plan_across(ledgers: Mapping[str, FlowStatuses], by: Iterable[str], dialect: str = "") -> Plan:
    """A table that one project builds and another reads is searched once, with the obligations of both."""
    if len(ledgers) == 1:
        return plan_request(next(iter(ledgers.values())), by, dialect)
    analyses = {project: each.analysis for project, each in sorted(ledgers.items())}
    adapters = {table.handle.adapter for each in analyses.values() for table in each.tables.values() if table.handle}
    if len(adapters - {""}) > 1 and not dialect:
        raise UnusableInput(
            f"One script runs on one warehouse, and these projects are on {listing(sorted(adapters - {''}))}.",
            "Make a script for the projects of each. If one engine reads them all, name it with --dialect.",
        )
    built = builders(analyses)
    behind: dict[str, list[TableId]] = defaultdict(list)
    for project, analysis in analyses.items():
        for uid in analysis.tables:
            behind[in_project(*built.get((project, uid), (project, uid)))].append((project, uid))

    def bindings(table: Table) -> list[Binding]:
        return [
            replace(each, activity=each.activity and in_project(project, each.activity))
            for project, uid in behind[table.unique_id]
            if (own := analyses[project].tables[uid]).activities or (project, uid) not in built
            for each in table_bindings(ledgers[project], own)
        ]

    return plan_request(FlowStatuses(_as_one(analyses, built)), by, dialect, bindings)


def _as_one(analyses: Mapping[str, Analysis], built: Mapping[TableId, TableId]) -> Analysis:
    """It has only what a script needs."""

    def id_of(project: str, uid: str) -> str:
        return in_project(*built.get((project, uid), (project, uid)))

    def moved(project: str, table: Table) -> Table:
        columns = {
            name: replace(
                column,
                flows=tuple(
                    flow._replace(origin=flow.origin._replace(node=id_of(project, flow.origin.node)))
                    for flow in column.flows
                ),
            )
            for name, column in table.columns.items()
            if column.flows
        }
        return replace(
            table,
            unique_id=in_project(project, table.unique_id),
            name=in_project(project, table.name),
            columns={**table.columns, **columns},
            reads=tuple(id_of(project, each) for each in table.reads),
            handle=table.handle and replace(table.handle, pointers=in_organisation(project, table.handle)),
        )

    tables = [
        moved(project, table)
        for project, analysis in analyses.items()
        for uid, table in analysis.tables.items()
        if (project, uid) not in built
    ]
    policies = {project: each.policy for project, each in analyses.items()}
    return Analysis(
        ", ".join(analyses),
        {table.unique_id: table for table in tables},
        categories={name: each for analysis in analyses.values() for name, each in analysis.categories.items()},
        policy=Policy().model_copy(
            update={
                "controller": next(filter(None, (each.controller for each in policies.values())), None),
                "activities": {
                    in_project(project, name): activity
                    for project, policy in policies.items()
                    for name, activity in policy.activities.items()
                },
            }
        ),
        blind_spots=tuple(
            replace(
                spot,
                node=id_of(project, spot.node),
                reads=tuple(id_of(project, each) for each in spot.reads),
            )
            for project, analysis in analyses.items()
            for spot in analysis.blind_spots
        ),
    )
