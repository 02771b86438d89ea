import base64
import hashlib
import json
import socket
import time
import webbrowser
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import urllib3

from ropagate.cli.client.login import callback
from ropagate.cli.client.login import flow as sign_in
from ropagate.cli.client.login.token_file import login_path
from ropagate.local.template import Template
from tests.mock_server import MockServer, Reply
from tests.projects import ropagate

REGISTERED_URI = callback.REDIRECT_URI


def unpadded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Provider:
    """The service and its provider in one. It holds the client to PKCE, as Cognito does."""

    def __init__(self):
        self.server = MockServer(self.answer)
        self.lifetime, self.issued, self.refresh_token = 3600, [], "refresh"
        self.outcome = {"code": "the-code"}

    def browse(self, page):
        self.asked = dict(parse_qsl(urlsplit(page).query))
        back = self.asked["redirect_uri"]
        assert urllib3.request("GET", f"{back}?code=stale&state=another").status == 404
        urllib3.request("GET", f"{back}?{urlencode(self.outcome | {'state': self.asked['state']})}")

    def answer(self, request):
        if request.path == "/config.json":
            urls = {"authorize_url": f"{self.server.url}/authorize?tenant=1", "token_url": f"{self.server.url}/token"}
            return Reply({"auth": "oidc", "client_id": "cli", "scope": "openid email", **urls})
        if request.path == "/token":
            return self.tokens(request.form)
        if request.headers["Authorization"] != f"Bearer {self.issued[-1]}":
            return Reply({"message": "Unauthorized"}, 401)
        return Reply({"name": "dpo@example.com", "role": "reviewer"} if request.path == "/api/me" else {"items": []})

    def tokens(self, form):
        if form["grant_type"] == "refresh_token":
            is_valid, more = form["refresh_token"] == self.refresh_token, {}
        else:
            proof = (
                form["code"],
                form["redirect_uri"],
                unpadded(hashlib.sha256(form["code_verifier"].encode()).digest()),
            )
            is_valid = proof == ("the-code", self.asked["redirect_uri"], self.asked["code_challenge"])
            more = {"refresh_token": self.refresh_token}
        if not is_valid or form["client_id"] != "cli":
            return Reply({"error": "invalid_grant"}, 400)
        claims = unpadded(json.dumps({"exp": time.time() + self.lifetime}).encode())
        self.issued.append(f"header.{claims}.{len(self.issued)}")
        return Reply({"id_token": self.issued[-1], "access_token": "not-for-the-service", **more})


@pytest.fixture
def provider(setenv, monkeypatch):
    # The real port may be taken on a developer's machine.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setattr(callback, "PORT", port)
    monkeypatch.setattr(sign_in, "REDIRECT_URI", f"http://127.0.0.1:{port}/callback")
    provider = Provider()
    monkeypatch.setattr(webbrowser, "open", provider.browse)
    with provider.server:
        setenv(ROPAGATE_API_URL=provider.server.url)
        yield provider


def test_the_template_registers_the_redirect():
    [client] = (
        Template("http://127.0.0.1", {"AdminEmail": "a@example.com"}).resources("AWS::Cognito::UserPoolClient").values()
    )
    assert REGISTERED_URI in client["CallbackURLs"]


def test_a_sign_in_is_kept_privately_and_used_by_later_commands(provider):
    result = ropagate("login")
    assert (result.exit_code, result.stdout) == (0, "Signed in as dpo@example.com (reviewer).\n")
    assert (provider.asked["code_challenge_method"], provider.asked["tenant"]) == ("S256", "1")
    assert provider.issued[0] not in result.output
    assert login_path(provider.server.url).stat().st_mode & 0o077 == 0
    assert ropagate("reviews").exit_code == 0
    assert len(provider.issued) == 1


def test_a_sign_in_is_never_shown_to_another_service(provider):
    ropagate("login")
    with MockServer() as other:
        assert ropagate("reviews", env={"ROPAGATE_API_URL": other.url}).exit_code == 2
    assert other.requests == []


def test_an_expired_token_is_renewed_until_the_provider_refuses(provider):
    provider.lifetime = 0
    ropagate("login")
    assert [ropagate("reviews").exit_code for _ in range(2)] == [0, 0]
    assert len(provider.issued) == 3
    provider.refresh_token = "revoked"
    result = ropagate("reviews")
    assert (result.exit_code, "ropagate login" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("outcome", "said"),
    [({"error": "access_denied"}, "access_denied"), ({"code": "wrong"}, "refused to issue a token")],
)
def test_a_refused_sign_in_stores_nothing(provider, outcome, said):
    provider.outcome = outcome
    result = ropagate("login")
    assert (result.exit_code, said in result.stderr) == (2, True)
    assert not login_path(provider.server.url).exists()


def test_nobody_signing_in_is_a_time_out(provider, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda _: False)
    monkeypatch.setattr(callback, "WAIT_SECONDS", 0)
    result = ropagate("login")
    assert (result.exit_code, "/authorize?" in result.stderr) == (3, True)


def test_a_taken_port_is_named(provider):
    with socket.create_server(("127.0.0.1", callback.PORT)):
        result = ropagate("login")
    assert (result.exit_code, f"port {callback.PORT}" in result.stderr) == (2, True)


def test_a_damaged_token_file_is_mended_by_signing_in_again(provider):
    ropagate("login")
    login_path(provider.server.url).write_text("{")
    assert "ropagate login" in ropagate("reviews").stderr
    assert [ropagate(command).exit_code for command in ("login", "reviews")] == [0, 0]


def test_the_local_stack_points_to_its_token(provider):
    provider.server.queued = [Reply({"auth": "token"})]
    assert "ROPAGATE_TOKEN" in ropagate("login").stderr
