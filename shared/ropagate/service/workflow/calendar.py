"""Gives the reviewer one task for each activity that falls due, and takes it away when the activity no longer is."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.privacy.spelling import quoted
from ropagate.reports.due import task_sentences
from ropagate.review.activity_names import require_activities
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.decisions import Decision
from ropagate.review.due import Due, DueStatus, due_status, with_activities_seen
from ropagate.service.errors import AlreadyYours, Conflict
from ropagate.service.queries.inventory import Inventory, inventory_of
from ropagate.service.queries.schedule import ActivityVersion
from ropagate.service.schemas.reviews import ReviewKind
from ropagate.service.store.items import ProjectItem, Review
from ropagate.service.store.project_state import DEFAULT_BRANCH
from ropagate.service.store.transaction import Transaction
from ropagate.service.wording import moment
from ropagate.service.workflow.existing import refresh_existing
from ropagate.service.workflow.reviews import announce_request, ask, recount, reword


def is_calendar_behind(item: ProjectItem, now: datetime) -> bool:
    return item.calendar_of != item.calendar_inputs or due_status(item.next_due_at, now) is DueStatus.DUE


def keep_calendar(transaction: Transaction) -> None:
    """What does not fit into the transaction is left for the next sweep."""
    item, inventory = transaction.item, inventory_of(transaction.service, transaction.item.project)
    refresh_existing(transaction, inventory)
    item.activity_starts, item.calendar_of = dict(inventory.provenance.activity_starts), ""
    dues, tasks = inventory.schedule.activities, _tasks(transaction)
    overdue = {due.activity: due for due in dues if due.status is DueStatus.DUE}
    for name in tasks.keys() - overdue.keys():
        transaction.state.retire(tasks[name].id)
    for name, due in overdue.items():
        if transaction.is_full:
            return
        if name not in tasks:
            review = _ask(transaction, inventory, due)
            announce_request(transaction, review.id, transaction.changes(review.changes))
        elif transaction.changes(tasks[name].changes) != (change := _change(inventory, due),):
            (asked,) = transaction.changes(tasks[name].changes)
            reword(transaction, tasks[name], [replace(change, fingerprint=asked.fingerprint)])
    item.calendar_of = item.calendar_inputs
    item.next_due_at = min((due.due_at for due in dues if due.due_at and due.activity not in overdue), default=None)


def require_as_seen(inventory: Inventory, activity: str, version: str, reviewer: str) -> None:
    """The next review starts from how the activity stands now, so that has to be what she saw."""
    due = _due_of(inventory, activity)
    seen, now = ActivityVersion.read(version), ActivityVersion.of(inventory.statuses, due)
    if seen == now:
        return
    cause = "it changed"
    if due.reviewed_at and seen.review != now.review:
        if due.reviewer == reviewer:
            said = f"Your review of {moment(due.reviewed_at)} is saved. What you changed afterwards is not."
            raise AlreadyYours(said, "To add to it, review the activity again.")
        cause = f"{due.reviewer} reviewed it"
    raise Conflict(f"Nothing was saved. While you were reading, {cause}.", "Look at the activity again.")


def review_to_complete(transaction: Transaction, inventory: Inventory, activity: str) -> Review:
    """Its task, or for an activity that has none a review of which nobody is told."""
    return _tasks(transaction).get(activity) or _ask(transaction, inventory, _due_of(inventory, activity))


def as_regular_review(transaction: Transaction, decision: Decision, activity: str, renews: Sequence[str]) -> Decision:
    inventory = inventory_of(transaction.service, transaction.item.project)
    require_activities(inventory.statuses.analysis.policy, [activity])
    renewable = {each.decision for each in inventory.schedule.standing_approvals if each.activity == activity}
    if unknown := sorted(set(renews) - renewable):
        raise UnusableInput(
            f"The decision {quoted(unknown[0])} is no standing approval of {quoted(activity)}, or it was revoked.",
            "Look at the activity's standing approvals again.",
        )
    whole = {"reviewed_activities": (activity,), "renews": tuple(sorted(set(renews)))}
    return with_activities_seen(decision.model_copy(update=whole), inventory.statuses)


def follow_review(transaction: Transaction, review: Review, decision: Decision) -> None:
    """Activities that were reviewed as a whole need no task, and a renewed approval may cover what is waiting."""
    if not decision.reviewed_activities:
        return
    for name, task in _tasks(transaction).items():
        if name in decision.reviewed_activities and task.id != review.id:
            transaction.state.retire(task.id)
    topics = transaction.decisions.renewed_topics(decision)
    for review_id in transaction.state.reviews_about(topics):
        recount(transaction, transaction.review(review_id))
    transaction.outdate_branches(topics)


def _due_of(inventory: Inventory, activity: str) -> Due:
    return next(each for each in inventory.schedule.activities if each.activity == activity)


def _tasks(transaction: Transaction) -> dict[str, Review]:
    return {each.activities[0]: each for each in map(transaction.review, transaction.state.open_of(ReviewKind.DUE))}


def _ask(transaction: Transaction, inventory: Inventory, due: Due) -> Review:
    change = _change(inventory, due)
    review_id = ask(transaction, DEFAULT_BRANCH, inventory.build, [change], [], [due.activity])
    transaction.state.note_in_baseline(review_id, {change.identity: inventory.build.order})
    return transaction.review(review_id)


def _change(inventory: Inventory, due: Due) -> Change:
    """Its fingerprint names the reviews before it, so that none of them answers for it."""
    statuses = inventory.statuses
    categories = sorted({alike.group.category for alike, _ in statuses.by_activity[due.activity]})
    earlier = [each.id for each in statuses.decisions if due.activity in each.reviewed_activities]
    return Change(
        ChangeKind.REVIEW_DUE,
        Action.NOTIFY,
        digest([ChangeKind.REVIEW_DUE, due.activity, earlier]),
        task_sentences(due, inventory.schedule.standing_approvals),
        categories=tuple(categories),
        is_special=any(statuses.analysis.categories[each].article for each in categories),
        activities=(due.activity,),
    )
