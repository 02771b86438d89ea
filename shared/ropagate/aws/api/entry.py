"""One request, from API Gateway's event to its reply."""

import base64
from typing import Any
from urllib.parse import quote, unquote

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.utilities.typing import LambdaContext

from ropagate.aws.api.callers import job_in, person_in
from ropagate.aws.api.openapi import load_routes
from ropagate.aws.api.public import public_file
from ropagate.aws.api.replies import TooLarge, error_response, finish
from ropagate.aws.api.routing import app
from ropagate.aws.wiring import wiring
from ropagate.errors import UnusableInput
from ropagate.service.errors import NotFound

# It also keeps what a request leaves in the audit log under the size of a table item.
MAX_REQUEST_BYTES = 256 * 1024
_KEEP_FOR_GOOD = {"Cache-Control": "max-age=31536000, immutable"}

Event = dict[str, Any]

load_routes()


def respond(event: Event, context: LambdaContext) -> Event:
    asked = event.get("headers") or {}
    try:
        return finish(_dispatch(event, context), asked, wiring())
    except Exception as error:
        refusal = error_response(error)
        result = {"statusCode": refusal.status_code, "headers": dict(refusal.headers), "body": refusal.body}
        return finish(result, asked, wiring())


def _dispatch(event: Event, context: LambdaContext) -> Event:
    path, settings = _decoded(event["rawPath"]), wiring().settings
    if path.startswith("/api/"):
        caller = person_in(event, settings)
    elif path.startswith("/ci/projects/") and event["requestContext"]["http"]["method"] == "GET":
        caller, path = job_in(event), "/api" + path.removeprefix("/ci")
    else:
        file = public_file(path, settings)
        body = base64.b64encode(file.content).decode()
        headers = {"Content-Type": file.media_type} | (_KEEP_FOR_GOOD if file.is_immutable else {})
        return {"statusCode": 200, "headers": headers, "body": body, "isBase64Encoded": True}
    # The resolver matches only the characters of a URL, so each route decodes its own arguments.
    request = event | {"rawPath": quote(path), "body": _text_of(event), "isBase64Encoded": False}
    app.context["caller"] = caller
    return app.resolve(request, context)


def _decoded(raw_path: str) -> str:
    """IAM judged the path by its segments, so decoding must not add any."""
    if "%2f" in raw_path.lower():
        raise _no_route()
    return unquote(raw_path)


def _text_of(event: Event) -> str | None:
    body = event.get("body") or ""
    data = base64.b64decode(body) if event.get("isBase64Encoded") else body.encode(errors="replace")
    if len(data) > MAX_REQUEST_BYTES:
        raise TooLarge(f"The request is over {MAX_REQUEST_BYTES // 1024} KB.", "Send less at a time.")
    try:
        return data.decode("utf-8-sig") or None
    except UnicodeDecodeError:
        raise UnusableInput("The request is not UTF-8.", "Send JSON in UTF-8.") from None


def _no_route() -> NotFound:
    return NotFound("There is no such route.", "Check the method and the path against /openapi.json.")


@app.not_found
def _not_found(_: NotFoundError) -> Response[str]:
    return error_response(_no_route())
