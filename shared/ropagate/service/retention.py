"""Deletes what has outlived the audit period, and spares whatever a baseline or an open question still needs."""

from datetime import datetime, timedelta
from itertools import groupby, takewhile

from ropagate.service.ports import Service, StoredObject
from ropagate.service.queries.projects import find_project
from ropagate.service.store.archive import builds_prefix, fetch_state, states_prefix, versions_prefix
from ropagate.service.store.builds import default_build_at
from ropagate.service.store.files import Files


def prune_states(service: Service, project: str) -> None:
    _prune(service, project, states_prefix(project))


def prune_archive(service: Service, project: str) -> None:
    _prune(service, project, builds_prefix(project))
    _prune_versions(service, project)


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
    item = find_project(service, project)
    state = fetch_state(service.bucket, item)
    # The record as of the period's first day comes from a build that is older than that day.
    builds = [item.baseline, item.newest, default_build_at(service.table, project, cutoff), *state.held]
    builds += [branch.build for branch in state.branches.values() if branch.has_changes]
    return {key for each in filter(None, builds) for key in each.objects}


def _prune_versions(service: Service, project: str) -> None:
    """A version goes a day after the next one came, so that no request is still reading it."""
    cutoff = service.clock() - timedelta(days=1)
    old = sorted(
        (each.key for each in service.bucket.list(versions_prefix(project)) if each.modified < cutoff), key=_file
    )
    files = [versions for _, keys in groupby(old, _file) if len(versions := list(keys)) > 1]
    if not files:
        return
    item = find_project(service, project)
    current = {_file(key): key for key in (item.state, *Files(service.bucket, project, item.decisions).keys())}
    for versions in files:
        first_needed = min(_version(versions[-1]), _version(current.get(_file(versions[-1]), versions[-1])))
        for key in versions:
            if _version(key) < first_needed:
                service.bucket.delete(key)


def _file(key: str) -> str:
    return key.rpartition("/")[0]


def _version(key: str) -> str:
    return key.rpartition("-")[0]
