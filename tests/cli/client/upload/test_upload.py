import hashlib
import json

import pytest

from tests.cli.client.builds import POLICY, builds, shop, tasks, upload, uploaded, verdict
from tests.cli.client.repository import Repository
from tests.mock_server import MockServer, Reply
from tests.projects import ropagate
from tests.stack import call


@pytest.fixture
def base(tmp_path):
    return shop().write(tmp_path / "base")


@pytest.fixture
def head(tmp_path):
    return shop("email").write(tmp_path / "head")


@pytest.fixture
def baseline(stack, base):
    assert verdict(base, "main", "r1")["is_baseline"]


@pytest.fixture
def s3(setenv):
    with MockServer(lambda _: Reply(b"")) as server:
        setenv(
            AWS_ENDPOINT_URL=server.url, AWS_ACCESS_KEY_ID="key", AWS_SECRET_ACCESS_KEY="secret", ROPAGATE_BUCKET="b"
        )
        yield server


def baseline_revision(stack):
    return call(stack, "GET", "/api/projects/shop").json()["baseline"]["commit"]["revision"]


def test_files_go_compressed_and_the_marker_with_their_hashes_goes_last(s3, base):
    s3.queued = [Reply(b"", 503)]
    result = upload(base, "main", "r1", "--commit-time", "1772359200", "--author", "a@example.com", "--format", "json")
    _, *files, marker = s3.requests
    assert marker.path == f"/b/incoming/shop/default/{json.loads(result.stdout)['build']}/build.json"
    assert marker.json == {
        "format_version": 1,
        "branch": "main",
        "revision": "r1",
        "commit_time": "2026-03-01T10:00:00Z",
        "author": "a@example.com",
        "files": {each.path.rpartition("/")[2]: hashlib.sha256(each.body).hexdigest() for each in files},
    }
    assert sorted(marker.json["files"]) == ["catalog.json.gz", "manifest.json.gz", "ropagate.yml.gz"]


def test_a_refused_file_leaves_no_marker(s3, base):
    s3.queued = [Reply(b"<Error><Code>AccessDenied</Code></Error>", 403)]
    result = upload(base, "main", "r1")
    assert (result.exit_code, len(s3.requests)) == (2, 1)
    assert "may write default builds of shop" in result.stderr


def test_a_bucket_that_stays_down_is_exit_3(s3, base, clock):
    s3.answer = lambda _: Reply(b"", 503)
    assert (upload(base, "main", "r1").exit_code, clock.now < 30) == (3, True)


