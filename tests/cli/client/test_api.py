import gzip
import socket
from datetime import UTC, datetime

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from ropagate.cli.client import retry
from ropagate.cli.client.api import Api
from ropagate.errors import ServiceUnavailable, UnusableInput
from tests.mock_server import HANG_UP, MockServer, Reply
from tests.projects import ropagate


@pytest.fixture
def service(setenv):
    with MockServer(lambda _: Reply({"items": []})) as server:
        setenv(ROPAGATE_API_URL=server.url + "/", ROPAGATE_TOKEN="the-token")
        yield server


def test_a_token_goes_to_the_routes_for_people(service):
    Api.from_environment().get("/api/projects/shop/reviews", status="pending", cursor=None)
    [request] = service.requests
    assert request.target == "/api/projects/shop/reviews?status=pending"
    assert request.headers["Authorization"] == "Bearer the-token"


def test_without_a_token_a_projects_reads_are_signed_and_go_to_the_ci_routes(service, setenv):
    setenv(ROPAGATE_TOKEN="", AWS_ACCESS_KEY_ID="key", AWS_SECRET_ACCESS_KEY="secret", AWS_REGION="eu-west-1")
    Api.from_environment().get("/api/projects/shop/flows", q="full name")
    [request] = service.requests
    assert request.target == "/ci/projects/shop/flows?q=full%20name"
    as_received = AWSRequest("GET", service.url + request.target, {"X-Amz-Date": request.headers["X-Amz-Date"]})
    as_received.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials("key", "secret"), "execute-api", "eu-west-1")
    expected = signer.signature(signer.string_to_sign(as_received, signer.canonical_request(as_received)), as_received)
    assert request.headers["Authorization"].endswith(f"Signature={expected}")
    assert f"key/{datetime.now(UTC):%Y}" in request.headers["Authorization"]


@pytest.mark.parametrize(
    ("env", "arguments", "said"),
    [
        ({"ROPAGATE_API_URL": ""}, ["reviews"], "ROPAGATE_API_URL is not set"),
        ({"ROPAGATE_API_URL": "127.0.0.1:1"}, ["reviews"], "starts with https://"),
        ({"ROPAGATE_API_URL": "http://127.0.0.1:port"}, ["reviews"], "starts with https://"),
        ({"ROPAGATE_TOKEN": "two\nlines"}, ["reviews"], "on one line"),
        ({"ROPAGATE_TOKEN": ""}, ["reviews", "--project", "shop"], "no AWS credentials"),
        ({"ROPAGATE_TOKEN": "", "AWS_PROFILE": "absent"}, ["reviews", "--project", "shop"], "(absent)"),
        ({"ROPAGATE_TOKEN": ""}, ["approve", "1", "--reason", "Fine"], "ropagate login"),
        ({}, ["approve", "", "--reason", "Fine"], "id is empty"),
        ({}, ["replay"], "ROPAGATE_QUEUE_URL is not set"),
    ],
)
def test_a_missing_or_wrong_setting_is_exit_2_with_its_remedy(service, env, arguments, said):
    result = ropagate(*arguments, env=env)
    assert (result.exit_code, service.requests) == (2, [])
    assert said in result.stderr


def test_a_short_outage_is_ridden_out_at_the_pace_that_the_service_asks(service, clock):
    service.queued = [HANG_UP, Reply(b"<html>", 502), Reply(status=429, headers={"Retry-After": 9})]
    result = ropagate("reviews")
    assert (result.exit_code, result.stdout) == (0, "No reviews.\n")
    assert clock.now > 9


def test_a_long_outage_is_exit_3_within_half_a_minute(setenv, clock):
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        setenv(ROPAGATE_API_URL=f"http://127.0.0.1:{deaf.getsockname()[1]}", ROPAGATE_TOKEN="the-token")
        result = ropagate("reviews")
        assert (result.exit_code, 15 < clock.now < 30) == (3, True)
        assert "no connection to 127.0.0.1" in result.stderr
        setenv(ROPAGATE_API_URL=f"http://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(retry, "GIVE_UP_SECONDS", 0)
            patch.setattr(retry, "LAST_TRY_SECONDS", 0)
            assert "no whole answer" in ropagate("reviews").stderr


def test_a_decision_whose_answer_was_lost_is_sent_again_under_the_same_id(service):
    service.queued = [HANG_UP, Reply({"error": {"code": "conflict", "message": "Taken.", "remedy": "Look."}}, 409)]
    result = ropagate("reject", "1", "--reason", "No")
    first, second = service.requests
    assert first.json["request_id"] == second.json["request_id"]
    assert (result.exit_code, result.stderr.endswith("Error: Taken.\nLook.\n")) == (2, True)


def test_pages_are_followed_past_an_empty_one(service):
    pages = [{"items": [1], "next_cursor": "a="}, {"items": [], "next_cursor": "b"}, {"items": [2]}]
    service.queued = [Reply(page) for page in pages]
    assert list(Api.from_environment().pages("/api/reviews")) == [1, 2]
    assert [request.query.get("cursor") for request in service.requests] == [None, "a=", "b"]


def test_a_large_reply_is_fetched_from_its_link_without_the_token(service):
    service.queued = [
        Reply(status=303, headers={"Location": "/export?signature=1"}),
        Reply(gzip.compress(b"large"), headers={"Content-Encoding": "gzip"}),
    ]
    assert Api.from_environment().get_bytes("/api/projects/shop/record") == b"large"
    assert "Authorization" not in service.requests[1].headers


@pytest.mark.parametrize(
    ("reply", "error", "said"),
    [
        (Reply({"message": "Unauthorized"}, 401), UnusableInput, "ropagate login"),
        (Reply(b"<html>", 404), UnusableInput, "ROPAGATE_API_URL"),
        (Reply(b"<html>"), ServiceUnavailable, "other than JSON"),
        (Reply({"hello": "world"}), ServiceUnavailable, "ROPAGATE_API_URL"),
    ],
)
def test_an_answer_from_something_else_is_explained(service, reply, error, said):
    service.queued = [reply]
    with pytest.raises(error, match=said):
        list(Api.from_environment().pages("/api/reviews"))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["comment", "1", " "], "The text is empty."),
        (["reject", "1", "--reason", "No", "--question", "ab"], "--question needs at least 4 characters."),
        (["override", "1", "--reason", "Outage", "--hours", "999"], "--hours can be at most 168."),
        (["approve", "1", "--reason", "Fine", "--retention-days", "0"], "--retention-days: '0' is not between"),
        (["reject", "1", "--reason", "x" * 50_000], "--reason"),
        (["reject", "1", "--reason", "No", "--change", "ab"], "--change"),
        (["record", "--project", "shop", "--as-of", "soon"], "--as-of"),
    ],
)
def test_the_services_refusals_name_flags_and_not_the_api(stack, arguments, said):
    result = ropagate(*arguments)
    assert (result.exit_code, said in result.stderr) == (2, True)
    assert not any(word in result.stderr for word in ("body", "openapi", "as_of", "query", "String", "Input"))
