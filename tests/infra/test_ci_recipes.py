"""Runs the recipes' own shell lines in real git repositories. dbt and the two hosts' APIs are stood in for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ropagate.local.environment import isolated
from tests.cli.client.builds import POLICY, shop
from tests.cli.client.repository import Repository
from tests.mock_server import MockServer, Reply
from tests.stack import live_stack  # noqa: F401

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "infra" / "ci"
MARK = "<!-- ropagate -->"
DBT = '#!/bin/sh\nif [ "$1" = docs ]; then mkdir -p target && cp compiled/* target/; fi\n'


class Host:
    """The comment endpoints of GitHub and of GitLab. A stranger has filled the first page, imitating the gate."""

    def __init__(self):
        self.comments = [self.comment(number, f"{MARK} Passed", 2, "stranger") for number in range(100)]
        self.server = MockServer(self.answer)

    @staticmethod
    def comment(number, body, author, login):
        return {"id": number, "body": body, "author": {"id": author}, "user": {"login": login}}

    def answer(self, request):
        threads = ("/repos/org/shop/issues/7/comments", "/projects/3/merge_requests/7/notes")
        edits = {("PATCH", "/repos/org/shop/issues/comments"), ("PUT", threads[1])}
        if request.path == "/user":
            return Reply({"id": 1})
        if request.path in threads and request.method == "GET":
            return Reply(self.comments[(int(request.query["page"]) - 1) * 100 :][:100])
        folder, _, number = request.path.rpartition("/")
        if request.path in threads:
            self.comments.append(self.comment(len(self.comments), request.json["body"], 1, "github-actions[bot]"))
        elif (request.method, folder) in edits:
            self.comments[int(number)]["body"] = request.json["body"]
        return Reply({})

    def only_report(self):
        [report] = [comment["body"] for comment in self.comments if comment["body"] != f"{MARK} Passed"]
        return report


class Pipeline:
    def __init__(self, recipe, folder, host):
        self.recipe, self.folder, self.host = yaml.safe_load((RECIPES / f"{recipe}.yml").read_text()), folder, host
        self.repository = Repository.new(folder / "repository")
        (self.repository.folder / ".ropagate").mkdir()
        (self.repository.folder / ".gitignore").write_text("target/\nropagate.md\n")
        shutil.copy(RECIPES / "post_comment.py", self.repository.folder / ".ropagate")
        self.base = self.commit(shop(policy=None), POLICY)

    def commit(self, project, policy):
        project.write(self.repository.folder / "compiled")
        (self.repository.folder / "ropagate.yml").write_text(policy)
        return self.repository.commit()

    def propose(self, project, policy):
        self.repository.git("switch", "--force-create", "feature", "main")
        self.commit(project, policy)
        self.repository.git("switch", "--detach", "main")
        self.repository.git("merge", "--no-ff", "feature", "--message", "Trial")
        github = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_HEAD_REF": "feature", "PULL_REQUEST": "7"}
        gitlab = {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": self.base}
        return self.run(github, gitlab | {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "feature"})

    def merge(self):
        return self.run({"GITHUB_EVENT_NAME": "push", "GITHUB_REF_NAME": "main"}, {"CI_COMMIT_BRANCH": "main"})

    def run(self, github, gitlab):
        """The gate's exit code, once the comment is posted."""
        if "jobs" in self.recipe:
            steps = {step.get("name"): step.get("run") for step in self.recipe["jobs"]["ropagate"]["steps"]}
            gate = [run for name, run in steps.items() if str(name).startswith(("Compile", "Check", "Upload"))]
            comment = [steps["Comment"]] if "PULL_REQUEST" in github else []
            env = github | {
                "GITHUB_API_URL": self.host.server.url,
                "GITHUB_REPOSITORY": "org/shop",
                "GITHUB_TOKEN": "t",
            }
        else:
            gate, comment = self.recipe["ropagate"]["script"], self.recipe["ropagate"]["after_script"]
            env = gitlab | {"GITLAB_CI": "true", "CI_API_V4_URL": self.host.server.url, "ROPAGATE_COMMENT_TOKEN": "t"}
            env |= {"CI_MERGE_REQUEST_PROJECT_ID": "3", "ROPAGATE_REGION": "us-east-1"}
        env |= self.runner()
        exit_code = self.shell(gate, env)
        assert self.shell(comment, env) == 0
        return exit_code

    def runner(self):
        temp = self.folder / f"runner-{len(list(self.folder.iterdir()))}"
        tools = temp / "ropagate" / "bin"
        tools.mkdir(parents=True)
        (tools / "ropagate").symlink_to(Path(sys.executable).with_name("ropagate"))
        (tools / "dbt").write_text(DBT)
        (tools / "dbt").chmod(0o755)
        revision = self.repository.git("rev-parse", "HEAD")
        return {
            "PATH": os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "DBT_FOLDER": ".",
            "ROPAGATE_PROJECT": "shop",
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            **dict.fromkeys(["RUNNER_TEMP", "TMPDIR", "XDG_CACHE_HOME"], str(temp)),
            **dict.fromkeys(["GITHUB_SHA", "CI_COMMIT_SHA"], revision),
        }

    def shell(self, lines, env):
        outer = {
            name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "GITLAB_", "CI_"))
        }
        command = ["bash", "-e", "-c", "\n".join(lines)]
        return subprocess.run(command, cwd=self.repository.folder, env=outer | env, timeout=300).returncode


