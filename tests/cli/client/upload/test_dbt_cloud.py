"""Against a mock of the two run endpoints in dbt Labs' OpenAPI description of the Administrative API v2."""

import json

import pytest

from ropagate.cli.client.upload.dbt_cloud import CloudRun
from tests.cli.client.builds import POLICY, builds, shop, uploaded
from tests.mock_server import MockServer, Reply
from tests.projects import ropagate

RUN = "/api/v2/accounts/11/runs/42/"


class DbtCloud:
    """`steps` holds each step's artifacts. Without a step, the last one's are served."""

    def __init__(self):
        files = shop().files()
        self.run = {"id": 42, "status": 10, "git_branch": "main", "git_sha": "a" * 40}
        self.trigger = {"cause": "Scheduled", "git_branch": None, "github_pull_request_id": None}
        self.steps = [{}, {"manifest.json": files["manifest.json"]}, {"catalog.json": files["catalog.json"]}]
        self.server = MockServer(self.answer)

    def answer(self, request):
        if request.headers["Authorization"] != "Token cloud-token":
            return Reply({"status": {"code": 401, "is_success": False}, "data": None}, 401)
        if request.path == RUN:
            related = {"trigger": self.trigger, "run_steps": [{"index": n + 1} for n in range(len(self.steps))]}
            wanted = json.loads(request.query.get("include_related", "[]"))
            return Reply({"status": {"code": 200}, "data": self.run | {name: related[name] for name in wanted}})
        data = self.steps[int(request.query.get("step", 0)) - 1].get(request.path.removeprefix(RUN + "artifacts/"))
        return Reply(data) if data else Reply({"status": {"code": 404, "is_success": False}, "data": None}, 404)


@pytest.fixture
def cloud(setenv):
    cloud = DbtCloud()
    with cloud.server:
        setenv(DBT_CLOUD_HOST=cloud.server.url, DBT_CLOUD_ACCOUNT_ID=11, DBT_CLOUD_API_TOKEN="cloud-token")
        yield cloud


def upload_run(folder, *flags, env=None):
    return ropagate("upload", folder, "--project", "shop", "--dbt-cloud-run", 42, *flags, env=env)


def test_a_run_is_uploaded_with_its_revision_and_the_folders_policy(cloud, stack, tmp_path):
    (tmp_path / "ropagate.yml").write_text(POLICY)
    assert upload_run(tmp_path, "--wait").exit_code == 0
    [build] = builds(stack)
    assert (build["scope"], build["commit"]["revision"], build["commit"]["author"]) == ("default", "a" * 40, None)
    assert sorted(uploaded(stack)) == ["build.json", "catalog.json.gz", "manifest.json.gz", "ropagate.yml.gz"]


@pytest.mark.parametrize(
    "field",
    [
        "gitlab_merge_request_id",
        *(f"{host}_pull_request_id" for host in ("github", "azure", "azure_devops", "non_native")),
    ],
)
def test_a_run_for_a_pull_request_is_never_the_default_branch(cloud, field):
    cloud.trigger[field] = 7
    info = CloudRun(42).job().info
    assert (info.pull_request, info.is_of("main")) == ("7", False)


def test_a_last_step_that_compiles_nothing_hides_neither_the_sql_nor_earlier_results(cloud):
    compiled = cloud.steps[1]["manifest.json"]
    uncompiled = compiled.replace(b'"compiled": true', b'"compiled": false')
    cloud.steps = [
        {"sources.json": b"fresh", "manifest.json": uncompiled},
        {"manifest.json": compiled, "run_results.json": b"run"},
        {"manifest.json": uncompiled, "run_results.json": b"test"},
    ]
    assert CloudRun(42).files() == {
        "manifest.json": compiled,
        "sources.json": b"fresh",
        "run_results_2.json": b"run",
        "run_results_3.json": b"test",
    }


@pytest.mark.parametrize(
    ("env", "run", "said"),
    [
        ({"DBT_CLOUD_API_TOKEN": ""}, {}, "DBT_CLOUD_API_TOKEN is not set"),
        ({"DBT_CLOUD_API_TOKEN": "old"}, {}, "HTTP 401"),
        ({"DBT_CLOUD_ACCOUNT_ID": "12"}, {}, "shows no run 42"),
        ({}, {"status": 3}, "has not finished"),
        ({}, {"status": 20}, "left no manifest"),
    ],
)
def test_a_run_that_cannot_be_had_is_exit_2_with_the_cause(cloud, tmp_path, env, run, said):
    cloud.run, cloud.steps = cloud.run | run, [{}]
    result = upload_run(tmp_path, env=env)
    assert (result.exit_code, said in result.stderr) == (2, True)
