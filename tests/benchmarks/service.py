"""The service on the local stack. The ingest runs in a process of its own, so the emulator's time is left out."""

import gzip
import json
import sys
import time
import uuid
from collections import Counter, defaultdict
from statistics import median

from ropagate.aws.wiring import wiring
from ropagate.service.marker import BranchKind, BuildKey
from ropagate.service.store.items import BuildItem, Review
from tests.benchmarks.measure import measure
from tests.service.driver import shop
from tests.service.store.many_decisions import add_decisions, steps_on

# What a Lambda that starts cold does: imports, then one event. It is frozen then, and does not shut Python down.
_INGEST = """
import json, os, pathlib, sys
from ropagate_functions.ingest import handler
from botocore.client import BaseClient
calls, real = [], BaseClient._make_api_call
BaseClient._make_api_call = lambda client, name, parameters: calls.append(name) or real(client, name, parameters)
failures = handler(json.loads(sys.argv[1]), None)["batchItemFailures"]
pathlib.Path(sys.argv[2]).write_text(str(len(calls)))
os._exit(len(failures))
"""


def files_in(target):
    return {f"{path.name}.gz": gzip.compress(path.read_bytes(), 1) for path in target.glob("*.json")}


def ingest(driver, scope, target, expect):
    return ingest_with_calls(driver, scope, target, expect)[0]


def ingest_with_calls(driver, scope, target, expect):
    """Its cost, and how many calls to AWS it made."""
    build, calls = driver.send(scope, files_in(target), uuid.uuid4().hex), target / "calls.txt"
    news = {"Records": [{"s3": {"object": {"key": f"incoming/{driver.project}/{scope}/{build}/build.json"}}}]}
    record = {"messageId": build, "body": json.dumps(news), "attributes": {"ApproximateReceiveCount": "1"}}
    record |= {"receiptHandle": "none", "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:none"}
    cost = measure([sys.executable, "-c", _INGEST, json.dumps({"Records": [record]}), calls])
    if (status := driver.build(build, scope)["status"]) != expect:
        raise SystemExit(f"The build is {status}, not {expect}.")
    return cost, int(calls.read_text())


def table_calls(driver, builds):
    """DynamoDB's calls for each read, once a real pull request's build and review are copied to that many."""
    pull = driver.push(shop("mailing"))
    table = wiring().service.table
    build = BuildItem.at(table, BuildItem.key(BuildKey(driver.project, BranchKind.BRANCH, pull["build"])))
    review = Review.at(table, Review.key(pull["review_id"]))
    for number in range(1, builds):
        name = f"copy{number}"
        table.put(build.model_copy(update={"ref": build.ref.model_copy(update={"build": name})}).row())
        for row in review.model_copy(update={"id": name}).rows():
            table.put(row)
    calls = []
    table.client.meta.events.register("before-call", lambda model, **_: calls.append(model.name))

    def calls_of(path, **query):
        calls.clear()
        driver.get(path, **query)
        return ", ".join(f"{count} {name}" for name, count in Counter(calls).items())

    return {
        "A verdict": calls_of(f"builds/{pull['build']}", scope="branch"),
        "A page of pending reviews": calls_of("reviews", status="pending"),
        "A page of all reviews": calls_of("reviews"),
    }


def step_costs(driver, decisions, rounds=15):
    """The median seconds of CPU and the AWS calls of each step, the emulator's own work included."""
    ports = wiring().service
    add_decisions(ports, driver.project, decisions)
    calls, costs = [], defaultdict(list)
    for client in (ports.table.client, ports.bucket.client):
        client.meta.events.register("before-call", lambda model, **_: calls.append(model.name))
    for number in range(rounds):
        pull = driver.push(shop().model(f"new_{number}", "select email, full_name from {people}"), "measured")
        for name, step in steps_on(driver, pull):
            calls.clear()
            started = time.process_time()
            step()
            costs[name].append((time.process_time() - started, len(calls)))
    return {name: tuple(map(median, zip(*each, strict=True))) for name, each in costs.items()}
