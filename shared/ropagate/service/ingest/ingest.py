"""Turns an upload into a build with a verdict. Events come late, twice and in any order, and none of that shows."""

from dataclasses import replace
from enum import StrEnum

from ropagate.digest import hashes_of
from ropagate.errors import UnusableInput
from ropagate.gc_pause import gc_paused
from ropagate.review.changes import Action
from ropagate.service.ingest.analyse import Examination, Examiner
from ropagate.service.ingest.leases import (
    fail_build,
    is_finished,
    is_leased,
    new_build,
    problem_of,
    reject_build,
    release,
)
from ropagate.service.ingest.uploads import (
    BaselineMissing,
    TooEarly,
    Upload,
    default_uploads,
    fetch_files,
    fetch_marker,
    find_upload,
)
from ropagate.service.links.brought import note_links
from ropagate.service.links.publishing import put_publication
from ropagate.service.links.requests import ask_to_follow
from ropagate.service.marker import BranchKind, BuildKey
from ropagate.service.ports import Key, Row, Service
from ropagate.service.retention import prune_states
from ropagate.service.schemas.builds import BuildRef
from ropagate.service.store.audit import name_changes
from ropagate.service.store.builds import activity_starts, choose_bases, order_of
from ropagate.service.store.decision_record import new_flow_keys
from ropagate.service.store.items import BuildItem, Lease, ProjectItem, StoredBuild, default_builds, revision_key
from ropagate.service.store.project_state import fingerprints_of
from ropagate.service.store.transaction import Transaction
from ropagate.service.workflow import baseline
from ropagate.service.workflow.branches import base_before_lookalike, follow
from ropagate.service.workflow.update import change_project


class Ingested(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    REPEATED = "repeated"
    GONE = "gone"


def ingest(service: Service, key: BuildKey, *, is_last_try: bool = False) -> Ingested:
    """Raises if another try could help."""
    upload = find_upload(service.bucket, key)
    if not upload:
        return Ingested.GONE
    lease = Lease(build=key, upload=upload.identity, uploaded_at=upload.uploaded_at, started_at=service.clock())
    if is_finished(service.table, lease):
        # A slower worker may have left it after the build was finished.
        if is_leased(service.table, lease):
            service.table.delete(Lease.key(key))
        if key.scope is BranchKind.DEFAULT:
            ask_to_follow(service)
        return Ingested.REPEATED
    service.table.put(lease.row())
    try:
        return _work_on(service, upload, lease)
    except Exception as error:
        if isinstance(error, TooEarly):
            lease.problem = problem_of(error.code, error)
            service.table.put(lease.row())
        if is_last_try:
            fail_build(service, lease)
        raise


@gc_paused()
def _work_on(service: Service, upload: Upload, lease: Lease) -> Ingested:
    ref, files = lease.ref, {}
    try:
        marker = fetch_marker(service.bucket, upload)
        ref = ref.model_copy(update={"commit": marker.commit})
        files = fetch_files(service.bucket, upload, marker)
        if ref.scope is BranchKind.BRANCH:
            _await_first_baseline(service, upload.key.project)
        examiner = Examiner(service, upload, files)
        change_project(service, upload.key.project, lambda transaction: _accept(transaction, lease, ref, examiner))
    except UnusableInput as error:
        reject_build(service, lease, ref, hashes_of(files), error)
        return Ingested.REJECTED
    if ref.scope is BranchKind.DEFAULT:
        ask_to_follow(service)
        prune_states(service, upload.key.project)
    return Ingested.ACCEPTED


def _await_first_baseline(service: Service, project: str) -> None:
    item = ProjectItem.at(service.table, ProjectItem.key(project))
    if item and item.baseline:
        return
    if any(not service.table.get(BuildItem.key(key)) for key in default_uploads(service.bucket, project)):
        raise BaselineMissing("The project's first baseline is still being read.", "Upload this build again.")


def _accept(transaction: Transaction, lease: Lease, ref: BuildRef, examiner: Examiner) -> None:
    item, table = transaction.item, transaction.service.table
    if is_finished(table, lease):
        release(transaction, lease)
        return
    order = order_of(table, item.project, ref, examiner.inputs, transaction.sequence)
    examination = _examine(transaction, ref, order, examiner)
    stored = StoredBuild.model_validate(
        {"ref": ref, "inputs": examiner.inputs, "table_count": examination.table_count, **examination.objects}
        | {"gate_mode": examiner.gate.mode, "decision_days": examiner.gate.decision_days}
        | {"review_days": examiner.review_days if ref.scope is BranchKind.DEFAULT else None}
        | {"order": order, "sequence": transaction.sequence, "received_at": transaction.now}
        | {"base_order": examination.base.order if examination.base else ""}
        | (examination.neighbours.as_fields(examination.bases.nearest) if ref.scope is BranchKind.DEFAULT else {})
    )
    build = _record(transaction, lease, stored, examination.base)
    if examination.base:
        baseline.spend_on_returning(transaction, examination.base, transaction.changes(stored.changes))
    build.review_ids = follow(transaction, stored)
    if ref.scope is BranchKind.DEFAULT:
        if not item.newest or stored.order > item.newest.order:
            _publish(transaction, stored, examination)
        _keep_default_build(transaction, stored)
    transaction.put(build.row())
    release(transaction, lease)


def _examine(transaction: Transaction, ref: BuildRef, order: str, examiner: Examiner) -> Examination:
    bases = choose_bases(transaction.service.table, transaction.item, ref, order)
    examination = examiner.against(bases)
    changes = transaction.changes(examination.objects["changes"])
    if bases.is_guess and (earlier := base_before_lookalike(transaction, ref, changes)):
        return examiner.against(replace(bases, base=earlier, is_guess=False))
    return examination


def _publish(transaction: Transaction, stored: StoredBuild, examination: Examination) -> None:
    transaction.state.follow_renames(new_flow_keys(transaction.changes(stored.changes)))
    if changed := examination.neighbours.changed_since(transaction.item.newest):
        note_links(transaction, changed, examination.brought)
    put_publication(transaction, stored, examination.neighbours)


def _record(transaction: Transaction, lease: Lease, stored: StoredBuild, base: StoredBuild | None) -> BuildItem:
    changes = transaction.changes(stored.changes)
    build = new_build(transaction, lease, stored.ref)
    build.stored, build.base = stored, base.ref if base else None
    build.change_count = len(changes)
    build.needs_decisions = any(change.action in (Action.REVIEW, Action.FORBID) for change in changes)
    # Not its base's setting, because a pull request can name any merge base.
    is_tightened = stored.ref.scope is BranchKind.DEFAULT and stored.gate_mode != "warn"
    build.warn_only = transaction.item.warns_only and not is_tightened
    transaction.audit(
        "build.accepted",
        build=stored.ref,
        base=build.base,
        warn_only=build.warn_only,
        changes=name_changes(fingerprints_of(changes)),
        **stored.inputs.model_dump(),
    )
    return build


def _keep_default_build(transaction: Transaction, stored: StoredBuild) -> None:
    item, body = transaction.item, stored.model_dump_json()
    transaction.put(Row(Key(default_builds(item.project), stored.order), body))
    if revision := stored.ref.commit.revision:
        transaction.put(Row(revision_key(item.project, revision), body))
    item.last_default_upload_at = transaction.now
    item.warned_quiet = item.warned_unusable = False
    if stored.review_days is not None and (not item.newest or stored.order > item.newest.order):
        known = activity_starts(transaction.service.table, item, stored.review_days) if item.newest else {}
        item.activity_starts = {name: known.get(name, transaction.now) for name in stored.review_days}
    baseline.offer(transaction, stored)
