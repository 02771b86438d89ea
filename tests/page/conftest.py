"""Chromium, with a tab that fails its test on any error in the console."""

import os
import re
import shutil
from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

from ropagate.local.stack import LocalStack
from tests.service.driver import Driver, shop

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
_NUMBERS = count(1)

expect.set_options(timeout=_PATIENCE_MS)


@pytest.fixture(scope="module")
def tab():
    """Tests share it, as a new one costs a second."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        give_up = pytest.fail if os.environ.get("ROPAGATE_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("chromium is not on PATH; on Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_LOOPBACK_ONLY)
        opened = browser.new_context(timezone_id="UTC").new_page()
        opened.set_default_timeout(_PATIENCE_MS)
        yield opened


@pytest.fixture
def expected_failures():
    """The statuses or network errors that a test brings about. Chromium logs each to the console."""
    return []


@pytest.fixture
def page(tab, expected_failures):
    complaints = []
    listeners = {
        "console": lambda message: message.type in ("error", "warning") and complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.stack),
        "request": lambda sent: sent.url.startswith("http://127.0.0.1:") or complaints.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1360, "height": 900})
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all()
    # A later stack may get the same port.
    tab.evaluate("location.protocol === 'http:' && sessionStorage.clear()")
    tab.goto("about:blank")
    expected = [re.compile(f"Failed to load resource: .*{each}") for each in expected_failures]
    assert [each for each in complaints if not any(pattern.match(each) for pattern in expected)] == []


@pytest.fixture(scope="module")
def stack():
    """A module's tests share it, each with a project of its own. `tests.stack` has one that is fresh for each test."""
    with LocalStack(pump=False) as running:
        yield running


@pytest.fixture
def empty(stack):
    return Driver(stack, f"shop{next(_NUMBERS)}")


@pytest.fixture
def service(empty):
    empty.main(shop())
    return empty


@pytest.fixture
def visit(page, empty):
    """Opens a part of the page, or a build's review, through a link that signs in."""

    def visit(place="", role="reviewer", who="dpo@example.org"):
        path, _, query = (place if isinstance(place, str) else f"reviews/{place['review_id']}").partition("?")
        project = "" if path.partition("/")[0] in ("", "reviews") or "project=" in query else f"project={empty.project}"
        parts = filter(None, (query, project, f"token={empty.stack.token_for(who, role)}"))
        page.goto(f"{empty.stack.url}/#/{path}?{'&'.join(parts)}")
        return page.get_by_role("main")

    return visit
