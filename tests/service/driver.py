"""Drives the real handlers on the local stack, as a plain uploader, a reviewer and a queue consumer would."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count
from urllib.parse import urlencode

import pytest

from ropagate.aws.wiring import wiring
from ropagate.local.stack import LocalStack
from ropagate.service.store.audit import verify_export
from tests.projects import PEOPLE, DbtProject
from tests.stack import call, take_messages

POLICY = """
activities:
  marketing:
    select: ["*"]
    purpose: Tell customers about offers
    data_subjects: [customers]
    legal_basis: consent
    article_9_condition: explicit_consent
    retention_days: 365
    transfer: none
"""
OBLIGATIONS = {"purpose": "Support", "legal_basis": "contract", "retention_days": 30, "transfer": "none"}
# Each model copies another column, so that none can be taken for another's new name.
MODELS = {"mailing": "email", "greeting": "full_name", "care": "diagnosis", "plans": "plan"}


def shop(*models, policy=POLICY, people=PEOPLE):
    project = DbtProject().source("people", people).model("scores", "select score from {people}")
    for name in models:
        project.model(name, f"select {MODELS[name]} from {{people}}")
    return project.policy(policy) if policy else project


def day(number):
    return (datetime(2025, 1, 1, 12, tzinfo=UTC) + timedelta(days=number)).isoformat()


class Driver:
    def __init__(self, stack, project="shop"):
        self.stack, self.project = stack, project
        self.s3, self.bucket = stack.client("s3"), stack.env["ROPAGATE_BUCKET"]
        self._ids = count(1)
        # Delivering events by hand is quicker, and leaves the queued ones to come as duplicates.
        self.through_queue = False

    def put(self, scope, build, files):
        for name, data in files.items():
            self.s3.put_object(Bucket=self.bucket, Key=f"incoming/{self.project}/{scope}/{build}/{name}", Body=data)

    def send(self, scope, project, build=None, **marker):
        """Uploads without running any handler."""
        build = build or f"b{next(self._ids)}"
        files = project if isinstance(project, dict) else project.files()
        self.put(scope, build, files | {"build.json": files.get("build.json", json.dumps(marker))})
        return build

    def upload(self, scope, project, build=None, **marker):
        build = self.send(scope, project, build, **marker)
        if self.through_queue:
            self.stack.drain()
        else:
            assert self.ingest(scope, build)
        return self.build(build, scope)

    def main(self, project, **marker):
        return self.upload("default", project, **marker)

    def push(self, project, branch="feature", **marker):
        return self.upload("branch", project, branch=branch, **marker)

    def ingest(self, scope, build, tries=1):
        """Delivers one event by hand, and says whether the handler was done with it."""
        news = {"Records": [{"s3": {"object": {"key": f"incoming/{self.project}/{scope}/{build}/build.json"}}}]}
        record = {
            "messageId": "m1",
            "receiptHandle": "none",
            "body": json.dumps(news),
            "attributes": {"ApproximateReceiveCount": str(tries)},
            "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:none",
        }
        return not self.stack.invoke("ingest", {"Records": [record]})["batchItemFailures"]

    def address(self, path):
        return path if path.startswith("/") else f"/api/projects/{self.project}/{path}".rstrip("/")

    def fetch(self, path, token=None, **query):
        return call(self.stack, "GET", f"{self.address(path)}?{urlencode(query)}", token=token)

    def post(self, path, who="officer@example.com", role="reviewer", **body):
        return call(self.stack, "POST", self.address(path), token=self.stack.token_for(who, role), json=body)

    def get(self, path, **query):
        reply = self.fetch(path, **query)
        assert reply.status == 200, reply.data
        return reply.json()

    def build(self, build, scope):
        return self.get(f"/ci/projects/{self.project}/builds/{build}", scope=scope)

    def status(self, build):
        return self.build(build["build"], build["scope"])["status"]

    def review(self, build):
        return self.get(f"/api/reviews/{build['review_id']}")

    def baseline(self):
        return self.get("")["baseline"]["build"]

    def act(self, build, action, *, expect=200, **body):
        reply = self.post(f"/api/reviews/{build['review_id']}/{action}", **body)
        assert expect in (None, reply.status), reply.data
        return reply.json()

    def approve(self, build, **body):
        return self.act(build, "decisions", **{"outcome": "approved", "reason": "Needed."} | body)

    def reject(self, build, **body):
        return self.act(build, "decisions", outcome="rejected", reason="Not needed.", **body)

    def revoke(self, build, **body):
        return self.act(build, "revocations", reason="A mistake.", **body)

    def take(self):
        return take_messages(self.stack.client("sqs"), self.stack.env["ROPAGATE_QUEUE_URL"])

    def messages(self):
        self.stack.invoke("publisher", {})
        return self.take()

    def news(self):
        return [message["type"] for message in self.messages()]

    def tasks(self):
        return [message["review_id"] for message in self.messages() if message["type"] == "review.requested"]

    def audit(self):
        text = self.fetch("audit/export").data.decode()
        verify_export(text)
        return [json.loads(line) for line in text.splitlines()[:-1]]

    def objects(self, prefix=""):
        return [each.key for each in wiring().bucket.list(prefix)]

    def travel(self, **span):
        """Sets the service's clock ahead of the real one."""
        object.__setattr__(wiring().service, "clock", lambda: datetime.now(UTC) + timedelta(**span))

    def sweep(self):
        self.stack.invoke("sweeper", {})


@pytest.fixture
def empty():
    with LocalStack(pump=False) as stack:
        yield Driver(stack)


@pytest.fixture
def service(empty):
    """The project has a baseline, the build `first`, with no flow beyond its source."""
    assert empty.main(shop(), build="first", revision="aaaaaaa1", commit_time=day(0))["status"] == "passed"
    return empty
