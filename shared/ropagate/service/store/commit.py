"""Runs a step on a project until it is the one that wins."""

import random
import uuid
from collections.abc import Callable

from ropagate.errors import RopagateError, ServiceUnavailable
from ropagate.gc_pause import gc_paused
from ropagate.service.ports import LostRace, Service
from ropagate.service.store.items import ProjectItem, request_key
from ropagate.service.store.migrations import MIGRATIONS
from ropagate.service.store.transaction import Transaction

_ATTEMPTS = 30


def transact(
    service: Service, project: str, step: Callable[[Transaction], None], once: str | None = None
) -> ProjectItem:
    """Run the step on the project as it is, and afresh whenever another writer came first.

    A commit can succeed although its caller sees it fail. So each leaves a receipt, and none is made twice.
    """
    receipt = request_key(project, once or uuid.uuid4().hex)
    for attempt in range(_ATTEMPTS):
        item = migrated(service, _read(service, project))
        if (once or attempt) and service.table.get(receipt):
            return _read(service, project)
        version = item.version
        try:
            transaction = Transaction(service, item)
            step(transaction)
            transaction.commit(receipt)
        except LostRace:
            _back_off(service, attempt)
        except RopagateError:
            # The step may have seen half of another's work.
            if _read(service, project).version == version:
                raise
        else:
            return item
    raise _too_busy()


def migrated(service: Service, item: ProjectItem) -> ProjectItem:
    """The project in the newest format. Each part of a migration is a transaction, so anyone can carry it on."""
    lost = 0
    while item.migrated < len(MIGRATIONS):
        version, transaction = item.version, Transaction(service, item)
        try:
            with gc_paused():
                if MIGRATIONS[item.migrated](transaction):
                    item.migrated, item.migration_cursor = item.migrated + 1, ""
                transaction.commit(None)
        except LostRace:
            _back_off(service, lost)
            item = _read(service, item.project)
            lost = lost + 1 if item.version == version else 0
            if lost == _ATTEMPTS:
                raise _too_busy() from None
    return item


def _read(service: Service, project: str) -> ProjectItem:
    stored = ProjectItem.at(service.table, ProjectItem.key(project))
    return stored or ProjectItem(project=project, migrated=len(MIGRATIONS))


def _back_off(service: Service, attempt: int) -> None:
    service.sleep(random.uniform(0, min(0.02 * 2**attempt, 0.5)))


def _too_busy() -> ServiceUnavailable:
    return ServiceUnavailable("The project is too busy.", "Try again in a moment.")
