import json
from pathlib import Path

from tests.service.driver import shop

EVENTS = Path(__file__).parents[2] / "events"
DONE = {"batchItemFailures": []}


def sample(name):
    return json.loads((EVENTS / f"{name}.json").read_text())


def replay(service, name):
    return service.stack.invoke(name.partition("-")[0], sample(name))


def test_the_samples_take_an_upload_to_its_task_and_verdict(service):
    service.send("branch", shop("mailing"), "run:42")
    assert replay(service, "ingest-marker") == DONE
    replay(service, "sweeper-schedule")
    replay(service, "publisher-stream")
    (task,) = service.take()
    verdict, inbox = (json.loads(replay(service, name)["body"]) for name in ("api-verdict", "api-inbox"))
    assert task["review_id"] == verdict["review_id"] == inbox["items"][0]["id"]


def test_events_that_name_no_build_are_dropped_and_only_a_poisoned_one_comes_back(empty):
    records = [sample(f"ingest-{name}")["Records"][0] for name in ("test-event", "stray-key", "marker")]
    poisoned = records[0] | {"messageId": "poisoned", "body": "not JSON"}
    result = empty.stack.invoke("ingest", {"Records": [poisoned, *records]})
    assert result == {"batchItemFailures": [{"itemIdentifier": "poisoned"}]}
    assert empty.get("/api/projects")["items"] == []


def test_one_kind_of_caller_cannot_use_the_others_routes(empty):
    for name, other in (("api-inbox", "api-verdict"), ("api-verdict", "api-inbox")):
        event = sample(name) | {"rawPath": sample(other)["rawPath"]}
        assert empty.stack.invoke("api", event)["statusCode"] == 401
