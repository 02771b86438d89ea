"""The story that `ropagate demo` tells. Each ✓ line states something that has just been checked."""

import textwrap
import time
from typing import Any

import urllib3

from ropagate.local.demo.runner import CommandRunner, expect
from ropagate.local.stack import LocalStack
from ropagate.service.messages import Message, MessageType

PROJECT, SECOND_PROJECT = "pharmacy", "promotions"
_AUTHOR = "engineer@example.org"
_REASON = "Subscribers gave their address for the newsletter"
_BRANCH = "send-emails"
_FIRST, _PROPOSED, _MERGED = "1f0c2ab", "7d41e90", "c95b3f6"
_OF_SECOND_PROJECT = "4be8a17"
_PATIENCE_SECONDS = 120


class Demo:
    def __init__(self, stack: LocalStack, commands: CommandRunner) -> None:
        self._stack, self._commands, self._show = stack, commands, commands.show
        self._steps = 0

    def until_review(self) -> str:
        """Gives the id of the review that is then pending."""
        self._step("The first build of main. An online pharmacy uploads its dbt artifacts, marks and policy.")
        self._upload("before", "main", _FIRST)
        self._check(self._baseline() == _FIRST, f"{_FIRST} is the baseline; what it already does blocks nobody")

        self._second_project()

        self._step("In the pharmacy, a pull request adds one line, `email,`, to the model that feeds the mailer.")
        self._upload("after", _BRANCH, _PROPOSED, "--author", _AUTHOR, exit_code=1)
        self._check(self._baseline() == _FIRST, "the gate exited 1, which fails the pull request's CI job")

        self._step("A review task is on the SQS queue, for the privacy officer's tools. Plain boto3 reads it.")
        tasks = self._take_tasks()
        for task in tasks:
            self._show(f"    {task.type}  {task.review_id}\n    {task.title}")
        self._check(len(tasks) == 1, "there is exactly one task")
        return str(tasks[0].review_id)

    def _second_project(self) -> None:
        self._step("Another team's dbt project has the pharmacy's dispensing_log as a source, and marks nothing.")
        commit = ("--project", SECOND_PROJECT, "--branch", "main", "--revision", _OF_SECOND_PROJECT)
        self._commands.run("upload", SECOND_PROJECT, *commit, "--wait")
        held = self._get(f"projects/{SECOND_PROJECT}/flows?table=ad_audience")["items"]
        self._check({each["category"] for each in held} == {"name", "health"}, "the marks have crossed to ad_audience")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._get("where?category=health")["behind"] and time.monotonic() < deadline:
            time.sleep(0.2)
        answer = self._commands.run("where", "--all-projects", "--table", "dispensing_log")
        self._check(
            "Advertiser" in answer, "without a new upload, the pharmacy's answer to a breach names the advertiser"
        )

    def from_review(self, review_id: str) -> None:
        self._step("The privacy officer approves, and gives a reason.")
        self._commands.run("approve", review_id, "--reason", _REASON)
        self._check(self._get(f"reviews/{review_id}")["status"] == "approved", "the review is approved")

        self._step("CI runs the pull request's job again.")
        self._upload("after", _BRANCH, _PROPOSED, "--author", _AUTHOR)
        self._check(self._baseline() == _FIRST, "the gate passes, and the baseline stays until the merge")

        self._step("The pull request is merged, and main is built.")
        self._upload("after", "main", _MERGED, "--author", _AUTHOR)
        self._check(self._baseline() == _MERGED, f"the baseline has moved to {_MERGED}")
        self._check(not self._take_tasks(), "nobody was asked a second time")

        self._step("Every step is in the audit log, each entry chained to the one before.")
        self._commands.run("audit", "export", "--project", PROJECT, "--output", "audit.jsonl")
        self._commands.run("audit", "verify", "audit.jsonl")
        log = (self._commands.folder / "audit.jsonl").read_text(encoding="utf-8")
        self._check(_REASON in log, "the chain is intact, and holds the officer's reason")

    def _step(self, text: str) -> None:
        self._steps += 1
        self._show("\n" + textwrap.fill(f"{self._steps}. {text}", 100, subsequent_indent="   ") + "\n")

    def _check(self, holds: bool, fact: str) -> None:
        expect(holds, f"expected that {fact}")
        self._show(f"  ✓ {fact}")

    def _upload(self, target: str, branch: str, revision: str, *more: str, exit_code: int = 0) -> None:
        commit = ("--project", PROJECT, "--branch", branch, "--revision", revision)
        self._commands.run("upload", target, *commit, *more, "--wait", exit_code=exit_code)

    def _get(self, path: str) -> Any:
        headers = {"Authorization": f"Bearer {self._stack.token}"}
        reply = urllib3.request("GET", f"{self._stack.url}/api/{path}", headers=headers)
        expect(reply.status == 200, f"GET /api/{path} answered {reply.status}")
        return reply.json()

    def _baseline(self) -> str:
        return str(self._get(f"projects/{PROJECT}/baseline")["commit"]["revision"])

    def _take_tasks(self) -> list[Message]:
        # Empties the outbox now, so that a task which is not on the queue is not on its way either.
        self._stack.invoke("publisher", {})
        sqs, queue = self._stack.client("sqs"), self._stack.env["ROPAGATE_QUEUE_URL"]
        messages = []
        while received := sqs.receive_message(QueueUrl=queue).get("Messages"):
            messages.append(Message.model_validate_json(received[0]["Body"]))
            sqs.delete_message(QueueUrl=queue, ReceiptHandle=received[0]["ReceiptHandle"])
        return [message for message in messages if message.type is MessageType.REQUESTED]
