"""Checks a deployed stack from outside: `uv run infra/aws/smoke.py`. See docs/deploy.md.

It needs ROPAGATE_API_URL, ROPAGATE_QUEUE_URL, and AWS credentials that may upload to the project `ropagate-smoke` and
consume the review queue. It raises one review there and withdraws it again.
"""

import sys
import time
import uuid
from functools import partial

import urllib3
import yaml

from ropagate.cli.client.api import Api, project_path
from ropagate.cli.client.aws import aws_session, call_aws
from ropagate.cli.client.settings import api_url, required
from ropagate.errors import RopagateError, ServiceUnavailable
from ropagate.local.demo.runner import CommandRunner, example_commands, expect
from ropagate.service.messages import Message, MessageType

PROJECT = "ropagate-smoke"
TASK_SECONDS = 90


def check_strangers_are_refused() -> None:
    for path in ("/api/projects", f"/ci/projects/{PROJECT}/settings"):
        status = urllib3.request("GET", api_url() + path, timeout=30).status
        expect(status in (401, 403), f"without credentials, {path} answered {status}")


def upload(commands: CommandRunner, target: str, branch: str, exit_code: int = 0) -> None:
    commit = ("--project", PROJECT, "--branch", branch, "--revision", uuid.uuid4().hex)
    commands.run("upload", target, *commit, "--wait", "--timeout", "300", exit_code=exit_code)


def propose_new_purpose(commands: CommandRunner, purpose: str) -> None:
    """One question is asked once, so each run needs a question of its own."""
    path = commands.folder / "after" / "ropagate.yml"
    policy = yaml.safe_load(path.read_bytes())
    policy["activities"]["newsletter"]["purpose"] = purpose
    path.write_text(yaml.safe_dump(policy))


def await_task(queue: str, branch: str) -> str:
    """Hides other projects' messages while it looks, so as to see past them, and then hands them back."""
    sqs = aws_session().client("sqs")
    deadline, borrowed = time.monotonic() + TASK_SECONDS, []
    try:
        while time.monotonic() < deadline:
            reply = sqs.receive_message(QueueUrl=queue, WaitTimeSeconds=5, VisibilityTimeout=TASK_SECONDS + 30)
            for received in reply.get("Messages", []):
                message = Message.model_validate_json(received["Body"])
                if message.project != PROJECT:
                    borrowed.append(received["ReceiptHandle"])
                    continue
                sqs.delete_message(QueueUrl=queue, ReceiptHandle=received["ReceiptHandle"])
                if message.type is MessageType.REQUESTED and message.commit.branch == branch:
                    return str(message.review_id)
    finally:
        for handle in borrowed:
            sqs.change_message_visibility(QueueUrl=queue, ReceiptHandle=handle, VisibilityTimeout=0)
    raise ServiceUnavailable("No task reached the review queue.", "Pause your own consumers, and check the alarms.")


def smoke(commands: CommandRunner) -> None:
    queue, api, branch = required("ROPAGATE_QUEUE_URL"), Api.from_environment(), f"smoke-{uuid.uuid4().hex[:8]}"
    default_branch = api.get(project_path(PROJECT, "settings"))["default_branch"]
    check_strangers_are_refused()
    upload(commands, "before", default_branch)
    propose_new_purpose(commands, f"Smoke test {branch}")
    upload(commands, "after", branch, exit_code=1)
    try:
        review_id = call_aws("SQS", partial(await_task, queue, branch), "Use credentials that may consume the queue.")
    finally:
        upload(commands, "before", branch)
    pending = [review["id"] for review in api.pages(project_path(PROJECT, "reviews"), status="pending")]
    expect(review_id not in pending, f"review {review_id} is still pending after its change was taken back")
    record = api.get_bytes(project_path(PROJECT, "record"), format="xlsx")
    expect(record.startswith(b"PK"), "the Article 30 record is not a workbook")


def main() -> None:
    try:
        with example_commands(print) as commands:
            smoke(commands)
    except RopagateError as error:
        sys.exit(f"The smoke test failed. {error}")
    print("The smoke test passed.")


if __name__ == "__main__":
    main()
