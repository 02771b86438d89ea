"""The driver on the fakes: the real use cases and routes, with no AWS and no HTTP. For tests of the service's rules."""

import base64
import json
from datetime import timedelta
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from ropagate.aws.api import routing
from ropagate.aws.api.openapi import load_routes
from ropagate.service.ingest.ingest import ingest
from ropagate.service.links.following import follow_links
from ropagate.service.links.requests import project_to_follow
from ropagate.service.marker import LINKS, BranchKind, BuildKey
from ropagate.service.ports import Audience
from ropagate.service.publish import drain_outbox
from ropagate.service.schemas.common import Person
from ropagate.service.sweep import sweep
from tests.service.driver import Driver, day, shop
from tests.service.fakes import memory_service

load_routes()


class MemoryDriver(Driver):
    def __init__(self, ports=None, project="shop"):
        self.ports, self.project = ports or memory_service(), project
        self._ids, self.through_queue = count(1), False

    def put(self, scope, build, files):
        for name, data in files.items():
            key = f"incoming/{self.project}/{scope}/{build}/{name}"
            self.ports.bucket.put(key, data.encode() if isinstance(data, str) else data)

    def ingest(self, scope, build):
        return ingest(self.ports, BuildKey(self.project, BranchKind(scope), build))

    def follow(self):
        """Delivers the requests to follow other projects until there are none, and gives their projects in order."""
        delivered = []
        while names := self.ports.bucket.take_news(LINKS):
            for project in map(project_to_follow, names):
                follow_links(self.ports, project)
                delivered.append(project)
            assert len(delivered) < 1000, "the projects never settle"
        return delivered

    def request(self, method, path, who="officer@example.com", role="reviewer", query=None, body=None):
        event = {
            "rawPath": path.replace("/ci/", "/api/"),
            "queryStringParameters": {name: str(value) for name, value in (query or {}).items()},
            "headers": {"content-type": "application/json"},
            "requestContext": {"http": {"method": method}, "stage": "$default"},
            "body": body and json.dumps(body),
        }
        routing.app.context["caller"] = Person(name=who, role=role)
        with patch.object(routing, "wiring", lambda: SimpleNamespace(service=self.ports)):
            reply = routing.app.resolve(event, None)
        data = base64.b64decode(reply["body"]) if reply["isBase64Encoded"] else reply["body"].encode()
        return SimpleNamespace(
            status=reply["statusCode"], headers=reply["headers"], data=data, json=lambda: json.loads(data)
        )

    def fetch(self, path, who="officer@example.com", **query):
        return self.request("GET", self.address(path), who, query=query)

    def post(self, path, who="officer@example.com", role="reviewer", **body):
        return self.request("POST", self.address(path), who, role, body=body)

    def messages(self):
        drain_outbox(self.ports)
        return [json.loads(body) for body in self.ports.queues.pop(Audience.REVIEW_QUEUE, ())]

    def objects(self, prefix=""):
        return [each.key for each in self.ports.bucket.list(prefix)]

    def travel(self, **span):
        self.ports.clock.ahead = timedelta(**span)

    def sweep(self):
        failures = []
        sweep(self.ports, failures.append)
        assert failures == []


@pytest.fixture
def empty():
    return MemoryDriver()


@pytest.fixture
def service(empty):
    """The project has a baseline, the build `first`, with no flow beyond its source."""
    assert empty.main(shop(), build="first", revision="aaaaaaa1", commit_time=day(0))["status"] == "passed"
    return empty
