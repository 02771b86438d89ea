"""Projects, their decisions and their audit logs."""

from ropagate.service.errors import NotFound
from ropagate.service.marker import is_name
from ropagate.service.ports import Row, Service
from ropagate.service.schemas import AuditEntry, DecisionView, Page, ProjectView
from ropagate.service.store.archive import fetch_book
from ropagate.service.store.audit import write_export
from ropagate.service.store.items import PROJECTS, ProjectItem, audit_log
from ropagate.service.store.paging import Paging, page_of_list, page_of_rows
from ropagate.service.store.project_state import DecisionRecord


def find_project(service: Service, project: str) -> ProjectItem:
    head = ProjectItem.at(service.table, ProjectItem.key(project)) if is_name(project) else None
    if not head:
        raise NotFound(
            "There is no project of this name.", "Check its spelling. A project exists from its first upload."
        )
    return head


def show_project(head: ProjectItem) -> ProjectView:
    return ProjectView(
        project=head.project,
        baseline=head.baseline.ref if head.baseline else None,
        newest=head.newest.ref if head.newest else None,
        pending_reviews=head.pending_reviews,
        last_upload_at=head.last_upload_at,
    )


def list_projects(service: Service, paging: Paging) -> Page[ProjectView]:
    return page_of_rows(service.table, [PROJECTS], paging, lambda row: show_project(ProjectItem.of(row)), index=True)


def list_decisions(service: Service, project: str, paging: Paging) -> Page[DecisionView]:
    return page_of_list(fetch_book(service.bucket, find_project(service, project)).rulings, paging, _show_ruling)


def _show_ruling(ruling: DecisionRecord) -> DecisionView:
    revoked_at = ruling.revocation.at if ruling.revocation else None
    return DecisionView(
        review_id=ruling.review_id, decision=ruling.decision, revoked_at=revoked_at, spent=sorted(ruling.spent)
    )


def list_audit(service: Service, project: str, paging: Paging, *, newest_first: bool) -> Page[AuditEntry]:
    log = audit_log(find_project(service, project).project)
    return page_of_rows(service.table, [log], paging, _entry, descending=newest_first)


def export_audit(service: Service, project: str) -> bytes:
    """The seal comes from the project's head, so an entry that was deleted from the table's end shows too."""
    head = find_project(service, project)
    return write_export(head, map(_entry, service.table.query(audit_log(project))))


def _entry(row: Row) -> AuditEntry:
    return AuditEntry.model_validate_json(row.body)
