"""Uploads through the real commands, the emulator and the deployed handlers."""

import json
import shutil

import boto3
import pytest

from tests.projects import CORPUS, PEOPLE, DbtProject, needs_corpus, ropagate
from tests.stack import call, eventually, local_process, take_messages

CONTACTS = "model.hubspot.hubspot__contacts"
PROPOSALS = {"base": (), "email": ("email",), "name": ("full_name",)}


def upload(target, branch, revision, *more, env=None):
    commit = ("--project", "shop", "--branch", branch, "--revision", revision)
    return ropagate("upload", target, *commit, "--format", "json", *more, env=env)


def consumer(env):
    """Plain boto3, given nothing but the env file."""
    keys = (env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], env["AWS_SESSION_TOKEN"])
    return boto3.Session(*keys, region_name=env["AWS_REGION"]).client("sqs", endpoint_url=env["AWS_ENDPOINT_URL"])


def take_tasks(stack):
    stack.invoke("publisher", {})
    messages = take_messages(consumer(stack.env), stack.env["ROPAGATE_QUEUE_URL"])
    return [message for message in messages if message["type"] == "review.requested"]


def shop(*columns):
    project = DbtProject().source("people", PEOPLE)
    return project.model("mart", f"select {', '.join(['id', *columns])} from {{people}}")


def write_hubspot(folder, *, with_new_model):
    manifest = json.loads((CORPUS / "hubspot-new/manifest.json").read_bytes())
    (contact,) = (source for source in manifest["sources"].values() if source["name"] == "contact")
    column = contact["columns"].setdefault("property_email", {"name": "property_email"})
    column["meta"] = {"gdpr_category": "email"}
    if with_new_model:
        parent = manifest["nodes"][CONTACTS]
        manifest["nodes"]["model.hubspot.mailing"] = parent | {
            "unique_id": "model.hubspot.mailing",
            "name": "mailing",
            "alias": "mailing",
            "fqn": ["hubspot", "mailing"],
            "relation_name": parent["relation_name"].replace("hubspot__contacts", "mailing"),
            "raw_code": "select email from {{ ref('hubspot__contacts') }}",
            "compiled_code": f"select email from {parent['relation_name']}",
            "checksum": {"name": "sha256", "checksum": "0" * 64},
            "columns": {},
            "extra_ctes": [],
            "depends_on": {"macros": [], "nodes": [CONTACTS]},
        }
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    shutil.copy(CORPUS / "hubspot-new/catalog.json", folder)
    return folder


@needs_corpus
def test_one_new_model_in_a_real_project_raises_one_task_once(live_stack, tmp_path):
    base, head = (write_hubspot(tmp_path / name, with_new_model=name == "head") for name in ("base", "head"))

    first = upload(base, "main", "r1", "--wait")
    assert (first.exit_code, json.loads(first.stdout)["is_baseline"], take_tasks(live_stack)) == (0, True, [])

    proposed = upload(head, "mailing", "r2", "--wait")
    verdict = json.loads(proposed.stdout)
    assert proposed.exit_code == 1
    asked = [(change["node"], change["column"]) for change in verdict["changes"] if change["action"] == "review"]
    assert asked == [("model.hubspot.mailing", "email")]
    assert [(task["project"], task["review_id"]) for task in take_tasks(live_stack)] == [("shop", verdict["review_id"])]

    assert (upload(head, "mailing", "r2", "--wait").exit_code, take_tasks(live_stack)) == (1, [])


@pytest.mark.parametrize(
    "spoil", [lambda text: text[: len(text) // 2], lambda text: json.dumps(json.loads(text) | {"nodes": []})]
)
def test_a_broken_manifest_is_rejected_with_its_reason_once_and_moves_nothing(live_stack, tmp_path, spoil):
    assert upload(shop().write(tmp_path / "good"), "main", "r1", "--wait").exit_code == 0
    manifest = shop("email").write(tmp_path / "broken") / "manifest.json"
    manifest.write_text(spoil(manifest.read_text()))

    result = upload(manifest.parent, "main", "r2", "--wait")

    build = call(live_stack, "GET", f"/api/projects/shop/builds/{json.loads(result.stdout)['build']}").json()
    assert (result.exit_code, build["status"]) == (2, "rejected")
    assert "manifest.json" in build["error"]["message"]
    assert build["error"]["message"] in result.stderr
    assert call(live_stack, "GET", "/api/projects/shop/baseline").json()["commit"]["revision"] == "r1"
    eventually(lambda: held(live_stack, "ropagate-IngestQueue") == 0)
    assert held(live_stack, "ropagate-IngestDeadLetters") == 0


def held(stack, queue):
    counts = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    reply = stack.client("sqs").get_queue_attributes(QueueUrl=queue, AttributeNames=counts)
    return sum(map(int, reply["Attributes"].values()))


def test_a_kill_loses_no_acknowledged_upload_decision_task_or_token(tmp_path):
    folders = {name: shop(*columns).write(tmp_path / name) for name, columns in PROPOSALS.items()}
    obligations = ("--purpose", "Mail", "--legal-basis", "consent", "--retention-days", "30", "--transfer", "none")

    with local_process(tmp_path, "--data-dir", "data") as (process, first):
        assert upload(folders["base"], "main", "r1", "--wait", env=first).exit_code == 0
        approved = json.loads(upload(folders["email"], "email", "r2", "--wait", env=first).stdout)["review_id"]
        assert ropagate("approve", approved, "--reason", "Agreed", *obligations, env=first).exit_code == 0
        assert upload(folders["name"], "name", "r3", env=first).exit_code == 0
        process.kill()

    with local_process(tmp_path, "--data-dir", "data") as (_, env):
        assert env["ROPAGATE_TOKEN"] == first["ROPAGATE_TOKEN"]
        tasks = {}

        def both_tasks():
            messages = take_messages(consumer(env), env["ROPAGATE_QUEUE_URL"])
            tasks.update({each["id"]: each for each in messages if each["type"] == "review.requested"})
            return len(tasks) >= 2

        eventually(both_tasks)
        assert sorted(task["commit"]["branch"] for task in tasks.values()) == ["email", "name"]
        merged = upload(folders["email"], "main", "r4", "--wait", env=env)
        assert (merged.exit_code, json.loads(merged.stdout)["is_baseline"]) == (0, True)
        assert ropagate("audit", "export", "--project", "shop", env=env).exit_code == 0
