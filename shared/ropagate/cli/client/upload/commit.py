"""Where a build comes from: what the flags say, then what the CI system says, then what git knows."""

from dataclasses import dataclass, fields, replace
from datetime import datetime

from ropagate.cli.git import Checkout, Commit


@dataclass(frozen=True, slots=True)
class CommitInfo:
    branch: str | None = None
    revision: str | None = None
    commit_time: datetime | None = None
    merge_base: str | None = None
    pull_request: str | None = None
    author: str | None = None
    # A pull request or a tag. Anyone can name its ref like the default branch.
    is_proposal: bool = False
    pull_request_url: str | None = None

    def completed_by(self, other: "CommitInfo") -> "CommitInfo":
        return CommitInfo(**{each.name: getattr(self, each.name) or getattr(other, each.name) for each in fields(self)})

    def proposed_by(self, job: "Job | None") -> "CommitInfo":
        """Whatever a pull request's job sends is only proposed, even if it names another commit."""
        if job is None:
            return self
        return self.completed_by(CommitInfo(pull_request=job.info.pull_request, is_proposal=job.info.is_proposal))

    def is_of(self, default_branch: str) -> bool:
        return self.branch == default_branch and not self.pull_request and not self.is_proposal


@dataclass(frozen=True, slots=True)
class Job:
    """What a CI system says of the job that made the artifacts."""

    info: CommitInfo
    # For a pull request this may be a merge that the CI system made up, and that no branch holds.
    built: str | None = None


def find_commit_info(told: CommitInfo, job: Job | None, checkout: Checkout | None, default_branch: str) -> CommitInfo:
    info = _with_whole_hashes(told, checkout)
    built = info.revision
    if job and (built is None or _is_one_of(built, job.info.revision, job.built)):
        info, built = info.completed_by(job.info), job.built or job.info.revision
    info = info.proposed_by(job)
    if checkout:
        info = _with_history(info, checkout, built, default_branch)
    return replace(info, merge_base=None) if info.is_of(default_branch) else info


def _with_whole_hashes(told: CommitInfo, checkout: Checkout | None) -> CommitInfo:
    """The service finds a merge base among earlier revisions by comparing them as text."""

    def whole(revision: str | None) -> str | None:
        commit = checkout and checkout.commit(revision)
        return commit.sha if commit else revision

    branch = told.branch and told.branch.removeprefix("refs/heads/")
    return replace(told, branch=branch, revision=whole(told.revision), merge_base=whole(told.merge_base))


def _is_one_of(revision: str, *hashes: str | None) -> bool:
    return any(sha == revision or (len(revision) >= 7 and sha.startswith(revision)) for sha in hashes if sha)


def _with_history(info: CommitInfo, checkout: Checkout, built: str | None, default_branch: str) -> CommitInfo:
    head = checkout.commit("HEAD")
    commit = checkout.commit(info.revision) if info.revision else head
    if commit:
        info = info.completed_by(info_of(commit))
        if commit == head:
            info = info.completed_by(CommitInfo(branch=checkout.branch()))
    if not info.merge_base and (tip := checkout.commit(built) or commit):
        info = replace(info, merge_base=checkout.merge_base(tip.sha, default_branch))
    return info


def info_of(commit: Commit) -> CommitInfo:
    return CommitInfo(revision=commit.sha, commit_time=commit.time, author=commit.author)
