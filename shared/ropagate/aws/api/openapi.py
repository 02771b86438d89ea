"""The OpenAPI document, made from the routes. `python -m ropagate.aws.api.openapi` prints it."""

import json
import re
from functools import cache
from importlib import import_module
from typing import Any

from ropagate import __version__
from ropagate.aws.api.routing import app

_SCHEMES = {
    "person": {"type": "http", "scheme": "bearer", "description": "An ID token, or the local stack's token."},
    "ci": {"type": "apiKey", "in": "header", "name": "Authorization", "description": "AWS Signature Version 4."},
}
_TOO_LARGE = {"description": "The reply is too large for Lambda. Fetch it from Location, without Authorization."}
_LINK = {"description": "As 303, for a request with the header Prefer: return=link."}
# Generated clients use the schemas' names, so these keep the ones that were published.
_PUBLISHED = {
    "FlowStatus": "ReviewStatus",
    "ReviewStatus": "ReviewState",
    "BranchKind": "Scope",
    "StatedBy": "Source",
    "ropagate__service__schemas__common__Problem": "ropagate__service__views__Problem",
}


def load_routes() -> None:
    for name in ("project", "review", "data", "download", "schedule", "organisation"):
        import_module(f"ropagate.aws.api.{name}_routes")


@cache
def openapi_document() -> str:
    load_routes()
    document = json.loads(_with_published_names(app.get_openapi_json_schema(title="ropagate", version=__version__)))
    paths = document["paths"]
    for path, operations in list(paths.items()):
        for operation in operations.values():
            _complete(operation)
        if path.startswith("/api/projects/{project}/") and "get" in operations:
            twin = {"operationId": f"ci_{operations['get']['operationId']}", "security": [{"ci": []}]}
            paths["/ci" + path.removeprefix("/api")] = {"get": operations["get"] | twin}
    document["components"]["securitySchemes"] = _SCHEMES
    for unused in ("HTTPValidationError", "ValidationError"):
        document["components"]["schemas"].pop(unused, None)
    return json.dumps(document, indent=1, sort_keys=True) + "\n"


def _with_published_names(text: str) -> str:
    return re.sub(rf'(?<=["/])({"|".join(_PUBLISHED)})(?=")', lambda name: _PUBLISHED[name[0]], text)


def _complete(operation: dict[str, Any]) -> None:
    """Powertools knows neither the authorizers nor ranges of status codes."""
    responses = operation["responses"]
    error = responses.pop("422")
    responses |= {"204": _LINK, "303": _TOO_LARGE, "4XX": error, "5XX": error}
    operation["security"] = [{"person": []}]


if __name__ == "__main__":
    print(openapi_document(), end="")
