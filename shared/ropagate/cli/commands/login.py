"""`ropagate login`."""

import webbrowser

import click

from ropagate.cli.client.api import Api, read_as
from ropagate.cli.client.login.flow import sign_in
from ropagate.cli.client.login.token_file import login_path, save_login
from ropagate.cli.client.settings import api_url, setting
from ropagate.cli.output import note, print_text
from ropagate.service.schemas.common import Person


@click.command()
def command() -> None:
    """Sign in to the service at ROPAGATE_API_URL, in your browser."""
    url = api_url()
    login = sign_in(url, _show)
    person = read_as(Person, Api(url, login.token).get("/api/me"))
    save_login(url, login)
    print_text(f"Signed in as {person.name} ({person.role}).")
    note(f"To sign out, delete {login_path(url)}.")
    if setting("ROPAGATE_TOKEN"):
        note("ROPAGATE_TOKEN is set, and is used in place of this sign-in until you unset it.")


def _show(page: str) -> None:
    note(f"Sign in here, if no browser opens:\n{page}")
    webbrowser.open(page)
