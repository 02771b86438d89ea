"""Real git, with a script in dbt's place. tests/deployed/test_base_ref.py has the real dbt."""

import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.cli.client.builds import POLICY, shop
from tests.cli.client.repository import Repository
from tests.cli.client.upload.test_dbt_cloud import DbtCloud
from tests.projects import PEOPLE, DbtProject, ropagate

# It "compiles" by copying the artifacts that the project has committed.
DBT = """#!/bin/sh
echo "$@" >> "$0.calls"
while [ "$1" != --project-dir ]; do shift; done
if [ -e "$2/broken" ]; then echo "Invalid password hunter2"; exit 2; fi
mkdir -p "$DBT_TARGET_PATH" && cp "$2"/compiled/* "$DBT_TARGET_PATH"
"""


def stamp(folder, **metadata):
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["metadata"] |= metadata
    (folder / "manifest.json").write_text(json.dumps(manifest))


class Work(Repository):
    """The dbt project is the folder `analytics` of the repository."""

    def write(self, project, policy=POLICY):
        project.write(self.folder / "analytics/compiled")
        (self.folder / "analytics/models").mkdir(exist_ok=True)
        for node in project.project().nodes.values():
            if node.raw_code:
                (self.folder / "analytics" / node.file).write_text(node.raw_code)
        (self.folder / "analytics/dbt_project.yml").write_text("name: shop")
        (self.folder / "analytics/ropagate.yml").write_text(policy)
        return self

    def compile(self, folder="analytics/target"):
        shutil.copytree(self.folder / "analytics/compiled", self.folder / folder, dirs_exist_ok=True)
        stamp(self.folder / folder, generated_at=datetime.now(UTC).isoformat())

    def dbt_calls(self):
        calls = self.folder.parent / "dbt.calls"
        return calls.read_text().splitlines() if calls.exists() else []


