import base64

import boto3
import pytest
from aws_lambda_powertools.utilities.parser.models import APIGatewayProxyEventV2Model
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from ropagate.local.credentials import LOCAL_REVIEWER, Credentials
from tests.stack import call

GUARDED = ["/api/projects", "/ci/projects/shop/settings"]


@pytest.fixture
def events(replace_handler):
    return replace_handler("api", lambda event: {"statusCode": 200, "body": "ok"})


@pytest.mark.parametrize("path", GUARDED)
def test_without_this_stacks_token_the_function_is_not_called(stack, events, path):
    as_admin = stack.token_for("a@example.org", "admin").partition(".")[0]
    viewers_signature = stack.token_for("a@example.org", "viewer").partition(".")[2]
    wrong = ["", "x", "é", Credentials("another").token, stack.token[:-1], f"{as_admin}.{viewers_signature}"]

    assert {call(stack, "GET", path, token=token).status for token in wrong} == {401}
    assert events == []
    assert call(stack, "GET", path).status == 200


@pytest.mark.parametrize("path", ["/", "/assets/app.js", "/config.json", "/openapi.json"])
def test_the_page_needs_no_token(stack, events, path):
    assert call(stack, "GET", path, token="").data == b"ok"
    assert "authorizer" not in events[0]["requestContext"]


@pytest.mark.parametrize(("method", "path"), [("POST", "/ci/projects/p/answers"), ("POST", "/"), ("GET", "/apix")])
def test_what_the_template_does_not_route_is_not_found(stack, events, method, path):
    assert call(stack, method, path).status == 404
    assert events == []


@pytest.mark.parametrize("path", ["/", "/api/projects"])
def test_a_request_for_another_host_is_refused_even_with_the_token(stack, events, path):
    for host in ("example.org", "127.0.0.1.example.org", "localhost@example.org", ""):
        assert call(stack, "GET", path, headers={"Host": host}).status == 403, host
    assert events == []


def test_aws_credentials_open_the_routes_for_ci_and_not_those_for_people(stack, events):
    def signed(path):
        request = AWSRequest("GET", stack.url + path)
        SigV4Auth(boto3.Session().get_credentials(), "execute-api", "us-east-1").add_auth(request)
        return call(stack, "GET", path, token="", headers=dict(request.headers)).status

    assert [signed(path) for path in GUARDED] == [401, 200]
    assert list(events[0]["requestContext"]["authorizer"]) == ["iam"]


def test_the_function_gets_payload_two_with_the_persons_claims(stack, events):
    token = stack.token_for("dpo@example.org", "viewer")
    call(stack, "POST", "/api/reviews/a%20b/comments?tag=x&tag=y%26z", token=token, body='{"text": "é"}'.encode())
    call(stack, "POST", "/api/me", body=b"\xff")

    first, second = events
    APIGatewayProxyEventV2Model.model_validate(first)
    assert (first["routeKey"], first["rawPath"]) == ("ANY /api/{proxy+}", "/api/reviews/a%20b/comments")
    assert (first["queryStringParameters"], first["body"]) == ({"tag": "x,y&z"}, '{"text": "é"}')
    claims = first["requestContext"]["authorizer"]["jwt"]["claims"]
    assert (claims["email"], claims["cognito:groups"]) == ("dpo@example.org", "[viewer]")
    assert second["requestContext"]["authorizer"]["jwt"]["claims"]["email"] == LOCAL_REVIEWER
    assert (second["body"], second["isBase64Encoded"]) == ("/w==", True)


def test_a_binary_reply_arrives_with_its_headers(stack, replace_handler):
    body = base64.b64encode(b"\xff\x00").decode()
    reply = {"statusCode": 201, "headers": {"Content-Type": "image/png"}, "body": body, "isBase64Encoded": True}
    replace_handler("api", lambda event: reply)

    response = call(stack, "GET", "/assets/a.png")

    assert (response.status, response.headers["Content-Type"], response.data) == (201, "image/png", b"\xff\x00")


def test_a_reply_that_lambda_would_refuse_fails_here_too(stack, replace_handler):
    replace_handler("api", lambda event: {"statusCode": 200, "body": "x" * 6_300_000})

    assert call(stack, "GET", "/api/projects").status == 500
