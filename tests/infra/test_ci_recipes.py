"""Runs the recipes' own shell lines in real git repositories. dbt and the two hosts' APIs are stood in for."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ropagate.local.environment import isolated
from tests.cli.client.builds import POLICY, shop
from tests.cli.client.repository import Repository
from tests.cli.files.test_sides import DBT
from tests.mock_server import MockServer, Reply
from tests.stack import live_stack  # noqa: F401

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "infra" / "ci"
MARK = "<!-- ropagate -->"
ACTION = yaml.safe_load((RECIPES / "action.yml").read_text())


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
        (self.repository.folder / "dbt_project.yml").write_text("name: shop")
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
        github = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_HEAD_REF": "feature", "GITHUB_BASE_REF": "main"}
        gitlab = {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": self.base}
        return self.run(github, gitlab | {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "feature"})

    def queue(self):
        return self.run({"GITHUB_EVENT_NAME": "merge_group", "GITHUB_REF_NAME": "gh-readonly-queue/main/pr-7"}, {})

    def merge(self):
        return self.run({"GITHUB_EVENT_NAME": "push", "GITHUB_REF_NAME": "main"}, {"CI_COMMIT_BRANCH": "main"})

    def run(self, github, gitlab):
        """The job's exit code, once the comment is posted."""
        if "jobs" in self.recipe:
            return self.run_action(github | self.runner())
        job = self.recipe["ropagate"]
        env = gitlab | {"GITLAB_CI": "true", "CI_API_V4_URL": self.host.server.url, "ROPAGATE_COMMENT_TOKEN": "t"}
        env |= {"CI_MERGE_REQUEST_PROJECT_ID": "3", "ROPAGATE_REGION": "us-east-1", "ROPAGATE_PROJECT": "shop"}
        env |= job["variables"] | self.runner()
        exit_code = self.shell(job["script"], env)
        assert self.shell(job["after_script"], env) == 0
        return exit_code

    def run_action(self, env):
        event, given = env["GITHUB_EVENT_NAME"], self.recipe["jobs"]["ropagate"]["steps"][-1]["with"]
        # YAML reads the key `on` as true.
        assert event in self.recipe[True]
        values = {
            "inputs.build-in": given["build-in"],
            "inputs.project": "shop" if "project" in given else "",
            "inputs.api-url": os.environ.get("ROPAGATE_API_URL"),
            "inputs.token": "t",
            "github.base_ref": env.get("GITHUB_BASE_REF"),
            "github.event.pull_request.number": "7" if event == "pull_request" else "",
            "github.event.merge_group.base_sha": self.base if event == "merge_group" else "",
        }

        def value(expression):
            names = expression.strip("${} ").split(" || ")
            return next(
                filter(None, (not values[name[1:]] if name[0] == "!" else values.get(name) for name in names)), ""
            )

        env |= {"GITHUB_API_URL": self.host.server.url, "GITHUB_REPOSITORY": "org/shop"}
        env |= {"GITHUB_ACTION_PATH": str(RECIPES)}
        exit_code = 0
        for step in ACTION["runs"]["steps"][2:]:
            if "run" in step and (step["if"] == "${{ !cancelled() }}" or (value(step["if"]) and not exit_code)):
                variables = {name: value(expression) for name, expression in step["env"].items()}
                exit_code = self.shell([step["run"]], env | variables) or exit_code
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
    assert "would only warn" in host.only_report()
    assert pipeline.propose(shop(policy=None), "activities: [") == 2
    assert "could not judge" in host.only_report()


def test_the_merge_queue_is_checked_against_the_commit_before_it(host, tmp_path):
    pipeline = Pipeline("github-files", tmp_path, host)
    pipeline.commit(shop("email", policy=None), POLICY)
    assert (pipeline.queue(), host.server.requests) == (1, [])


@pytest.mark.parametrize("recipe", ["gitlab-files", "gitlab-service"])
@pytest.mark.parametrize(
    ("source", "branch", "open_requests", "runs"),
    [
        ("merge_request_event", "", "shop!7", True),
        ("push", "feature", "shop!7", False),
        ("push", "feature", "", True),
        ("push", "main", "shop!8", True),
        ("schedule", "feature", "shop!7", True),
        ("push", "", "", True),
    ],
)
def test_on_gitlab_a_merge_request_has_one_pipeline_and_no_other_is_lost(recipe, source, branch, open_requests, runs):
    env = {"CI_PIPELINE_SOURCE": source, "CI_COMMIT_BRANCH": branch, "CI_OPEN_MERGE_REQUESTS": open_requests}

    def holds(rule):
        test = ["bash", "-c", f"CI_DEFAULT_BRANCH=main; [[ {rule.get('if', 'always')} ]]"]
        return subprocess.run(test, env=os.environ | env).returncode == 0

    rules = yaml.safe_load((RECIPES / f"{recipe}.yml").read_text())["workflow"]["rules"]
    assert (next(filter(holds, rules)).get("when") != "never") == runs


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
def test_the_action_and_its_recipes_pass_actionlint(tmp_path):
    """It checks a local action's inputs against its callers, but only a workflow's steps, so they are made one."""
    workflows = Repository.new(tmp_path).folder / ".github/workflows"
    workflows.mkdir(parents=True)
    shutil.copytree(RECIPES, tmp_path / "infra/ci")
    for recipe in RECIPES.glob("github-*.yml"):
        (workflows / recipe.name).write_text(re.sub(r"\S+/infra/ci@COMMIT", "./infra/ci", recipe.read_text()))
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    (workflows / "steps.yml").write_text(
        yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"gate": job}})
    )
    env = os.environ | {"PATH": f"{actionlint_folder()}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["actionlint"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
