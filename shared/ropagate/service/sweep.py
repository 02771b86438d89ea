"""The scheduled job's chores. Each can run again at any time, and none ever approves anything."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

from ropagate.service.ingest.leases import fail_build
from ropagate.service.links.requests import ask_to_follow
from ropagate.service.marker import INCOMING, MARKER_NAME, BuildKey
from ropagate.service.messages import MessageType
from ropagate.service.ports import Service
from ropagate.service.queries.projects import all_projects
from ropagate.service.retention import prune_archive
from ropagate.service.schemas.reviews import ReviewKind, ReviewStatus
from ropagate.service.store.commit import migrated, transact
from ropagate.service.store.items import LEASES, BuildItem, Lease, ProjectItem, Review
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.announce import notify
from ropagate.service.workflow.calendar import is_calendar_behind, keep_calendar
from ropagate.service.workflow.update import catch_up, change_project

FOLDER_QUIET_AFTER = timedelta(minutes=10)
# Past this, a folder without a marker is more likely one whose files are expiring.
FOLDER_ABANDONED_AFTER = timedelta(days=1)
# Longer than any Lambda function can run.
WORKER_DEAD_AFTER = timedelta(minutes=16)
REMIND_EVERY = timedelta(days=3)
PROJECT_QUIET_AFTER = timedelta(days=14)

_MANIFESTS = ("manifest.json", "manifest.json.gz")


def sweep(service: Service, report: Callable[[Exception], None]) -> int:
    """One failing chore holds up no other. Returns how many failed."""
    failures = 0
    for chore in _chores(service):
        try:
            chore()
        except Exception as error:
            report(error)
            failures += 1
    return failures


def _chores(service: Service) -> Iterator[Callable[[], object]]:
    yield partial(_start_quiet_folders, service)
    for lease in map(Lease.of, service.table.query(LEASES)):
        if service.clock() - lease.started_at > WORKER_DEAD_AFTER:
            yield partial(fail_build, service, lease)
    for review in map(Review.of, service.table.query(Review.listing(ReviewStatus.PENDING), index=True)):
        if _is_overdue(review, service.clock()):
            yield partial(transact, service, review.project, partial(_remind, review.id))
    projects = all_projects(service)
    yield partial(ask_to_follow, service, [item.project for item in projects if item.newest])
    for item in projects:
        yield partial(migrated, service, item)
        if not item.is_up_to_date:
            yield partial(catch_up, service, item.project)
        if _has_gone_quiet(item, service.clock()):
            yield partial(transact, service, item.project, _warn_of_quiet)
        yield partial(prune_archive, service, item.project)
    # Last, as only these read a project's whole analysis.
    for item in projects:
        if is_calendar_behind(item, service.clock()):
            yield partial(change_project, service, item.project, keep_calendar)


def _start_quiet_folders(service: Service) -> None:
    folders: dict[BuildKey, dict[str, datetime]] = defaultdict(dict)
    for each in service.bucket.list(INCOMING):
        if key := BuildKey.of_object(each.key):
            folders[key][each.key.removeprefix(key.folder)] = each.modified
    for key, files in folders.items():
        is_quiet = FOLDER_QUIET_AFTER < service.clock() - max(files.values()) < FOLDER_ABANDONED_AFTER
        is_unmarked = MARKER_NAME not in files and any(name in files for name in _MANIFESTS)
        if is_quiet and is_unmarked and not service.table.get(BuildItem.key(key)):
            service.bucket.put_new(key.folder + MARKER_NAME, b"{}")


def _is_overdue(review: Review, now: datetime) -> bool:
    waited = now - (review.reminded_at or review.requested_at)
    awaits_reviewer = review.blocking and review.kind is not ReviewKind.FORBIDDEN
    return awaits_reviewer and review.status is ReviewStatus.PENDING and waited > REMIND_EVERY


def _remind(review_id: str, transaction: Transaction) -> None:
    review = transaction.review(review_id)
    if _is_overdue(review, transaction.now):
        review.reminded_at = transaction.now
        transaction.put_review(review)
        notify(transaction, review, MessageType.REMINDER)


def _has_gone_quiet(item: ProjectItem, now: datetime) -> bool:
    last = item.last_default_upload_at
    return not item.warned_quiet and last is not None and now - last > PROJECT_QUIET_AFTER


def _warn_of_quiet(transaction: Transaction) -> None:
    item = transaction.item
    if _has_gone_quiet(item, transaction.now):
        item.warned_quiet = True
        title = f"No usable default-branch build of {item.project} has come for {PROJECT_QUIET_AFTER.days} days."
        transaction.send(type=MessageType.PROJECT_QUIET, title=title, url=transaction.service.page_url, blocking=False)
