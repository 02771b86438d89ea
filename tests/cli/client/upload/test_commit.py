import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from ropagate.cli.client.upload.ci import running_job
from ropagate.cli.client.upload.commit import CommitInfo, find_commit_info
from ropagate.cli.git import Checkout
from tests.cli.client.repository import Repository


def day(number):
    return datetime(2026, 3, number, 10, tzinfo=UTC)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A feature forks from main, main moves on to `tip`, and the CI system merges the two on trial."""
    repository = Repository.new(tmp_path_factory.mktemp("upstream"))
    fork = repository.commit(day=1)
    repository.git("switch", "--create", "feature")
    feature = repository.commit(day=2, author="author@example.com")
    repository.git("switch", "main")
    tip = repository.commit(day=3)
    repository.git("switch", "--create", "trial")
    repository.git("merge", "feature", "--message", "Trial", day=4, author="opener@example.com")
    trial = repository.git("rev-parse", "HEAD")
    repository.git("switch", "main")
    return SimpleNamespace(repository=repository, fork=fork, feature=feature, tip=tip, trial=trial)


def info_in(repository, **told):
    checkout = Checkout(repository.folder)
    return find_commit_info(CommitInfo(**told), running_job(checkout, "main"), checkout, "main")


def full_clone(history, folder, ref):
    history.repository.git("clone", "--quiet", ".", str(folder))
    clone = Repository(folder)
    clone.git("checkout", ref)
    return clone


@pytest.fixture
def github(setenv, tmp_path):
    def start(event_name, event, **env):
        (tmp_path / "event.json").write_text(json.dumps(event))
        setenv(GITHUB_ACTIONS="true", GITHUB_EVENT_NAME=event_name, GITHUB_EVENT_PATH=tmp_path / "event.json", **env)

    return start


@pytest.fixture
def pull_request(github, history):
    def start(head="feature", base="main", event_name="pull_request", sha=history.trial):
        # GitHub leaves base.sha as it was when the pull request was last pushed to.
        request = {
            "number": 7,
            "head": {"ref": head, "sha": history.feature},
            "base": {"ref": base, "sha": history.fork},
            "user": {"login": "opener"},
        }
        github(event_name, {"pull_request": request}, GITHUB_SHA=sha, GITHUB_HEAD_REF=head, GITHUB_BASE_REF=base)

    return start


def test_git_describes_the_default_branch_by_its_commit_time_and_author(history):
    assert info_in(history.repository) == CommitInfo("main", history.tip, day(3), author="engineer@example.com")


def test_git_gives_a_branch_its_merge_base(history, tmp_path):
    info = info_in(full_clone(history, tmp_path / "clone", "feature"))
    assert info == CommitInfo("feature", history.feature, day(2), history.fork, author="author@example.com")


@pytest.mark.parametrize("revision", ["build-17", "f" * 40, "--all"])
def test_a_revision_that_git_does_not_know_takes_nothing_from_the_checkout(history, revision):
    assert info_in(history.repository, revision=revision) == CommitInfo(revision=revision)


def test_a_known_revision_is_described_by_its_own_commit_and_not_by_the_branch_checked_out(history):
    info = info_in(history.repository, revision=history.feature[:8])
    assert info == CommitInfo(None, history.feature, day(2), history.fork, author="author@example.com")


def test_flags_win(history):
    told = {"branch": "b", "revision": history.tip, "commit_time": day(9), "merge_base": "m", "author": "a@example.com"}
    assert info_in(history.repository, **told) == CommitInfo(**told)


def test_a_folder_outside_git_gives_nothing(tmp_path):
    assert info_in(Repository(tmp_path)) == CommitInfo()


def test_a_trial_merge_is_sent_as_the_real_head_on_the_base_that_it_includes(history, pull_request, tmp_path):
    pull_request()
    info = info_in(full_clone(history, tmp_path / "clone", history.trial))
    assert info == CommitInfo("feature", history.feature, day(2), history.tip, "7", "author@example.com", True)


def test_a_shallow_trial_merge_still_tells_its_base_and_author(history, pull_request, tmp_path):
    pull_request()
    info = info_in(history.repository.shallow_clone(tmp_path / "clone", "trial"))
    assert info == CommitInfo("feature", history.feature, None, history.tip, "7", "opener@example.com", True)


def test_a_job_that_checks_out_the_real_head_is_based_where_it_forked(history, pull_request, tmp_path):
    pull_request()
    assert info_in(full_clone(history, tmp_path / "full", history.feature)).merge_base == history.fork
    assert info_in(history.repository.shallow_clone(tmp_path / "shallow", "feature")).merge_base is None


def test_a_pull_request_stacked_on_another_branch_is_based_on_the_default_branch(github, history, tmp_path):
    clone = full_clone(history, tmp_path / "clone", "feature")
    clone.git("switch", "--create", "stacked")
    head = clone.commit(day=5)
    clone.git("checkout", "--detach", "feature")
    clone.git("merge", "--no-ff", "stacked", "--message", "Trial")
    request = {"number": 8, "head": {"ref": "stacked", "sha": head}, "base": {"ref": "feature"}}
    github("pull_request", {"pull_request": request})
    assert info_in(clone).merge_base == history.fork


@pytest.mark.parametrize("told", [{}, {"branch": "main"}, {"branch": "main", "revision": "another"}])
@pytest.mark.parametrize("event_name", ["pull_request", "pull_request_target"])
def test_a_pull_request_from_a_branch_named_main_is_not_the_default_branch(history, pull_request, event_name, told):
    pull_request(head="main", event_name=event_name)
    info = info_in(history.repository, **told)
    assert (info.branch, info.pull_request, info.is_of("main")) == ("main", "7", False)


def test_a_pull_request_is_known_as_one_without_its_event_file(history, setenv):
    setenv(GITHUB_ACTIONS="true", GITHUB_EVENT_NAME="pull_request", GITHUB_HEAD_REF="main", GITHUB_SHA=history.trial)
    setenv(GITHUB_REF="refs/pull/7/merge")
    info = info_in(history.repository)
    assert (info.pull_request, info.is_of("main")) == ("7", False)


def test_a_workflow_that_a_pull_request_set_off_is_not_the_default_branch(github, history):
    run = {"event": "pull_request", "head_branch": "main", "head_sha": history.feature}
    github("workflow_run", {"workflow_run": run}, GITHUB_SHA=history.tip, GITHUB_REF_NAME="main")
    info = info_in(history.repository)
    assert (info.revision, info.is_of("main")) == (history.feature, False)


@pytest.mark.parametrize("is_shallow", [False, True])
def test_a_job_on_main_that_checks_out_other_code_is_not_the_default_branch(github, history, tmp_path, is_shallow):
    github("issue_comment", {}, GITHUB_SHA=history.tip, GITHUB_REF_NAME="main", GITHUB_WORKSPACE=tmp_path / "clone")
    if is_shallow:
        info = info_in(history.repository.shallow_clone(tmp_path / "clone", "feature"))
    else:
        info = info_in(full_clone(history, tmp_path / "clone", history.feature))
    assert (info.revision, info.is_of("main")) == (history.feature, False)


@pytest.mark.parametrize(("ref_type", "is_default"), [("branch", True), ("tag", False)])
def test_a_push_is_read_from_its_event_and_a_tag_is_no_branch(github, tmp_path, ref_type, is_default):
    commit = {"timestamp": "2026-03-03T12:00:00+02:00", "author": {"email": "author@example.com"}}
    github("push", {"head_commit": commit}, GITHUB_SHA="abc", GITHUB_REF_NAME="main", GITHUB_REF_TYPE=ref_type)
    info = info_in(Repository(tmp_path))
    assert (info.revision, info.commit_time, info.author) == ("abc", day(3), "author@example.com")
    assert info.is_of("main") is is_default


def test_a_job_about_another_commit_lends_a_told_revision_nothing(github, history):
    github("push", {}, GITHUB_SHA=history.tip, GITHUB_REF_NAME="main")
    assert info_in(history.repository, revision="other") == CommitInfo(revision="other")


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_gitlab_merge_request_is_based_on_what_its_pipeline_holds(history, setenv, tmp_path, is_merged):
    setenv(GITLAB_CI="true", CI_MERGE_REQUEST_IID=12, CI_MERGE_REQUEST_SOURCE_BRANCH_NAME="main")
    setenv(CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main", CI_MERGE_REQUEST_DIFF_BASE_SHA=history.fork)
    setenv(CI_COMMIT_SHA=history.trial if is_merged else history.feature, CI_COMMIT_AUTHOR="An Author <a@example.com>")
    setenv(CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=history.feature if is_merged else "")
    setenv(CI_MERGE_REQUEST_TARGET_BRANCH_SHA=history.tip if is_merged else "")
    setenv(CI_MERGE_REQUEST_PROJECT_URL="https://example.com/shop")
    info = info_in(Repository(tmp_path))
    link = "https://example.com/shop/-/merge_requests/12"
    base = history.tip if is_merged else history.fork
    assert info == CommitInfo("main", history.feature, None, base, "12", "a@example.com", pull_request_url=link)
    assert not info.is_of("main")


def test_a_gitlab_pipeline_on_main_is_the_default_branch(setenv, tmp_path):
    setenv(GITLAB_CI="true", CI_COMMIT_BRANCH="main", CI_COMMIT_SHA="abc", CI_COMMIT_TIMESTAMP="2026-03-03T10:00:00Z")
    assert info_in(Repository(tmp_path)) == CommitInfo("main", "abc", day(3))
