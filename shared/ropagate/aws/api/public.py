"""What is served without sign-in: the page's files, its sign-in settings and the OpenAPI document."""

import hashlib
import json
from functools import cache
from pathlib import Path

from ropagate.aws.api.openapi import openapi_document
from ropagate.aws.api.replies import JSON, File
from ropagate.aws.settings import Settings
from ropagate.service.errors import NotFound

PAGE = Path(__file__).parents[2] / "page"

_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".woff2": "font/woff2",
}


def public_file(path: str, settings: Settings) -> File:
    if path == "/config.json":
        return File(json.dumps(_sign_in(settings)).encode(), JSON)
    if path == "/openapi.json":
        return File(openapi_document().encode(), JSON)
    edition = f"/assets/{_edition()}/"
    if file := _page_files().get("/index.html" if path == "/" else path.replace(edition, "/assets/", 1)):
        content = file.read_bytes()
        if file.suffix == ".html":
            content = content.replace(b'"/assets/', f'"{edition}'.encode())
        return File(content, _MEDIA_TYPES[file.suffix], is_immutable=path.startswith(edition))
    raise NotFound("There is no such file.", "The review page is at /, and the API is described at /openapi.json.")


@cache
def _page_files() -> dict[str, Path]:
    """A request only ever picks from this list, so no path can lead out of the folder."""
    return {f"/{file.relative_to(PAGE).as_posix()}": file for file in PAGE.rglob("*") if file.suffix in _MEDIA_TYPES}


@cache
def _edition() -> str:
    """Each file costs an invocation, so browsers keep them, under a folder name that a new release changes."""
    return hashlib.sha256(b"".join(file.read_bytes() for _, file in sorted(_page_files().items()))).hexdigest()[:12]


def _sign_in(settings: Settings) -> dict[str, str]:
    if not settings.oidc_issuer:
        return {"auth": "token"}
    names = ("issuer", "client_id", "authorize_url", "token_url", "scope")
    return {"auth": "oidc"} | {name: getattr(settings, f"oidc_{name}") for name in names}