@pytest.fixture
def work(tmp_path, monkeypatch):
    (tmp_path / "dbt").write_text(DBT)
    (tmp_path / "dbt").chmod(0o755)
    monkeypatch.setenv("ROPAGATE_DBT", str(tmp_path / "dbt"))
    monkeypatch.setenv("ROPAGATE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    work = Work.new(tmp_path / "repository")
    (work.folder / ".gitignore").write_text("target/\n")
    work.write(shop(policy=None)).commit()
    work.git("switch", "--create", "feature")
    monkeypatch.chdir(work.folder / "analytics")
    return work


def check(*flags, **options):
    return ropagate("check", "--base-ref", "main", *flags, **options)


def exporting(*columns):
    return shop(*columns, policy=None)


def test_the_base_is_compiled_once_and_again_only_for_other_settings_or_a_damaged_cache(work, tmp_path):
    work.write(exporting("email")).compile()
    assert [check().exit_code, check().exit_code, len(work.dbt_calls())] == [1, 1, 2]
    assert (check("--dbt-args", "--vars '{a: 1}'").exit_code, len(work.dbt_calls())) == (1, 4)
    assert work.dbt_calls()[-1].endswith("--vars {a: 1}")
    for path in (tmp_path / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert (check().exit_code, len(work.dbt_calls())) == (1, 6)


@pytest.mark.parametrize("target", [[], ["target"], ["."]])
@pytest.mark.parametrize("was_compiled", [True, False])
def test_an_edit_since_dbt_last_ran_is_not_missed(work, target, was_compiled):
    if was_compiled:
        work.compile()
        os.utime("target/manifest.json", (1, 1))
    work.write(exporting("email"))
    assert check(*target).exit_code == 1
    assert Path("target").exists() == was_compiled


def test_an_edit_made_while_dbt_was_running_is_not_missed(work):
    work.compile()
    work.write(exporting("email"))
    stamp(Path("target"), generated_at="2020-01-01T00:00:00Z")
    assert check().exit_code == 1


def test_the_branch_answers_neither_for_what_main_did_later_nor_for_a_local_main_that_lags(work):
    work.write(exporting("email")).commit()
    work.git("update-ref", "refs/remotes/origin/main", "HEAD")
    work.commit(day=2)
    assert check().exit_code == 0
    work.git("switch", "--detach", "origin/main")
    work.write(exporting()).commit()
    work.git("update-ref", "refs/remotes/origin/main", "HEAD")
    work.git("switch", "feature")
    assert check().exit_code == 0


def test_a_merge_that_is_being_committed_does_not_answer_for_main(work):
    work.commit(day=2)
    work.git("switch", "main")
    work.write(exporting("email")).commit()
    work.git("switch", "feature")
    work.git("merge", "--no-commit", "main")
    assert check().exit_code == 0


def test_the_bases_policy_is_that_of_its_commit(work):
    work.write(exporting("email"), POLICY + "gate: {mode: warn}")
    assert [check().exit_code, check().exit_code, check("--base-policy", "ropagate.yml").exit_code] == [1, 1, 0]


def test_accept_from_the_repositorys_root_puts_the_decision_in_the_project(work, monkeypatch):
    work.write(exporting("email"))
    monkeypatch.chdir(work.folder)
    assert ropagate("accept", "--base-ref", "main", "--reason", "Agreed", "--reviewer", "dpo").exit_code == 0
    assert len(list(Path("analytics/.ropagate/decisions").iterdir())) == 1
    assert check().exit_code == 0


def test_the_settings_of_a_git_hook_do_not_turn_git_on_the_users_index(work):
    work.write(exporting("email")).git("add", "--all")
    index = (work.folder / ".git/index").read_bytes()
    assert check(env={"GIT_DIR": ".git", "GIT_INDEX_FILE": str(work.folder / ".git/index")}).exit_code == 1
    assert (work.folder / ".git/index").read_bytes() == index


@pytest.mark.parametrize(
    ("release", "build", "last"),
    [
        ("1.7.0", "build --full-refresh --exclude ", "docs generate"),
        ("1.11.0", "build --full-refresh --empty", "docs generate"),
        ("2.0.0-beta.2", "build --full-refresh --empty", "compile --write-catalog"),
    ],
)
def test_each_release_of_dbt_is_given_the_flags_that_it_has(work, release, build, last):
    stamp(Path("compiled"), dbt_version=release)
    work.commit()
    assert ropagate("check", "--base-ref", "HEAD", "--build-in", "ci").exit_code == 0
    _, *calls = work.dbt_calls()
    assert all(call.startswith(start) for call, start in zip(calls, [build, last] * 2, strict=True))
    assert all(call.endswith("--target ci") for call in calls)
    assert ["state:modified+" in call for call in calls] == [False, False, True, False]


@pytest.mark.parametrize(("version", "installs"), [("1.0.0", False), ("2.0.0", True)])
def test_the_base_borrows_the_installed_packages_only_if_it_lists_the_same(work, tmp_path, version, installs):
    Path("packages.yml").write_text("packages: [{package: some/utils, version: 1.0.0}]")
    base = work.commit()
    Path("packages.yml").write_text(f"packages: [{{package: some/utils, version: {version}}}]")
    Path("dbt_packages/utils").mkdir(parents=True)
    (tmp_path / "dbt").write_text(DBT + 'ls "$2/dbt_packages" >> "$0.calls"; exit 0')
    assert ropagate("check", "--base-ref", base).exit_code == 0
    assert work.dbt_calls()[0].startswith("deps") == installs
    assert (work.dbt_calls()[1] == "utils") != installs


def test_a_submodule_is_in_the_base_as_that_commit_had_it(work, tmp_path):
    compiled = Repository.new(tmp_path / "compiled")
    exporting().write(compiled.folder)
    compiled.commit()
    work.git("rm", "-r", "analytics/compiled")
    work.git("-c", "protocol.file.allow=always", "submodule", "add", str(compiled.folder), "analytics/compiled")
    base = work.commit()
    exporting("email").write(Path("compiled"))
    Repository(Path("compiled")).commit()
    assert ropagate("check", "--base-ref", base).exit_code == 1


def test_what_a_failing_dbt_printed_is_kept_and_not_shown(work, tmp_path):
    Path("broken").touch()
    result = check()
    [log] = tmp_path.glob("ropagate-*")
    assert (result.exit_code, str(log) in result.stderr, "hunter2" in result.output) == (2, True, False)
    assert "hunter2" in log.read_text()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "There is no base"),
        (["--base-ref", ""], "--base-ref is empty"),
        (["--base-ref", "mian"], "no branch or commit called mian"),
        (["--base-ref=--all"], "no branch or commit called --all"),
        (["--base-ref", "main", "--base", "old"], "each name a base"),
        (["--base-ref", "main", "--dbt", "no-such-dbt"], "no-such-dbt cannot be run"),
        (["--base-ref", "main", "--dbt-args", "'"], "not closed"),
        (["absent", "--base-ref", "main"], "absent does not exist"),
    ],
)
def test_a_base_that_cannot_be_had_is_exit_2_with_the_cause(work, flags, said):
    result = ropagate("check", *flags)
    assert (result.exit_code, said in result.stderr) == (2, True)


