import os
import runpy
from contextlib import chdir
from pathlib import Path

import pytest

from ropagate.local.stack import LocalStack
from tests.projects import ropagate
from tests.stack import call, take_messages

SMOKE = Path(__file__).parents[2] / "infra/aws/smoke.py"


@pytest.fixture
def smoke(monkeypatch):
    """With commands in this process, which spares each a second of imports."""

    def run(self, *arguments, exit_code=0):
        with chdir(self.folder):
            result = ropagate(*arguments)
        assert result.exit_code == exit_code, result.output

    monkeypatch.setattr("ropagate.local.demo.runner.CommandRunner.run", run)
    return runpy.run_path(str(SMOKE))["main"]


def test_it_passes_again_and_again_and_leaves_no_review_open_and_others_tasks_alone(smoke, capsys):
    with LocalStack(parameters={"DefaultBranch": "trunk"}) as stack:
        del os.environ["ROPAGATE_TOKEN"]  # So it signs as CI does. The stack restores the environment.
        sqs, queue = stack.client("sqs"), stack.env["ROPAGATE_QUEUE_URL"]
        task = '{"id": "1", "type": "review.requested", "at": "2026-01-01T00:00:00Z", "project": "shop", "title": ""}'
        sqs.send_message(QueueUrl=queue, MessageBody=task)

        smoke()
        smoke()

        assert capsys.readouterr().out.count("The smoke test passed.") == 2
        assert [each["status"] for each in call(stack, "GET", "/api/reviews").json()["items"]] == ["withdrawn"] * 2
        assert "shop" in [message["project"] for message in take_messages(sqs, queue)]


def test_it_fails_on_an_api_that_is_open_to_strangers(smoke, monkeypatch):
    caller = {"iam": {"userArn": "anyone"}, "jwt": {"claims": {"sub": "anyone", "cognito:groups": "[viewer]"}}}
    monkeypatch.setattr("ropagate.local.api_gateway.Gateway._authorize", lambda *_: caller)

    with LocalStack(pump=False), pytest.raises(SystemExit, match="without credentials, /api/projects answered 200"):
        smoke()
