"""Replies: one shape for errors, the same protective headers on all, and a way past Lambda's size limit."""

import base64
import gzip
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestUnsupportedContentType, RequestValidationError
from botocore.exceptions import BotoCoreError, ClientError

from ropagate.aws.api.callers import NotSignedIn
from ropagate.aws.telemetry import log_failure
from ropagate.aws.wiring import Wiring
from ropagate.errors import RopagateError, ServiceUnavailable, UnusableInput
from ropagate.service.errors import AlreadyYours, Conflict, Expired, Forbidden, NotFound
from ropagate.service.schemas.common import ErrorReply, Problem

JSON = "application/json"
# Lambda returns 6 MB, and base64 adds a third.
MAX_REPLY_BYTES = 4_000_000
_WORTH_COMPRESSING = 4096


class TooLarge(RopagateError):
    pass


_STATUSES: dict[type[RopagateError], tuple[int, str]] = {
    NotSignedIn: (401, "unauthorized"),
    Forbidden: (403, "forbidden"),
    NotFound: (404, "not_found"),
    AlreadyYours: (409, "already_yours"),
    Conflict: (409, "conflict"),
    Expired: (410, "expired"),
    TooLarge: (413, "too_large"),
    UnusableInput: (422, "unusable_input"),
    ServiceUnavailable: (503, "unavailable"),
}


@dataclass(frozen=True, slots=True)
class File:
    content: bytes
    media_type: str
    # Empty for one that the browser shows.
    download_as: str = ""
    # Whether its address changes whenever it does.
    is_immutable: bool = False


@dataclass(frozen=True, slots=True)
class Link:
    url: str


def error_response(error: Exception) -> Response[str]:
    status, problem = _explain(error)
    if status >= 500:
        log_failure(error)
    headers = {"Retry-After": "1"} if status == 503 else {}
    return Response(status, JSON, ErrorReply(error=problem).model_dump_json(), headers)


def _explain(error: Exception) -> tuple[int, Problem]:
    for kind, (status, code) in _STATUSES.items():
        if isinstance(error, kind):
            return status, Problem(code=code, message=error.cause, remedy=error.remedy)
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in list(error.errors())[:5]]
        return 400, Problem(code="invalid_request", message="; ".join(faults) + ".", remedy="See /openapi.json.")
    if isinstance(error, RequestUnsupportedContentType):
        return 415, Problem(code="not_json", message="The body is not JSON.", remedy=f"Send it as {JSON}.")
    if isinstance(error, BotoCoreError | ClientError):
        return 503, Problem(code="unavailable", message="The service's storage did not answer.", remedy="Try again.")
    return 500, Problem(code="internal", message="The service failed.", remedy="Try again; then see the API's log.")


def finish(result: dict[str, Any], asked: Mapping[str, str], wired: Wiring) -> dict[str, Any]:
    """`asked` holds the request's headers."""
    body = result["body"] or ""
    content = base64.b64decode(body) if result.get("isBase64Encoded") else body.encode()
    protection = _protective_headers(wired)
    headers = protection | result["headers"]
    packed = content
    if len(content) > _WORTH_COMPRESSING and header_names(asked, "accept-encoding", "gzip"):
        packed, headers["Content-Encoding"] = gzip.compress(content, compresslevel=4), "gzip"
    link = headers.get("Location")
    if len(packed) > MAX_REPLY_BYTES:
        link = wired.bucket.share(content, headers["Content-Type"], headers.get("Content-Disposition", "attachment"))
    if link:
        # The page may fetch from its own origin only, but it can open a link.
        status = 204 if header_names(asked, "prefer", "return=link") else 303
        return {"statusCode": status, "headers": protection | {"Location": link}, "body": ""}
    if packed is not content or len(content) > _WORTH_COMPRESSING:
        result = result | {"body": base64.b64encode(packed).decode(), "isBase64Encoded": True}
    return result | {"headers": headers}


def header_names(headers: Mapping[str, str], header: str, value: str) -> bool:
    return value in headers.get(header, "").replace(" ", "").split(",")


def _protective_headers(wired: Wiring) -> dict[str, str]:
    token_url = urlsplit(wired.settings.oidc_token_url)
    sign_in = f" {token_url.scheme}://{token_url.netloc}" if token_url.netloc else ""
    return {
        "Content-Security-Policy": (
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
            f"connect-src 'self'{sign_in}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        ),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Strict-Transport-Security": "max-age=31536000",
        "Cache-Control": "no-store",
    }
