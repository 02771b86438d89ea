"""Where each project stands: its open questions, its gaps and its reviews due."""

from collections import Counter
from datetime import datetime

from pydantic import AwareDatetime, BaseModel

from ropagate import __version__
from ropagate.digest import digest
from ropagate.gc_pause import gc_paused
from ropagate.reports.record.gaps import upstream_gaps
from ropagate.review.due import DueStatus, Progress
from ropagate.service.marker import EXPORTS
from ropagate.service.ports import Service
from ropagate.service.queries.data_map import list_open_items
from ropagate.service.queries.inventory import inventory_of
from ropagate.service.queries.projects import find_project, show_project
from ropagate.service.schemas.common import Page
from ropagate.service.schemas.projects import ProjectView
from ropagate.service.schemas.reviews import ReviewKind, ReviewStatus
from ropagate.service.store.items import PROJECTS, ProjectItem, Review
from ropagate.service.store.paging import Paging, cursor_of
from ropagate.service.store.publications import behind, publications_in

# A page ends once it has read this many tables, as the API has only seconds.
_MOST_TABLES_READ = 2000


class Standing(BaseModel):
    """Of the newest default-branch build."""

    progress: Progress
    open_items: int
    # Those of its record.
    gaps: int
    # The activities whose regular review has fallen due, and the day on which the next of the others does.
    due: list[str]
    next_due_at: AwareDatetime | None
    reads: list[str]
    # Sentences about tables that several projects claim.
    ambiguous: list[str]


class OverviewLine(ProjectView):
    # Of the pending reviews of changes.
    open_questions: int
    # Of the pending reviews of existing flows, which block nothing.
    existing_questions: int
    # Whether it has still to follow another project's merge.
    is_behind: bool
    standing: Standing | None


def list_overview(service: Service, paging: Paging) -> Page[OverviewLine]:
    """A page may be short and still have a next one."""
    rows = service.table.query(PROJECTS, after=paging.position, limit=paging.limit + 1, index=True)
    publications, lines, tables_read = publications_in(service.table), list[OverviewLine](), 0
    late = behind(publications, (item.project for item in map(ProjectItem.of, rows) if item.newest))
    for row in rows:
        if len(lines) == paging.limit or tables_read >= _MOST_TABLES_READ:
            return Page(items=lines, next_cursor=cursor_of(lines[-1].project))
        item = find_project(service, ProjectItem.of(row).project)
        standing = _kept_standing(service, item)
        if item.newest and not standing:
            standing, tables_read = _new_standing(service, item), tables_read + item.newest.table_count
        facts = {**_question_counts(service, item), "is_behind": item.project in late}
        lines.append(OverviewLine.model_validate({**dict(show_project(item)), **facts, "standing": standing}))
    return Page(items=lines)


def _question_counts(service: Service, item: ProjectItem) -> dict[str, int]:
    listing = Review.listing(ReviewStatus.PENDING)
    rows = service.table.query(listing, prefix=f"{item.project}#", index=True) if item.pending_reviews else ()
    counts = Counter[ReviewKind]()
    for review in map(Review.of, rows):
        counts[review.kind] += review.question_count - sum(not left for left, _ in review.progress.values())
    return {"open_questions": counts[ReviewKind.CHANGES], "existing_questions": counts[ReviewKind.EXISTING]}


def _key(item: ProjectItem, now: datetime) -> str:
    """Of all that a standing is made from. The bucket forgets it after a day."""
    inputs = [__version__, item.newest and item.newest.analysis, item.decisions, item.state, f"{now:%Y-%m-%d}"]
    return f"{EXPORTS}{item.project}/standing-{digest(inputs)[:32]}"


def _kept_standing(service: Service, item: ProjectItem) -> Standing | None:
    now = service.clock()
    data = service.bucket.get(_key(item, now)) if item.newest else None
    kept = Standing.model_validate_json(data) if data else None
    return None if kept and kept.next_due_at and kept.next_due_at <= now else kept


@gc_paused()
def _new_standing(service: Service, item: ProjectItem) -> Standing:
    inventory = inventory_of(service, item.project, stored=True)
    record, analysis = inventory.record(with_flows=False), inventory.statuses.analysis
    entries = filter(None, (*record.activities, record.outside_activities))
    dues = [each.due for each in record.activities if each.due]
    standing = Standing(
        progress=record.progress,
        open_items=len(list_open_items(inventory_of(service, item.project).statuses)),
        gaps=len(record.gaps) + sum(len(each.gaps) for each in entries),
        due=[each.activity for each in dues if each.status is DueStatus.DUE],
        next_due_at=min(
            (each.due_at for each in dues if each.due_at and each.status is not DueStatus.DUE), default=None
        ),
        reads=sorted({name for table in analysis.tables.values() for name, _ in table.upstream}),
        ambiguous=[each.message for each in upstream_gaps(analysis)],
    )
    service.bucket.put(_key(item, service.clock()), standing.model_dump_json().encode())
    return standing
