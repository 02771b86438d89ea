"""Deletes what has outlived the audit period, and spares whatever a baseline or an open question still needs."""

from datetime import datetime, timedelta
from itertools import takewhile

from ropagate.service.ports import Service, StoredObject
from ropagate.service.store.archive import books_prefix, builds_prefix, fetch_book, states_prefix
from ropagate.service.store.builds import default_build_at
from ropagate.service.store.items import ProjectItem


def prune_states(service: Service, project: str) -> None:
    _prune(service, project, states_prefix(project))


def prune_archive(service: Service, project: str) -> None:
    _prune(service, project, builds_prefix(project))
    _prune_books(service, project)


def _prune(service: Service, project: str, prefix: str) -> None:
    cutoff = service.clock() - timedelta(days=service.audit_days)
    old = _older(service, prefix, cutoff)
    needed = _needed(service, project, cutoff) if old else set()
    for each in old:
        if each.key not in needed:
            service.bucket.delete(each.key)


def _older(service: Service, prefix: str, cutoff: datetime) -> list[StoredObject]:
    return list(takewhile(lambda each: each.modified < cutoff, service.bucket.list(prefix)))


def _needed(service: Service, project: str, cutoff: datetime) -> set[str]:
    head = ProjectItem.at(service.table, ProjectItem.key(project)) or ProjectItem(project=project)
    book = fetch_book(service.bucket, head)
    # The record as of the period's first day comes from a build that is older than that day.
    builds = [head.baseline, head.newest, default_build_at(service.table, project, cutoff), *book.held]
    builds += [line.build for line in book.lines.values() if line.fingerprints]
    return {key for each in filter(None, builds) for key in each.objects}


def _prune_books(service: Service, project: str) -> None:
    """A book goes a day after the next version came, so that no request is still reading it."""
    old = [each.key for each in _older(service, books_prefix(project), service.clock() - timedelta(days=1))]
    head = ProjectItem.at(service.table, ProjectItem.key(project)) if len(old) > 1 else None
    if head:
        first_needed = min(_version(head.book), _version(old[-1]))
        for key in old:
            if _version(key) < first_needed:
                service.bucket.delete(key)


def _version(book_key: str) -> str:
    return book_key.rpartition("-")[0]
