"""Sign-in and renewal against a provider that others wrote, with signed tokens and the real API function."""

import json
import os
import socket
import subprocess
import webbrowser
from contextlib import suppress

import pytest
import urllib3
from playwright.sync_api import expect

from ropagate.cli.client.login import callback, flow
from ropagate.cli.client.login.token_file import load_login
from ropagate.local.api_gateway import Gateway
from ropagate.local.lambdas import cold_start
from tests.deployed.tools import TOOLS, environment, install
from tests.page.conftest import tab  # noqa: F401
from tests.projects import ropagate
from tests.stack import eventually, stack  # noqa: F401

pytestmark = pytest.mark.deployed

PERSON = "dpo@example.org"
# API Gateway's part, in the provider's environment: the claims of a token whose signature holds.
VERIFY = """
import json, sys
from joserfc import jwk, jwt
print(json.dumps(jwt.decode(sys.argv[1], jwk.KeySet.import_key_set(json.load(sys.stdin))).claims))
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Provider:
    def __init__(self, url, python):
        self.url, self._python, self._verified = url, python, {}

    def discovery(self):
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"{self.url}/.well-known/openid-configuration", retries=False).json()

    def set_groups(self, *groups):
        claims = {"email": PERSON, "email_verified": True, "groups": groups}
        urllib3.request("PUT", f"{self.url}/users/{PERSON}", json=claims)

    def revoke(self):
        urllib3.request("POST", f"{self.url}/users/{PERSON}/revoke-tokens")

    def sign_in(self, page):
        back = urllib3.request("POST", page, fields={"sub": PERSON}, redirect=False).headers["Location"]
        urllib3.request("GET", back)

    def authorizer(self, route, request, _access_key):
        if route.authorization == "NONE":
            return {}
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self._verified:
            keys = urllib3.request("GET", self.discovery()["jwks_uri"]).data
            done = subprocess.run([self._python, "-c", VERIFY, token], input=keys, capture_output=True)
            self._verified[token] = json.loads(done.stdout or "{}")
        claims = self._verified[token]
        if claims.get("iss") != self.url:
            return None
        flat = {name: f"[{' '.join(each)}]" if isinstance(each, list) else str(each) for name, each in claims.items()}
        return {"jwt": {"claims": flat, "scopes": None}}


@pytest.fixture(scope="module")
def running_provider(python_313):
    # The provider uses properties that later releases of authlib have dropped.
    programs = install(TOOLS / "oidc", "oidc-provider-mock==0.4.8", "authlib==1.8.*", python=python_313)
    port = free_port()
    # Tokens so short-lived that both clients renew them before every call.
    command = [programs / "oidc-provider-mock", "--port", str(port), "--token-max-age", "25"]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as process:
        try:
            provider = Provider(f"http://127.0.0.1:{port}", programs / "python")
            eventually(lambda: process.poll() is not None or provider.discovery())
            assert process.poll() is None
            yield provider
        finally:
            process.terminate()


@pytest.fixture
def provider(running_provider, stack, monkeypatch, tmp_path):  # noqa: F811
    found, port = running_provider.discovery(), free_port()
    # The stack puts the environment back.
    os.environ.update(
        ROPAGATE_OIDC_ISSUER=found["issuer"],
        ROPAGATE_OIDC_AUTHORIZE_URL=found["authorization_endpoint"],
        ROPAGATE_OIDC_TOKEN_URL=found["token_endpoint"],
        ROPAGATE_OIDC_CLIENT_ID="ropagate",
        ROPAGATE_OIDC_GROUPS_CLAIM="groups",
        ROPAGATE_TOKEN="",
        XDG_CONFIG_HOME=str(tmp_path),
    )
    cold_start()
    monkeypatch.setattr(Gateway, "_authorize", running_provider.authorizer)
    monkeypatch.setattr(webbrowser, "open", running_provider.sign_in)
    monkeypatch.setattr(callback, "PORT", port)
    monkeypatch.setattr(flow, "REDIRECT_URI", f"http://127.0.0.1:{port}/callback")
    running_provider.set_groups("Salesforce Admin", "reviewer")
    return running_provider


def test_the_command_line_signs_in_and_renews_until_the_provider_refuses(provider, stack):  # noqa: F811
    assert ropagate("login").stdout == f"Signed in as {PERSON} (reviewer).\n"
    first = load_login(stack.url).token
    assert ropagate("reviews").exit_code == 0
    assert load_login(stack.url).token != first

    provider.set_groups("Salesforce Admin")
    assert "have no role" in ropagate("reviews").stderr
    provider.revoke()
    result = ropagate("reviews")
    assert (result.exit_code, "expired or was revoked" in result.stderr) == (2, True)


def test_the_page_signs_in_and_renews_until_the_provider_refuses(provider, stack, tab):  # noqa: F811
    grants = []
    tab.on("request", lambda sent: sent.url.endswith("/oauth2/token") and grants.append(sent.post_data_json))
    tab.route("https://**", lambda route: route.abort())
    tab.goto(stack.url)
    tab.locator("input[name=sub]").first.fill(PERSON)
    tab.locator("input[name=sub]").first.press("Enter")
    expect(tab.get_by_role("banner")).to_contain_text(PERSON)
    assert [grant["grant_type"] for grant in grants[:2]] == ["authorization_code", "refresh_token"]

    provider.revoke()
    tab.reload()
    expect(tab.get_by_role("main")).to_contain_text("Your session has ended.")
