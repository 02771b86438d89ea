import re
from collections import Counter
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ropagate.aws.api.page_bundle import script
from ropagate.aws.api.public import PAGE


def test_browsers_may_keep_the_assets_of_one_release_but_never_the_page(empty):
    page = empty.fetch("/", token="")
    start = re.search(r'src="(/assets/(\w+)/start.js)"', page.data.decode())
    kept = empty.fetch(start[1], token="")
    assert page.headers["Cache-Control"] == "no-store"
    assert (kept.data, "immutable" in kept.headers["Cache-Control"]) == ((PAGE / "assets/start.js").read_bytes(), True)
    assert empty.fetch(start[1].replace(start[2], "0" * 12), token="").status == 404
    assert empty.fetch("/assets/start.js", token="").headers["Cache-Control"] == "no-store"


def test_no_script_turns_text_into_markup_or_code():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|setHTML|DOMParser|document\.write|\beval\(")
    scripts = {file.name: file.read_text() for file in PAGE.rglob("*.js")}
    assert "dom.js" in scripts
    assert [name for name, text in scripts.items() if sinks.search(text)] == []


def test_syntax_that_cannot_be_joined_is_refused(tmp_path):
    (tmp_path / "app.js").write_text("export let count = 0;")
    with pytest.raises(ValueError, match="export let count"):
        script(tmp_path / "app.js")


@pytest.mark.browser
def test_the_page_loads_in_few_requests_although_each_is_throttled_once(service, visit, page, expected_failures):
    expected_failures.append(503)
    asked = Counter()

    def throttle(route):
        name = urlsplit(route.request.url).path.rpartition("/")[2]
        asked[name] += 1
        if asked[name] == 1 and name not in ("", "start.js", "icon.svg"):
            route.fulfill(status=503, content_type="text/css" if name.endswith("css") else "text/javascript", body="")
        else:
            route.continue_()

    page.route("**/*", throttle)
    expect(visit()).to_contain_text("Nothing is waiting for you")
    expect(page.get_by_role("banner")).to_have_css("display", "flex")
    assert {name for name in asked if name.endswith((".js", ".css"))} == {"start.js", "app.js", "app.css"}