def test_a_shallow_clone_is_told_to_fetch(work, tmp_path):
    work.commit(day=2)
    clone = work.shallow_clone(tmp_path / "clone", "feature")
    clone.git("fetch", "--depth=1", work.folder.as_uri(), "main:main")
    assert "fetch-depth: 0" in check(clone.folder / "analytics").stderr


@pytest.mark.parametrize(("flags", "folder"), [([], "analytics/"), (["--path-prefix", "./a b/"], "a%20b/")])
def test_sarif_paths_start_at_the_repositorys_root(work, flags, folder):
    work.write(exporting("email"))
    [result] = json.loads(check("--format", "sarif", *flags).stdout)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == f"{folder}models/export_email.sql"


def test_either_side_can_be_a_dbt_cloud_run(work):
    cloud = DbtCloud()
    cloud.run["git_sha"] = work.git("rev-parse", "main")
    env = {"DBT_CLOUD_HOST": cloud.server.url, "DBT_CLOUD_ACCOUNT_ID": "11", "DBT_CLOUD_API_TOKEN": "cloud-token"}
    revision = work.write(exporting("email"), POLICY + "gate: {mode: warn}").commit()
    work.compile()
    with cloud.server:
        as_base = ropagate("check", "--base-dbt-cloud-run", 42, env=env)
        cloud.run["git_sha"], cloud.steps = revision, [exporting("full_name").files()]
        as_head = check("--dbt-cloud-run", 42, env=env)
        cloud.trigger["github_pull_request_id"] = 7
        assert "is of pull request 7" in ropagate("check", "--base-dbt-cloud-run", 42, env=env).stderr
    assert (as_base.exit_code, "export_email" in as_base.stdout) == (1, True)
    assert (as_head.exit_code, "export_full_name" in as_head.stdout, "export_email" in as_head.stdout) == (
        1,
        True,
        False,
    )


def mailing(columns, other="id"):
    project = DbtProject().source("people", PEOPLE).model("staged", f"select {columns} from {{people}}")
    return project.model("mailing", "select * from {staged}").model("other", f"select {other} from {{people}}")


def test_a_base_that_is_ahead_of_the_branch_is_called_so(work):
    work.write(mailing("id, email")).commit()
    work.git("switch", "--force-create", "main")
    work.compile("../fork")
    work.write(mailing("id")).commit()
    work.compile("../tip")
    work.git("switch", "feature")

    def against(base):
        work.compile()
        return ropagate("check", "--base", work.folder.parent / base, "--base-policy", "ropagate.yml")

    result = against("tip")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "The base is newer than this branch: it has the default branch's edits of models/staged.sql" in result.stderr
    work.write(mailing("id, email", other="email"))
    result = against("fork")
    assert (result.exit_code, "newer" in result.output) == (1, False)


@pytest.mark.parametrize(("base_year", "says_so"), [("2099", True), ("2001", False)])
def test_outside_git_a_base_that_was_compiled_later_is_pointed_out(tmp_path, monkeypatch, base_year, says_so):
    monkeypatch.chdir(tmp_path)
    for project, folder, year in ((shop("email"), "target", "2020"), (shop(), "base", base_year)):
        stamp(project.write(tmp_path / folder), generated_at=f"{year}-01-01T00:00:00Z")
    result = ropagate("check", "--base", "base")
    assert (result.exit_code, "The base is newer" in result.stderr) == (1, says_so)
