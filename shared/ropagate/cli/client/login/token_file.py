"""Keeps each service's sign-in in a file that only its user can read."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ropagate.cli.client.settings import setting
from ropagate.cli.files.writing import write_whole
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
    try:
        write_whole(login_path(api_url), login.model_dump_json().encode(), private=True)
    except UnusableInput as error:
        raise UnusableInput(
            f"The sign-in cannot be stored. {error.cause}", "Set XDG_CONFIG_HOME to a folder that you can write."
        ) from None
