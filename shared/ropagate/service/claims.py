"""A claim shows that an upload is being worked on. Every claim ends, if need be as a rejected or failed build."""

from ropagate.errors import RopagateError
from ropagate.service.items import Build, Claim
from ropagate.service.marker import Scope
from ropagate.service.messages import MessageType
from ropagate.service.ports import Audience, Service, Table
from ropagate.service.transaction import Transaction, transact
from ropagate.service.views import BuildRef, Problem

_WORKER_DIED = Problem(
    code="ingest_failed",
    message="The service could not finish this build.",
    remedy="Upload it again. If that fails too, see the ingest function's log; a large project may need more memory.",
)


def problem_of(code: str, error: RopagateError) -> Problem:
    return Problem(code=code, message=error.cause[:4000], remedy=error.remedy[:4000])


def is_finished(table: Table, claim: Claim) -> bool:
    """Whether this upload, or a later one under the same id, has its final outcome."""
    build = Build.at(table, Build.key(claim.build))
    if not build or build.is_failed:
        return False
    return build.upload == claim.upload or build.ref.uploaded_at > claim.uploaded_at


def is_claimed(table: Table, claim: Claim) -> bool:
    """Whether a claim is stored for this upload or an earlier one. That of a later one is not ours to end."""
    current = Claim.at(table, Claim.key(claim.build))
    return current is not None and (current.upload == claim.upload or current.uploaded_at <= claim.uploaded_at)


def release(transaction: Transaction, claim: Claim) -> None:
    if is_claimed(transaction.service.table, claim):
        transaction.delete(Claim.key(claim.build))


def new_build(transaction: Transaction, claim: Claim, ref: BuildRef) -> Build:
    transaction.head.last_upload_at = transaction.now
    return Build(project=claim.build.project, ref=ref, upload=claim.upload, received_at=transaction.now)


def reject_build(service: Service, claim: Claim, ref: BuildRef, files: dict[str, str], error: RopagateError) -> None:
    def step(transaction: Transaction) -> None:
        release(transaction, claim)
        if not is_finished(service.table, claim):
            _end_badly(transaction, new_build(transaction, claim, ref), problem_of("unusable_input", error), files)

    transact(service, claim.build.project, step)


def fail_build(service: Service, claim: Claim) -> None:
    """A failure never replaces what another worker made of the same files."""

    def step(transaction: Transaction) -> None:
        if Claim.at(service.table, Claim.key(claim.build)) != claim:
            return
        transaction.delete(Claim.key(claim.build))
        earlier = Build.at(service.table, Build.key(claim.build))
        if not earlier or earlier.ref.uploaded_at < claim.uploaded_at:
            build = new_build(transaction, claim, claim.ref)
            build.is_failed = True
            _end_badly(transaction, build, claim.problem or _WORKER_DIED, {})

    transact(service, claim.build.project, step)


def _end_badly(transaction: Transaction, build: Build, problem: Problem, files: dict[str, str]) -> None:
    build.error = problem
    transaction.put(build.row())
    kind = "build.failed" if build.is_failed else "build.rejected"
    transaction.audit(kind, reason=problem.message, build=build.ref, files=files)
    if build.ref.scope is Scope.DEFAULT and not transaction.head.warned_unusable:
        _warn(transaction, build, problem)


def _warn(transaction: Transaction, build: Build, problem: Problem) -> None:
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
