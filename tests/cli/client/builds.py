"""A small project before and after a pull request, and the commands that tests give about it."""

import gzip
import json

from tests.projects import PEOPLE, DbtProject, ropagate
from tests.stack import call, take_messages

POLICY = """
activities:
  newsletter: {select: ["*"], purpose: Send the newsletter, legal_basis: consent, retention_days: 730, transfer: none}
"""


def shop(*exported, policy=POLICY):
    """Each of `exported` is a column that a model of its own copies."""
    project = DbtProject().source("people", PEOPLE).model("plans", "select id, plan from {people}")
    for column in exported:
        project.model(f"export_{column}", f"select {column} from {{people}}")
    return project.policy(policy) if policy else project


def upload(folder, branch, revision, *flags, env=None):
    return ropagate("upload", folder, "--project", "shop", "--branch", branch, "--revision", revision, *flags, env=env)


def verdict(folder, branch, revision, *flags):
    result = upload(folder, branch, revision, "--wait", "--format", "json", *flags)
    return json.loads(result.stdout) | {"exit_code": result.exit_code}


def builds(stack):
    return call(stack, "GET", "/api/projects/shop/builds").json()["items"]


def tasks(stack):
    stack.drain()
    messages = take_messages(stack.client("sqs"), stack.env["ROPAGATE_QUEUE_URL"])
    return [message for message in messages if message["type"] == "review.requested"]


def uploaded(stack):
    """Every uploaded file by name, unpacked."""
    s3, bucket, files = stack.client("s3"), stack.env["ROPAGATE_BUCKET"], {}
    for each in s3.list_objects_v2(Bucket=bucket, Prefix="incoming/").get("Contents", []):
        data = s3.get_object(Bucket=bucket, Key=each["Key"])["Body"].read()
        files[each["Key"].rpartition("/")[2]] = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    return files
