"""Runs a step, and then what follows from it for reviews and the baseline."""

from collections.abc import Callable

from ropagate.service.ports import Service
from ropagate.service.store.transaction import Transaction, transact
from ropagate.service.workflow.baseline import advance
from ropagate.service.workflow.branches import reconcile
from ropagate.service.workflow.reviews import conclude


def change_project(
    service: Service, project: str, step: Callable[[Transaction], None], once: str | None = None
) -> None:
    """One decision can close more reviews than fit into a transaction. The book remembers the rest."""

    def step_and_settle(transaction: Transaction) -> None:
        step(transaction)
        _settle(transaction)

    if not transact(service, project, step_and_settle, once).is_settled:
        finish_settling(service, project)


def finish_settling(service: Service, project: str) -> None:
    while not transact(service, project, _settle).is_settled:
        pass


def settle_lines(transaction: Transaction) -> None:
    book = transaction.book
    while book.stale_lines and not transaction.is_full:
        if (name := book.stale_lines.pop(0)) in book.lines:
            reconcile(transaction, name)


def _settle(transaction: Transaction) -> None:
    book = transaction.book
    settle_lines(transaction)
    while book.stale_reviews and not transaction.is_full:
        conclude(transaction, next(iter(book.stale_reviews)))
    advance(transaction)