@pytest.mark.parametrize(
    ("flags", "env", "said"),
    [
        ([], {"ROPAGATE_BUCKET": ""}, "Neither ROPAGATE_API_URL nor ROPAGATE_BUCKET"),
        (["--wait"], {}, "ROPAGATE_API_URL is not set"),
        ([], {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "No AWS credentials"),
        (["--project", "../other"], {}, "cannot be a project's name"),
        (["--branch", ""], {}, "--branch"),
        (["--branch", "b" * 400], {}, "branch is not usable"),
        (["--commit-time", "yesterday"], {}, "2026-03-01T12:00:00Z"),
        (["--format", "markdown"], {}, "Add --wait"),
    ],
)
def test_a_missing_setting_or_wrong_flag_is_exit_2_before_anything_is_sent(s3, base, flags, env, said):
    result = upload(base, "main", "r1", *flags, env=env)
    assert (result.exit_code, s3.requests) == (2, [])
    assert said in result.stderr


@pytest.mark.parametrize(
    ("flags", "env", "scope"),
    [
        (["--branch", "refs/heads/main"], {}, "default"),
        (["--pull-request", "7"], {}, "branch"),
        ([], {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_HEAD_REF": "main"}, "branch"),
        ([], {"ROPAGATE_DEFAULT_BRANCH": "trunk"}, "branch"),
        (["--branch", "trunk"], {"ROPAGATE_DEFAULT_BRANCH": "trunk"}, "default"),
    ],
)
def test_only_the_default_branch_itself_uploads_as_the_default_branch(s3, base, flags, env, scope):
    upload(base, "main", "r1", *flags, env=env)
    assert f"/incoming/shop/{scope}/" in s3.requests[-1].path


@pytest.mark.parametrize("folder", ["repository/target", "elsewhere"])
def test_git_tells_what_the_flags_leave_out(s3, tmp_path, monkeypatch, folder):
    repository = Repository.new(tmp_path / "repository")
    revision = repository.commit()
    monkeypatch.chdir(repository.folder)
    assert ropagate("upload", shop().write(tmp_path / folder), "--project", "shop").exit_code == 0
    marker = s3.requests[-1].json
    assert (marker["branch"], marker["revision"], marker["author"]) == ("main", revision, "engineer@example.com")


def test_only_scrubbed_artifacts_the_policy_and_its_imports_leave_the_machine(stack, tmp_path):
    target = shop(policy=None).write(tmp_path / "target")
    manifest = json.loads((target / "manifest.json").read_text())
    manifest["metadata"]["env"] = {"TOKEN": "s3cret"}
    (target / "manifest.json").write_text(json.dumps(manifest))
    (target / "credentials.json").write_text('{"key": "s3cret"}')
    (tmp_path / "ropagate.yml").write_text(POLICY + "imports: [found.csv]\n")
    (tmp_path / "found.csv").write_text("table,column,category,samples\npeople,plan,free_text,s3cret\n")
    assert upload(tmp_path, "main", "r1", "--wait").exit_code == 0
    files = uploaded(stack)
    assert sorted(files) == ["build.json", "catalog.json.gz", "found.csv.gz", "manifest.json.gz", "ropagate.yml.gz"]
    assert not any(b"s3cret" in data for data in files.values())


def test_the_same_upload_again_asks_nothing_and_gives_the_current_verdict(stack, baseline, head):
    first = verdict(head, "feature", "r2")
    [task] = tasks(stack)
    assert (first["exit_code"], first["review_id"]) == (1, task["review_id"])
    assert verdict(head, "feature", "r2") | {"build": first["build"]} == first
    assert ropagate("approve", task["review_id"], "--reason", "Consent covers it").exit_code == 0
    assert verdict(head, "feature", "r2")["exit_code"] == 0
    assert tasks(stack) == []


def test_the_same_upload_again_is_asked_anew_once_its_approval_is_spent(stack, baseline, base, head):
    ropagate("approve", verdict(head, "feature", "r2")["review_id"], "--reason", "Consent covers it")
    assert verdict(head, "main", "r3")["is_baseline"] and verdict(base, "main", "r4")["is_baseline"]
    assert verdict(head, "feature", "r2")["exit_code"] == 1


def test_one_revision_with_changing_content_is_judged_by_its_content_each_time(stack, base, head):
    assert [verdict(folder, "main", "r1")["exit_code"] for folder in (head, base, head)] == [0, 0, 1]


def test_a_branch_that_goes_back_to_a_clean_commit_withdraws_its_review(stack, baseline, base, head):
    for folder, revision in ((base, "r2"), (head, "r3"), (base, "r2")):
        verdict(folder, "feature", revision)
    assert "withdrawn" in ropagate("reviews", "--project", "shop").stdout


def test_a_first_baseline_and_an_override_say_why_they_pass(stack, base, head):
    assert "Passed: this is the first baseline" in upload(base, "main", "r1", "--wait").stdout
    ropagate("override", verdict(head, "feature", "r2")["review_id"], "--reason", "An outage")
    for output_format in ("text", "markdown", "json"):
        result = upload(head, "feature", "r2", "--wait", "--format", output_format)
        assert (result.exit_code, "Review required" in result.stdout) == (0, False)
        assert "Passed: an emergency override lets 1 undecided change through." in result.stdout


def test_an_older_build_that_comes_late_says_why_nobody_is_asked(stack, baseline, head):
    result = upload(head, "main", "r0", "--wait", "--commit-time", "2020-01-01")
    assert (result.exit_code, "asks for no review" in result.stderr, "accept" in result.stdout) == (1, True, False)


def test_a_project_that_has_no_upload_yet_has_no_reviews_and_a_warning(stack):
    result = ropagate("reviews", "--project", "shop", "--format", "json")
    assert (result.exit_code, json.loads(result.stdout), "no project" in result.stderr) == (0, {"reviews": []}, True)


def test_an_old_build_sent_again_stays_old_but_its_content_under_a_new_revision_is_new(stack, base, head):
    for folder, revision in ((head, "r1"), (base, "r2"), (head, "r1")):
        assert upload(folder, "main", revision, "--wait").exit_code == 0
    assert (baseline_revision(stack), tasks(stack)) == ("r2", [])
    assert upload(head, "main", "r3", "--wait").exit_code == 1


def test_without_a_revision_every_upload_is_a_new_build(stack, base, head):
    results = [
        ropagate("upload", each, "--project", "shop", "--branch", "main", "--wait") for each in (head, base, head)
    ]
    assert [result.exit_code for result in results] == [0, 0, 1]


def test_a_branch_that_goes_back_to_a_withdrawn_change_can_still_have_it_approved(stack, baseline, base, head):
    review_id = verdict(head, "feature", "r2")["review_id"]
    assert verdict(base, "feature", "r3")["exit_code"] == 0
    assert verdict(head, "feature", "r2")["exit_code"] == 1
    assert ropagate("approve", review_id, "--reason", "Fine").exit_code == 0


def test_a_pull_request_that_came_before_the_baseline_is_judged_afresh(stack, base, head):
    assert upload(head, "feature", "r2", "--wait").exit_code == 2
    upload(base, "main", "r1", "--wait")
    assert upload(head, "feature", "r2", "--wait").exit_code == 1


def test_a_broken_manifest_is_a_rejected_build_with_its_reason_and_none_of_its_content(stack, baseline, head):
    (head / "manifest.json").write_text('{"metadata": {"env": {"TOKEN": "s3cret"')
    result = upload(head, "main", "r2", "--wait")
    [rejected] = [build for build in builds(stack) if build["status"] == "rejected"]
    assert "manifest.json is not valid JSON: it is truncated at line 1, column 40" in rejected["error"]["message"]
    assert (result.exit_code, result.stdout) == (2, "")
    assert rejected["error"]["remedy"] in result.stderr
    assert not any(b"s3cret" in data for data in uploaded(stack).values())
    assert baseline_revision(stack) == "r1"


@pytest.mark.parametrize("output_format", ["text", "json", "markdown", "sarif"])
def test_the_report_is_the_one_that_check_prints(stack, baseline, base, head, output_format):
    served = upload(head, "feature", "r2", "--wait", "--format", output_format)
    local = ropagate("check", head, "--base", base, "--format", output_format)
    assert served.exit_code == local.exit_code == 1
    if output_format in ("json", "sarif"):
        assert json.loads(served.stdout).items() >= json.loads(local.stdout).items()
    else:
        [only_served] = set(served.stdout.splitlines()) - set(local.stdout.splitlines())
        assert f"{stack.url}/#/reviews/" in only_served


def test_ci_needs_no_token_and_learns_the_bucket_from_the_service(stack, base):
    # The functions share this process's environment, so they must have read theirs before it is cut down.
    upload(base, "main", "r0", "--wait")
    env = {"ROPAGATE_TOKEN": "", "ROPAGATE_BUCKET": "", "ROPAGATE_DEFAULT_BRANCH": ""}
    result = upload(base, "main", "r1", "--wait", env=env)
    assert result.exit_code == 0, result.stderr


def test_no_verdict_in_time_is_exit_3(stack, base, clock):
    clock.while_asleep = lambda: None
    result = upload(base, "main", "r1", "--wait", "--timeout", "2")
    assert (result.exit_code, result.stdout, round(clock.now)) == (3, "", 2)


@pytest.mark.parametrize(("decision", "exit_code"), [("approved", 0), ("rejected", 1), (None, 3)])
def test_waiting_for_the_decision_ends_with_it(stack, baseline, head, clock, decision, exit_code):
    path = f"/api/reviews/{verdict(head, 'feature', 'r2')['review_id']}/decisions"
    if decision:
        steps = [stack.drain, lambda: call(stack, "POST", path, json={"outcome": decision, "reason": "Decided"})]
        clock.while_asleep = lambda: steps.pop(0)()
    result = upload(head, "feature", "r2", "--wait-for-decision", "--timeout", "1")
    assert (result.exit_code, "export_email" in result.stdout) == (exit_code, True)
