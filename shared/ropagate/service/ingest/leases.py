"""A claim shows that an upload is being worked on. Every claim ends, if need be as a rejected or failed build."""

from ropagate.errors import RopagateError
from ropagate.service.marker import BranchKind
from ropagate.service.messages import MessageType
from ropagate.service.ports import Audience, ItemStore, Service
from ropagate.service.schemas import BuildRef, Problem
from ropagate.service.store.items import BuildItem, Lease
from ropagate.service.store.transaction import Transaction, transact

_WORKER_DIED = Problem(
    code="ingest_failed",
    message="The service could not finish this build.",
    remedy="Upload it again. If that fails too, see the ingest function's log; a large project may need more memory.",
)


def problem_of(code: str, error: RopagateError) -> Problem:
    return Problem(code=code, message=error.cause[:4000], remedy=error.remedy[:4000])


def is_finished(table: ItemStore, claim: Lease) -> bool:
    """Whether this upload, or a later one under the same id, has its final outcome."""
    build = BuildItem.at(table, BuildItem.key(claim.build))
    if not build or build.is_failed:
        return False
    return build.upload == claim.upload or build.ref.uploaded_at > claim.uploaded_at


def is_claimed(table: ItemStore, claim: Lease) -> bool:
    """Whether a claim is stored for this upload or an earlier one. That of a later one is not ours to end."""
    current = Lease.at(table, Lease.key(claim.build))
    return current is not None and (current.upload == claim.upload or current.uploaded_at <= claim.uploaded_at)


def release(transaction: Transaction, claim: Lease) -> None:
    if is_claimed(transaction.service.table, claim):
        transaction.delete(Lease.key(claim.build))


def new_build(transaction: Transaction, claim: Lease, ref: BuildRef) -> BuildItem:
    transaction.head.last_upload_at = transaction.now
    return BuildItem(project=claim.build.project, ref=ref, upload=claim.upload, received_at=transaction.now)


def reject_build(service: Service, claim: Lease, ref: BuildRef, files: dict[str, str], error: RopagateError) -> None:
    def step(transaction: Transaction) -> None:
        release(transaction, claim)
        if not is_finished(service.table, claim):
            _end_badly(transaction, new_build(transaction, claim, ref), problem_of("unusable_input", error), files)

    transact(service, claim.build.project, step)


def fail_build(service: Service, claim: Lease) -> None:
    """A failure never replaces what another worker made of the same files."""

    def step(transaction: Transaction) -> None:
        if Lease.at(service.table, Lease.key(claim.build)) != claim:
            return
        transaction.delete(Lease.key(claim.build))
        earlier = BuildItem.at(service.table, BuildItem.key(claim.build))
        if not earlier or earlier.ref.uploaded_at < claim.uploaded_at:
            build = new_build(transaction, claim, claim.ref)
            build.is_failed = True
            _end_badly(transaction, build, claim.problem or _WORKER_DIED, {})

    transact(service, claim.build.project, step)


def _end_badly(transaction: Transaction, build: BuildItem, problem: Problem, files: dict[str, str]) -> None:
    build.error = problem
    transaction.put(build.row())
    kind = "build.failed" if build.is_failed else "build.rejected"
    transaction.audit(kind, reason=problem.message, build=build.ref, files=files)
    if build.ref.scope is BranchKind.DEFAULT and not transaction.head.warned_unusable:
        _warn(transaction, build, problem)


def _warn(transaction: Transaction, build: BuildItem, problem: Problem) -> None:
    """A pull request's author sees their job fail, but often nobody waits for the default branch's."""
    transaction.head.warned_unusable = True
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
