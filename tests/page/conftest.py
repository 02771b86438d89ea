"""Chromium, and tabs in it that fail their test on any error in the console."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.driver import empty, service  # noqa: F401

_LOOPBACK_ONLY = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# It only keeps a fault from hanging the suite.
_PATIENCE_MS = 60_000

expect.set_options(timeout=_PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        give_up = pytest.fail if os.environ.get("ROPAGATE_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("chromium is not on PATH; on Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_LOOPBACK_ONLY)


@pytest.fixture
def expected_failures():
    """The statuses or network errors that a test brings about. Chromium logs each to the console."""
    return []


@pytest.fixture
def page(browser, expected_failures):
    complaints = []
    context = browser.new_context(viewport={"width": 1360, "height": 900}, timezone_id="UTC")
    context.set_default_timeout(_PATIENCE_MS)
    context.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
    context.on("weberror", lambda error: complaints.append(error.error.stack))
    context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or complaints.append(sent.url))
    yield context.new_page()
    context.close()
    expected = [re.compile(f"Failed to load resource: .*{each}") for each in expected_failures]
    assert [each for each in complaints if not any(pattern.match(each) for pattern in expected)] == []


@pytest.fixture
def visit(page, empty):  # noqa: F811
    """Opens a part of the page through a link that signs in."""

    def visit(path="", role="reviewer", who="dpo@example.org"):
        page.goto(f"{empty.stack.url}/#/{path}{'&' if '?' in path else '?'}token={empty.stack.token_for(who, role)}")
        return page.get_by_role("main")

    return visit
