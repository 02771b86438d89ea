"""Keeps each service's sign-in in a file that only its user can read."""

import os
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ropagate.cli.client.settings import setting
from ropagate.digest import digest
from ropagate.errors import UnusableInput


class Login(BaseModel):
    format_version: Literal[1] = 1
    token: str
    expires_at: float
    refresh_token: str | None
    token_url: str
    client_id: str


def login_path(api_url: str) -> Path:
    folder = Path(setting("XDG_CONFIG_HOME") or "~/.config").expanduser()
    return folder / "ropagate" / f"login-{digest(api_url)[:16]}.json"


def load_login(api_url: str) -> Login | None:
    try:
        return Login.model_validate_json(login_path(api_url).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValidationError):
        raise UnusableInput(
            f"The stored sign-in {login_path(api_url)} cannot be read.", "Run `ropagate login` again."
        ) from None


def save_login(api_url: str, login: Login) -> None:
    path = login_path(api_url)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # mkstemp makes the file private before anything is in it.
        descriptor, draft = tempfile.mkstemp(dir=path.parent)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(login.model_dump_json())
        Path(draft).replace(path)
    except OSError as error:
        raise UnusableInput(
            f"The sign-in cannot be stored in {path.parent}: {error.strerror}.",
            "Set XDG_CONFIG_HOME to a folder that you can write.",
        ) from None
