"""What GitHub Actions and GitLab CI say about the running job."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec

from ropagate.cli.client.settings import setting
from ropagate.cli.client.upload.commit import CommitInfo, Job, info_of
from ropagate.cli.git import Checkout


def running_job(checkout: Checkout, default_branch: str) -> Job | None:
    if setting("GITHUB_ACTIONS") or setting("GITHUB_EVENT_NAME"):
        return _github_job(checkout, default_branch)
    if setting("GITLAB_CI"):
        return _gitlab_job(checkout, default_branch)
    return None


def _github_job(checkout: Checkout, default_branch: str) -> Job:
    event = _github_event()
    if _at(event, "pull_request.number") or setting("GITHUB_EVENT_NAME").startswith("pull_request"):
        return _github_pull_request(event, checkout, default_branch)
    if revision := _at(event, "workflow_run.head_sha"):
        # This runs on the default branch whatever started it, so only the event tells what was built.
        info = CommitInfo(
            branch=_at(event, "workflow_run.head_branch"),
            revision=revision,
            commit_time=_time(_at(event, "workflow_run.head_commit.timestamp")),
            author=_at(event, "workflow_run.head_commit.author.email"),
            is_proposal=(_at(event, "workflow_run.event") or "").startswith("pull_request"),
        )
        return Job(info)
    ref, revision = setting("GITHUB_REF"), setting("GITHUB_SHA") or None
    head = checkout.commit("HEAD")
    if head and setting("GITHUB_WORKSPACE") and head.sha != revision:
        # A step checked out something else, as workflows that a comment starts do.
        return Job(info_of(head))
    info = CommitInfo(
        branch=setting("GITHUB_REF_NAME") or ref.removeprefix("refs/heads/") or None,
        revision=revision,
        commit_time=_time(_at(event, "head_commit.timestamp")),
        author=_at(event, "head_commit.author.email") or _at(event, "merge_group.head_commit.author.email"),
        merge_base=_at(event, "merge_group.base_sha"),
        is_proposal=setting("GITHUB_REF_TYPE") == "tag" or ref.startswith("refs/tags/"),
    )
    return Job(_preferring_git(info, checkout))


def _github_pull_request(event: object, checkout: Checkout, default_branch: str) -> Job:
    """GITHUB_SHA is a trial merge into the base branch's tip, which the artifacts therefore include."""
    revision = _at(event, "pull_request.head.sha")
    number = re.fullmatch(r"refs/pull/(\d+)/\w+", setting("GITHUB_REF"))
    info = CommitInfo(
        branch=setting("GITHUB_HEAD_REF") or _at(event, "pull_request.head.ref"),
        revision=revision or setting("GITHUB_SHA") or None,
        pull_request=_at(event, "pull_request.number") or (number[1] if number else None),
        pull_request_url=_at(event, "pull_request.html_url"),
        is_proposal=True,
    )
    targets_default = (setting("GITHUB_BASE_REF") or _at(event, "pull_request.base.ref")) in (default_branch, None)
    head = checkout.commit("HEAD")
    if head and len(head.parents) == 2 and head.parents[1] == revision:
        # A clone of depth 1 lacks the real head, but GitHub gives its merge the pull request's author.
        info = replace(info, author=head.author, merge_base=head.parents[0] if targets_default else None)
        return Job(_preferring_git(info, checkout), built=head.sha)
    if targets_default and not checkout.commit(revision):
        info = replace(info, merge_base=_at(event, "pull_request.base.sha"))
    info = replace(info, author=_at(event, "pull_request.user.login"))
    return Job(_preferring_git(info, checkout), built=None if checkout.commit(revision) else setting("GITHUB_SHA"))


def _gitlab_job(checkout: Checkout, default_branch: str) -> Job:
    built = setting("CI_COMMIT_SHA") or None
    request = setting("CI_MERGE_REQUEST_IID") or setting("CI_EXTERNAL_PULL_REQUEST_IID")
    # The first is set only where the pipeline runs on a trial merge, whose artifacts include that commit.
    merge_base = setting("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or setting("CI_MERGE_REQUEST_DIFF_BASE_SHA")
    targets_default = setting("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") in (default_branch, "")
    project_url = setting("CI_MERGE_REQUEST_PROJECT_URL")
    author = re.search(r"<(.+)>", setting("CI_COMMIT_AUTHOR"))
    info = CommitInfo(
        branch=setting("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
        or setting("CI_COMMIT_BRANCH")
        or setting("CI_COMMIT_REF_NAME")
        or None,
        revision=setting("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or built,
        commit_time=_time(setting("CI_COMMIT_TIMESTAMP")),
        merge_base=merge_base if merge_base and targets_default else None,
        pull_request=request or None,
        pull_request_url=f"{project_url}/-/merge_requests/{request}" if project_url else None,
        author=author[1] if author else None,
        is_proposal=bool(setting("CI_COMMIT_TAG")),
    )
    return Job(_preferring_git(info, checkout), built)


def _preferring_git(info: CommitInfo, checkout: Checkout) -> CommitInfo:
    commit = checkout.commit(info.revision)
    return info_of(commit).completed_by(info) if commit else info


def _github_event() -> object:
    try:
        return msgspec.json.decode(Path(setting("GITHUB_EVENT_PATH")).read_bytes())
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


def _at(value: object, path: str) -> str | None:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return str(value) if value else None


def _time(text: str | None) -> datetime | None:
    try:
        time = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return time if time.tzinfo else None
