"""Runs a step, and then what follows from it for reviews and the baseline."""

from collections.abc import Callable

from ropagate.service.ports import Service
from ropagate.service.store.commit import transact
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow.alarms import raise_alarms
from ropagate.service.workflow.baseline import advance
from ropagate.service.workflow.branches import reconcile
from ropagate.service.workflow.reviews import conclude


def change_project(
    service: Service, project: str, step: Callable[[Transaction], None], once: str | None = None
) -> None:
    """One decision can close more reviews than fit into a transaction. The project's state remembers the rest."""

    def step_and_follow_up(transaction: Transaction) -> None:
        step(transaction)
        _follow_up(transaction)

    if not transact(service, project, step_and_follow_up, once).is_up_to_date:
        catch_up(service, project)


def catch_up(service: Service, project: str) -> None:
    while not transact(service, project, _follow_up).is_up_to_date:
        pass


def reconcile_stale_branches(transaction: Transaction) -> None:
    state = transaction.state
    while state.stale_branches and not transaction.is_full:
        if (name := state.take_stale_branch()) in state.branches:
            reconcile(transaction, name)


def _follow_up(transaction: Transaction) -> None:
    reconcile_stale_branches(transaction)
    _conclude_stale_reviews(transaction)
    advance(transaction)
    # The new baseline may have dropped what a review asks about.
    _conclude_stale_reviews(transaction)
    raise_alarms(transaction)


def _conclude_stale_reviews(transaction: Transaction) -> None:
    while transaction.state.stale_reviews and not transaction.is_full:
        conclude(transaction, next(iter(transaction.state.stale_reviews)))