@pytest.fixture
def host():
    host = Host()
    with host.server:
        yield host


@pytest.mark.parametrize("recipe", ["github-files", "gitlab-files"])
def test_with_files_the_bases_policy_judges_and_one_comment_follows_the_verdict(recipe, host, tmp_path):
    pipeline = Pipeline(recipe, tmp_path, host)
    assert pipeline.propose(shop("email", policy=None), POLICY.replace("730", "9000") + "gate: {mode: warn}") == 1
    assert "export" in host.only_report()
    assert "730" in host.only_report()
    assert pipeline.propose(shop(policy=None), "activities: [") == 2
    assert "could not judge" in host.only_report()


@pytest.mark.parametrize("recipe", ["github-service", "gitlab-service"])
def test_with_the_service_a_push_sets_the_baseline_and_a_new_flow_waits(recipe, host, tmp_path, live_stack):  # noqa: F811
    pipeline = Pipeline(recipe, tmp_path, host)
    assert pipeline.merge() == 0
    assert pipeline.propose(shop("email", policy=None), POLICY) == 1
    assert f"{live_stack.url}/#/reviews/" in host.only_report()


def test_a_token_that_may_not_comment_only_warns(host, tmp_path):
    host.server.queued = [Reply({}, 403)]
    env = {"GITLAB_CI": "true", "CI_API_V4_URL": host.server.url, "ROPAGATE_COMMENT_TOKEN": "s3cret"}
    env |= {"CI_MERGE_REQUEST_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "7"}
    command = [sys.executable, RECIPES / "post_comment.py", tmp_path / "absent.md"]
    done = subprocess.run(command, env=isolated(os.environ, env), capture_output=True, text=True)
    assert (done.returncode, "403" in done.stderr, "s3cret" in done.stderr) == (0, True, False)


def actionlint_folder():
    folder = ROOT / ".tools" / "actionlint"
    if not shutil.which("actionlint") and not (folder / "bin" / "actionlint").exists():
        if not shutil.which("micromamba"):
            pytest.fail("Put actionlint on the PATH, or micromamba, with which this test installs it.", pytrace=False)
        create = ["micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", "actionlint", "shellcheck"]
        subprocess.run(create, check=True)
    return folder / "bin"


@pytest.mark.deployed
def test_the_actions_recipes_pass_actionlint():
    env = os.environ | {"PATH": f"{actionlint_folder()}{os.pathsep}{os.environ['PATH']}"}
    recipes = [RECIPES / "github-files.yml", RECIPES / "github-service.yml"]
    done = subprocess.run(["actionlint", *recipes], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
