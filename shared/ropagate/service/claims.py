"""A claim shows that an upload is being worked on. Every claim ends, if need be as a rejected or failed build."""

from ropagate.errors import RopagateError
from ropagate.service.items import Build, Claim
from ropagate.service.ports import Service, Table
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


def release(transaction: Transaction, claim: Claim) -> None:
    """The claim of a later upload under the same id stays."""
    current = Claim.at(transaction.service.table, Claim.key(claim.build))
    if current and (current.upload == claim.upload or current.uploaded_at <= claim.uploaded_at):
        transaction.delete(Claim.key(claim.build))


def new_build(transaction: Transaction, claim: Claim, ref: BuildRef) -> Build:
    transaction.head.last_upload_at = transaction.now
    return Build(project=claim.build.project, ref=ref, upload=claim.upload, received_at=transaction.now)


def reject_build(service: Service, claim: Claim, ref: BuildRef, error: RopagateError) -> None:
    _end_badly(service, claim, ref, problem_of("unusable_input", error), is_failed=False)


def fail_build(service: Service, claim: Claim) -> None:
    _end_badly(service, claim, claim.ref, claim.problem or _WORKER_DIED, is_failed=True)


def _end_badly(service: Service, claim: Claim, ref: BuildRef, problem: Problem, *, is_failed: bool) -> None:
    def step(transaction: Transaction) -> None:
        release(transaction, claim)
        earlier = Build.at(service.table, Build.key(claim.build))
        if is_finished(service.table, claim) or (is_failed and earlier and earlier.upload == claim.upload):
            return
        build = new_build(transaction, claim, ref)
        build.error, build.is_failed = problem, is_failed
        transaction.put(build.row())
        transaction.audit("build.failed" if is_failed else "build.rejected", reason=problem.message, build=ref)

    transact(service, claim.build.project, step)
