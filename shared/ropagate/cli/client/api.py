"""The service's HTTP API, as a person with a token or as a CI job with an AWS role."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, ValidationError
from urllib3 import BaseHTTPResponse

from ropagate.cli.client.http import exchange, json_of
from ropagate.cli.client.login.flow import stored_token
from ropagate.cli.client.retry import polls
from ropagate.cli.client.settings import api_url, checked_token, setting
from ropagate.errors import ServiceUnavailable, UnusableInput
from ropagate.service.schemas.common import Accepted, ErrorReply, Page, Problem

Model = TypeVar("Model", bound=BaseModel)

_NAME = "The service"
_LONGEST_EXPORT_SECONDS = 20 * 60
_SIGN_IN = "Run `ropagate login`, or set ROPAGATE_TOKEN."
_FIELD = re.compile(r"\b(?:body|query|path)\.([a-z][\w.]*)(?=: )")
_NOT_FLAGS = {
    "text": "The text",
    "changes": "--change",
    "questions": "--question",
    "activities": "--activity",
    "version": "--seen",
    "decision_id": "--decision",
    "q": "--search",
}
# The service's validator speaks of strings and inputs.
_PLAIN_FAULTS = {
    ": String should have at least 1 character": " is empty",
    ": String should have at least": " needs at least",
    ": String should have at most": " can have at most",
    ": Input should be less than or equal to": " can be at most",
    ": Input should be greater than or equal to": " must be at least",
    ": Input should be": " must be",
    "Value error, ": "",
}


class Refused(UnusableInput):
    def __init__(self, status: int, cause: str, remedy: str, code: str = "") -> None:
        """`code` is the service's own; an answer from anything in front of it has none."""
        super().__init__(cause, remedy)
        self.status, self.code = status, code


class Api:
    """Paths are those for people, `/api/...`. Without a token, a project's reads go to their twins under `/ci/`."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self._url, self._token = url, token

    @classmethod
    def from_environment(cls) -> "Api":
        return cls(api_url(), checked_token(setting("ROPAGATE_TOKEN"), "ROPAGATE_TOKEN") or None)

    def get(self, path: str, **query: object) -> Any:
        return json_of(_NAME, self._awaited(path, query))

    def get_bytes(self, path: str, **query: object) -> bytes:
        return self._awaited(path, query).data

    def _awaited(self, path: str, query: Mapping[str, object]) -> BaseHTTPResponse:
        """The service takes its time over a large answer, and says where to ask for it."""
        for _ in polls(_LONGEST_EXPORT_SECONDS):
            reply = self._call("GET", path, query)
            if reply.status != 202:
                return reply
            path, query = read_as(Accepted, json_of(_NAME, reply)).path, {}
        raise ServiceUnavailable("The service did not finish the download in time.", "Check the stack's alarms.")

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        """The items of every page."""
        cursor = None
        while True:
            page = read_as(Page[Any], self.get(path, **query, cursor=cursor))
            yield from page.items
            if not (cursor := page.next_cursor):
                return

    def post(self, path: str, body: object) -> Any:
        # Bytes that the terminal's encoding could not read arrive as lone surrogates.
        return json_of(
            _NAME, self._call("POST", path, {}, json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        )

    def _call(self, method: str, path: str, query: Mapping[str, object], body: bytes | None = None) -> BaseHTTPResponse:
        if given := {name: value for name, value in query.items() if value is not None}:
            path += "?" + urlencode(given, quote_via=quote, errors="replace")
        # Looked up for each call, as a long wait can outlast a token.
        token = self._token or stored_token(self._url)
        url, headers = (self._url + path, {"Authorization": f"Bearer {token}"}) if token else self._as_ci(method, path)
        headers |= {"Prefer": "respond-async"}
        reply = exchange(_NAME, method, url, headers | ({"Content-Type": "application/json"} if body else {}), body)
        if reply.status >= 300:
            raise _refusal(reply, has_token=bool(token))
        return reply

    def _as_ci(self, method: str, path: str) -> tuple[str, dict[str, str]]:
        route = re.fullmatch(r"/(?:api|ci)(/projects/[^/?]+/.+)", path)
        if method != "GET" or not route:
            raise UnusableInput("This needs a person to be signed in.", _SIGN_IN)
        url = f"{self._url}/ci{route[1]}"
        return url, self._sign(url)

    @cached_property
    def _sign(self) -> Callable[[str], dict[str, str]]:
        """One session, so that a long wait assumes its role once. People with a token never pay for importing boto3."""
        from ropagate.cli.client.aws import aws_session, signed_headers

        return partial(signed_headers, aws_session())


def project_path(project: str, *parts: str) -> str:
    return _path("projects", project, *parts)


def review_path(review_id: str, *parts: str) -> str:
    return _path("reviews", review_id.strip().rpartition("/#/reviews/")[2], *parts)


def read_as(model: type[Model], reply: object) -> Model:
    try:
        return model.model_validate(reply)
    except ValidationError:
        raise ServiceUnavailable(
            "The service's answer is not one that this version of ropagate reads.",
            "Check ROPAGATE_API_URL, and install the version that the service runs.",
        ) from None


def _path(*parts: str) -> str:
    if any(part in ("", ".", "..") for part in parts):
        raise UnusableInput("A project's name or a review's id is empty.", "Check the command's arguments.")
    return "/api/" + "/".join(quote(part, safe="", errors="replace") for part in parts)


def _refusal(reply: BaseHTTPResponse, *, has_token: bool) -> Refused:
    try:
        problem = ErrorReply.model_validate_json(reply.data).error
    except ValidationError:
        # API Gateway answers for itself, in a shape of its own.
        if reply.status not in (401, 403):
            return Refused(reply.status, f"The service answered HTTP {reply.status}.", "Check ROPAGATE_API_URL.")
        if has_token:
            return Refused(reply.status, "The service does not accept the token, which may have expired.", _SIGN_IN)
        return Refused(
            reply.status,
            "The service does not let these AWS credentials read this project.",
            "In CI, check the role and the project's name. As a person, run `ropagate login` or set ROPAGATE_TOKEN.",
        )
    return Refused(reply.status, *_for_the_terminal(problem), problem.code)


def _for_the_terminal(problem: Problem) -> tuple[str, str]:
    """The service speaks of a request's fields and routes. Here they were flags and a command."""
    if problem.code == "invalid_request":
        cause = _FIELD.sub(lambda field: _as_typed(field[1]), problem.message)
        for said, plain in _PLAIN_FAULTS.items():
            cause = cause.replace(said, plain)
        return cause, "Change it, and run the command again."
    if "/openapi.json" in problem.remedy:
        return "The service does not know this command.", "Check ROPAGATE_API_URL, and run the service's own version."
    return re.sub(r"\bas_of\b", "--as-of", problem.message), problem.remedy


def _as_typed(field: str) -> str:
    name = [part for part in field.split(".") if not part.isdecimal()][-1]
    return _NOT_FLAGS.get(name) or f"--{name.replace('_', '-')}"
