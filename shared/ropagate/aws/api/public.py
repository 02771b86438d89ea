"""What is served without sign-in: the page's files, its sign-in settings and the OpenAPI document."""

import hashlib
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from ropagate.aws.api.openapi import openapi_document
from ropagate.aws.api.page_bundle import script, style_sheet
from ropagate.aws.api.replies import JSON, File
from ropagate.aws.settings import Settings
from ropagate.service.errors import NotFound

PAGE = Path(__file__).parents[2] / "page"
_ASSETS = PAGE / "assets"
_SCRIPT = "text/javascript; charset=utf-8"


def public_file(path: str, settings: Settings) -> File:
    if path == "/config.json":
        return File(json.dumps(_sign_in(settings)).encode(), JSON)
    if path == "/openapi.json":
        return File(openapi_document().encode(), JSON)
    edition = f"/assets/{_edition()}/"
    if path in ("/", "/index.html"):
        shell = (PAGE / "index.html").read_bytes().replace(b'"/assets/', f'"{edition}'.encode())
        return File(shell, "text/html; charset=utf-8")
    if file := _assets().get(path.replace(edition, "/assets/", 1)):
        return replace(file, is_immutable=path.startswith(edition))
    raise NotFound("There is no such file.", "The review page is at /, and the API is described at /openapi.json.")


@cache
def _assets() -> dict[str, File]:
    """A request only ever picks from this list, so no path can lead out of the folder."""
    return {
        "/assets/start.js": File((_ASSETS / "start.js").read_bytes(), _SCRIPT),
        "/assets/app.js": File(script(_ASSETS / "app.js").encode(), _SCRIPT),
        "/assets/app.css": File(style_sheet(_ASSETS / "app.css").encode(), "text/css; charset=utf-8"),
        "/assets/icon.svg": File((_ASSETS / "icon.svg").read_bytes(), "image/svg+xml"),
    }


@cache
def _edition() -> str:
    """Each file costs an invocation, so browsers keep them, under a folder name that a new release changes."""
    return hashlib.sha256(b"".join(file.content for file in _assets().values())).hexdigest()[:12]


def _sign_in(settings: Settings) -> dict[str, str]:
    if not settings.oidc_issuer:
        return {"auth": "token"}
    names = ("issuer", "client_id", "authorize_url", "token_url", "scope")
    return {"auth": "oidc"} | {name: getattr(settings, f"oidc_{name}") for name in names}
