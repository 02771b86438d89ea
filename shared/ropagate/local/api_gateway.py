"""Stands in for API Gateway: the template's routes, its two authorizers, and payload format 2.0."""

import base64
import json
import re
import time
import uuid
from dataclasses import dataclass
from typing import Any

from werkzeug import Request, Response

from ropagate.local.credentials import Credentials
from ropagate.local.event_sources import log_failure
from ropagate.local.lambdas import Function
from ropagate.local.template import ACCOUNT, Properties, Template

# Lambda's limit, on requests and replies alike.
_LARGEST_PAYLOAD = 6 * 1024 * 1024


@dataclass(frozen=True)
class Route:
    key: str
    authorization: str

    def match(self, request: Request) -> dict[str, str] | None:
        method, path = self.key.split()
        pattern = "/".join(_segment_pattern(segment) for segment in path.split("/"))
        found = re.fullmatch(pattern, request.path, re.DOTALL)
        return found.groupdict() if found and method in ("ANY", request.method) else None


def _segment_pattern(segment: str) -> str:
    if not segment.startswith("{"):
        return re.escape(segment)
    return f"(?P<{segment.strip('{+}')}>{'.*' if segment.endswith('+}') else '[^/]+'})"


def refusal(status: int, code: str, message: str, remedy: str) -> Response:
    body = json.dumps({"error": {"code": code, "message": message, "remedy": remedy}})
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return Response(body, status, headers, mimetype="application/json")


class Gateway:
    def __init__(self, template: Template, function: Function, credentials: Credentials) -> None:
        routes = template.resources("AWS::ApiGatewayV2::Route").values()
        self._routes = [Route(route["RouteKey"], route.get("AuthorizationType", "NONE")) for route in routes]
        self._function, self._credentials = function, credentials

    def respond(self, request: Request, access_key: str) -> Response:
        for route in self._routes:
            if (parameters := route.match(request)) is not None:
                return self._respond_on(route, parameters, request, access_key)
        return refusal(404, "not_found", "There is no such route.", "See /openapi.json.")

    def _respond_on(self, route: Route, parameters: dict[str, str], request: Request, access_key: str) -> Response:
        authorizer = self._authorize(route, request, access_key)
        if authorizer is None:
            remedy = "Use ROPAGATE_TOKEN from the env file that ropagate local wrote when it last started."
            return refusal(401, "unauthorized", "The token is missing, or is not this stack's.", remedy)
        if len(request.get_data()) > _LARGEST_PAYLOAD:
            return refusal(413, "too_large", "The request is over 6 MB.", "Send less at a time.")
        try:
            return _response(self._function.invoke(_event(request, route, parameters, authorizer)))
        except Exception as error:
            log_failure("The api function", error)
            return refusal(500, "internal", "The API failed.", "See what ropagate local printed.")

    def _authorize(self, route: Route, request: Request, access_key: str) -> Properties | None:
        """What the route's authorizer tells the function, or None if it refuses."""
        if route.authorization == "NONE":
            return {}
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        user = self._credentials.user_with(token.strip()) if scheme.lower() == "bearer" else None
        if route.authorization == "AWS_IAM" and (user or self._credentials.knows_key(access_key)):
            caller = f"arn:aws:sts::{ACCOUNT}:assumed-role/local/ci"
            return {"iam": {"accountId": ACCOUNT, "callerId": "local", "userArn": caller, "userId": "local"}}
        if user is None:
            return None
        claims = {"sub": user.email, "email": user.email, "email_verified": "true", "token_use": "id"}
        return {"jwt": {"claims": {**claims, "cognito:groups": f"[{' '.join(user.groups)}]"}, "scopes": None}}


def _event(request: Request, route: Route, parameters: dict[str, str], authorizer: Properties) -> Properties:
    optional = {
        "queryStringParameters": {name: ",".join(values) for name, values in request.args.lists()},
        "pathParameters": parameters,
    }
    return {
        "version": "2.0",
        "routeKey": route.key,
        "rawPath": request.environ["RAW_URI"].partition("?")[0],
        "rawQueryString": request.query_string.decode("latin-1"),
        "headers": {name.lower(): value for name, value in request.headers},
        "requestContext": _request_context(request, route) | ({"authorizer": authorizer} if authorizer else {}),
        **{name: value for name, value in optional.items() if value},
        **_body(request.get_data()),
    }


def _request_context(request: Request, route: Route) -> Properties:
    return {
        "accountId": ACCOUNT,
        "apiId": "local",
        "domainName": request.host,
        "domainPrefix": "local",
        "http": {
            "method": request.method,
            "path": request.path,
            "protocol": "HTTP/1.1",
            "sourceIp": request.remote_addr,
            "userAgent": request.user_agent.string,
        },
        "requestId": uuid.uuid4().hex,
        "routeKey": route.key,
        "stage": "$default",
        "time": time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime()),
        "timeEpoch": int(time.time() * 1000),
    }


def _body(data: bytes) -> Properties:
    try:
        return {"isBase64Encoded": False} | ({"body": data.decode()} if data else {})
    except UnicodeDecodeError:
        return {"isBase64Encoded": True, "body": base64.b64encode(data).decode()}


def _response(result: dict[str, Any]) -> Response:
    body = result.get("body") or ""
    if len(body) > _LARGEST_PAYLOAD:
        raise ValueError("Lambda would refuse a reply of this size")
    headers = [*result.get("headers", {}).items(), *(("Set-Cookie", each) for each in result.get("cookies") or ())]
    return Response(base64.b64decode(body) if result.get("isBase64Encoded") else body, result["statusCode"], headers)
