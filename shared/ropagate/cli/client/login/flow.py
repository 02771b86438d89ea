"""The authorization code flow with PKCE (RFC 7636), on a loopback redirect (RFC 8252)."""

import base64
import hashlib
import secrets
import time
from collections.abc import Callable
from urllib.parse import urlencode

import msgspec
from pydantic import BaseModel, ValidationError

from ropagate.cli.client.http import exchange, json_of
from ropagate.cli.client.login.callback import REDIRECT_URI, Callback
from ropagate.cli.client.login.token_file import Login, load_login, save_login
from ropagate.cli.client.settings import checked_token, checked_url
from ropagate.errors import UnusableInput

_PROVIDER = "The sign-in provider"
_AGAIN = "Run `ropagate login` again."
_RENEW_EARLY_SECONDS = 60


class _Provider(BaseModel):
    client_id: str
    authorize_url: str
    token_url: str
    scope: str


class _Tokens(BaseModel):
    # The service takes the ID token, as only that one names the person's e-mail address.
    id_token: str
    refresh_token: str | None = None


def sign_in(api_url: str, show: Callable[[str], None]) -> Login:
    """`show` gets the person to the provider's page."""
    provider = _provider_of(api_url)
    verifier, state = secrets.token_urlsafe(64), secrets.token_urlsafe(24)
    query = {
        "response_type": "code",
        "client_id": provider.client_id,
        "redirect_uri": REDIRECT_URI,
        "scope": provider.scope,
        "state": state,
        "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"="),
        "code_challenge_method": "S256",
    }
    with Callback(state) as callback:
        show(provider.authorize_url + ("&" if "?" in provider.authorize_url else "?") + urlencode(query))
        code = callback.wait_for_code()
    grant = {"grant_type": "authorization_code", "code": code, "redirect_uri": REDIRECT_URI, "code_verifier": verifier}
    return _redeem(provider.token_url, provider.client_id, grant)


def stored_token(api_url: str) -> str | None:
    """Renewed first if it is about to expire."""
    login = load_login(api_url)
    if login and login.expires_at - _RENEW_EARLY_SECONDS < time.time():
        if not login.refresh_token:
            raise UnusableInput("The sign-in has expired.", _AGAIN)
        grant = {"grant_type": "refresh_token", "refresh_token": login.refresh_token}
        login = _redeem(login.token_url, login.client_id, grant)
        save_login(api_url, login)
    return login.token if login else None


def _provider_of(api_url: str) -> _Provider:
    config = json_of("The service", exchange("The service", "GET", f"{api_url}/config.json"))
    if isinstance(config, dict) and config.get("auth") == "token":
        raise UnusableInput("The local stack has no sign-in.", "Set ROPAGATE_TOKEN from its env file instead.")
    try:
        provider = _Provider.model_validate(config)
    except ValidationError:
        raise UnusableInput("The service names no sign-in provider.", "Check ROPAGATE_API_URL.") from None
    checked_url(provider.authorize_url, "The provider's sign-in page")
    checked_url(provider.token_url, "The provider's token endpoint")
    return provider


def _redeem(token_url: str, client_id: str, grant: dict[str, str]) -> Login:
    form = urlencode(grant | {"client_id": client_id}).encode()
    reply = exchange(_PROVIDER, "POST", token_url, {"Content-Type": "application/x-www-form-urlencoded"}, form)
    if reply.status != 200:
        if "refresh_token" in grant:
            raise UnusableInput("The sign-in has expired or was revoked.", _AGAIN)
        raise UnusableInput(
            f"{_PROVIDER} refused to issue a token: HTTP {reply.status}.",
            "Ask your admin to check that the client is a public one, with no secret, that may use PKCE.",
        )
    try:
        tokens = _Tokens.model_validate_json(reply.data)
        expires_at = float(msgspec.json.decode(base64.urlsafe_b64decode(tokens.id_token.split(".")[1] + "=="))["exp"])
    except (ValueError, LookupError, TypeError):
        raise UnusableInput(
            f"{_PROVIDER} sent no ID token.", f"{_AGAIN} If that fails, ask your admin to add the scope openid."
        ) from None
    return Login(
        token=checked_token(tokens.id_token, "The provider's token"),
        expires_at=expires_at,
        # Some providers issue a new refresh token each time, and others never.
        refresh_token=tokens.refresh_token or grant.get("refresh_token"),
        token_url=token_url,
        client_id=client_id,
    )
