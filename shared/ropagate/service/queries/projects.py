"""Projects, their decisions and their audit logs."""

from ropagate.service.errors import NotFound
from ropagate.service.marker import is_name
from ropagate.service.ports import Row, Service
from ropagate.service.schemas.common import Page
from ropagate.service.schemas.judgement import DecisionView
from ropagate.service.schemas.projects import AuditEntry, ProjectView
from ropagate.service.store.audit import write_export
from ropagate.service.store.commit import migrated
from ropagate.service.store.decision_record import DecisionRecord
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.items import PROJECTS, ProjectItem, audit_log
from ropagate.service.store.paging import Paging, page_of_numbered, page_of_rows


def find_project(service: Service, project: str) -> ProjectItem:
    item = ProjectItem.at(service.table, ProjectItem.key(project)) if is_name(project) else None
    if not item:
        raise NotFound(
            "There is no project of this name.", "Check its spelling. A project exists from its first upload."
        )
    return migrated(service, item)


def all_projects(service: Service) -> list[ProjectItem]:
    return list(map(ProjectItem.of, service.table.query(PROJECTS, index=True)))


def show_project(item: ProjectItem) -> ProjectView:
    return ProjectView(
        project=item.project,
        baseline=item.baseline.ref if item.baseline else None,
        newest=item.newest.ref if item.newest else None,
        pending_reviews=item.pending_reviews,
        live_rejected_reviews=item.live_rejected,
        last_upload_at=item.last_upload_at,
    )


def list_projects(service: Service, paging: Paging) -> Page[ProjectView]:
    return page_of_rows(service.table, [PROJECTS], paging, lambda row: show_project(ProjectItem.of(row)), index=True)


def list_decisions(service: Service, project: str, paging: Paging) -> Page[DecisionView]:
    decisions = DecisionStore(service.bucket, find_project(service, project))
    return page_of_numbered(decisions.numbered_from, paging, _show_decision)


def _show_decision(record: DecisionRecord) -> DecisionView:
    spent = [each for each in record.changes if record.is_approval and each.identity in record.spent]
    return DecisionView(
        review_id=record.review_id,
        decision=record.decision,
        questions=record.questions,
        revoked_at=record.revocation.at if record.revocation else None,
        lapses_at=record.lapses_at,
        spent=sorted({each.fingerprint for each in spent}),
    )


def list_audit(service: Service, project: str, paging: Paging, *, newest_first: bool) -> Page[AuditEntry]:
    log = audit_log(find_project(service, project).project)
    return page_of_rows(service.table, [log], paging, _entry, descending=newest_first)


def export_audit(service: Service, project: str) -> bytes:
    """The seal comes from the project's item, so an entry that was deleted from the table's end shows too."""
    item = find_project(service, project)
    return write_export(item, map(_entry, service.table.query(audit_log(project))))


def _entry(row: Row) -> AuditEntry:
    return AuditEntry.model_validate_json(row.body)
