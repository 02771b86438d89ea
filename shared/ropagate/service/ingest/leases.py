"""A lease shows that an upload is being worked on. Every lease ends, if need be as a rejected or failed build."""

from ropagate.errors import RopagateError
from ropagate.service.marker import BranchKind
from ropagate.service.messages import MessageType
from ropagate.service.ports import Audience, ItemStore, Service
from ropagate.service.schemas.builds import BuildRef
from ropagate.service.schemas.common import Problem
from ropagate.service.store.commit import transact
from ropagate.service.store.items import BuildItem, Lease
from ropagate.service.store.transaction import Transaction

_WORKER_DIED = Problem(
    code="ingest_failed",
    message="The service could not finish this build.",
    remedy="Upload it again. If that fails too, see the ingest function's log; a large project may need more memory.",
)


def problem_of(code: str, error: RopagateError) -> Problem:
    return Problem(code=code, message=error.cause[:4000], remedy=error.remedy[:4000])


def is_finished(table: ItemStore, lease: Lease) -> bool:
    """Whether this upload, or a later one under the same id, has its final outcome."""
    build = BuildItem.at(table, BuildItem.key(lease.build))
    if not build or build.is_failed:
        return False
    return build.upload == lease.upload or build.ref.uploaded_at > lease.uploaded_at


def is_leased(table: ItemStore, lease: Lease) -> bool:
    """Whether a lease is stored for this upload or an earlier one. That of a later one is not ours to end."""
    current = Lease.at(table, Lease.key(lease.build))
    return current is not None and (current.upload == lease.upload or current.uploaded_at <= lease.uploaded_at)


def release(transaction: Transaction, lease: Lease) -> None:
    if is_leased(transaction.service.table, lease):
        transaction.delete(Lease.key(lease.build))


def new_build(transaction: Transaction, lease: Lease, ref: BuildRef) -> BuildItem:
    transaction.item.last_upload_at = transaction.now
    return BuildItem(project=lease.build.project, ref=ref, upload=lease.upload, received_at=transaction.now)


def reject_build(service: Service, lease: Lease, ref: BuildRef, files: dict[str, str], error: RopagateError) -> None:
    def step(transaction: Transaction) -> None:
        release(transaction, lease)
        if not is_finished(service.table, lease):
            _end_badly(transaction, new_build(transaction, lease, ref), problem_of("unusable_input", error), files)

    transact(service, lease.build.project, step)


def fail_build(service: Service, lease: Lease) -> None:
    """A failure never replaces what another worker made of the same files."""

    def step(transaction: Transaction) -> None:
        if Lease.at(service.table, Lease.key(lease.build)) != lease:
            return
        transaction.delete(Lease.key(lease.build))
        earlier = BuildItem.at(service.table, BuildItem.key(lease.build))
        if not earlier or earlier.ref.uploaded_at < lease.uploaded_at:
            build = new_build(transaction, lease, lease.ref)
            build.is_failed = True
            _end_badly(transaction, build, lease.problem or _WORKER_DIED, {})

    transact(service, lease.build.project, step)


def _end_badly(transaction: Transaction, build: BuildItem, problem: Problem, files: dict[str, str]) -> None:
    build.error = problem
    transaction.put(build.row())
    kind = "build.failed" if build.is_failed else "build.rejected"
    transaction.audit(kind, reason=problem.message, build=build.ref, files=files)
    if build.ref.scope is BranchKind.DEFAULT and not transaction.item.warned_unusable:
        _warn(transaction, build, problem)


def _warn(transaction: Transaction, build: BuildItem, problem: Problem) -> None:
    """A pull request's author sees their job fail, but often nobody waits for the default branch's."""
    transaction.item.warned_unusable = True
    transaction.send(
        # It is no review task, so it stays off the review queue.
        [Audience.NOTIFIER],
        type=MessageType.BUILD_UNUSABLE,
        title=f"A default-branch build of {build.project} could not be used.",
        url=transaction.service.page_url,
        blocking=False,
        reason=f"{problem.message} {problem.remedy}",
        **build.ref.model_dump(exclude={"uploaded_at"}),
    )
