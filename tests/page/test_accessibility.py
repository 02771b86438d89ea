"""axe finds nothing serious on any screen, on a desktop in daylight or on a phone in the dark."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import ropagate.local
from tests.page.reviewer import NO_HEALTH, fingerprints, office, press, question

pytestmark = pytest.mark.browser

EXAMPLE = Path(ropagate.local.__file__).parent / "example"
DEVICES = {"dark": {"width": 390, "height": 844}, "light": {"width": 1360, "height": 900}}


def check(page, screen):
    for scheme, size in DEVICES.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], (screen, scheme)


def test_the_screens_of_the_example_project(empty, visit, page):
    def artifacts(name):
        return {file.name: file.read_bytes() for file in (EXAMPLE / name).iterdir()}

    page.goto(empty.stack.url)
    expect(page.get_by_label("Token")).to_be_visible()
    check(page, "sign-in")

    empty.main(artifacts("before"))
    build = empty.push(artifacts("after"), "send-emails", author="engineer@example.org", pull_request="42")
    landmarks = {
        f"reviews/{build['review_id']}": "What really ran",
        "": "asked by",
        "map?table=model.pharmacy.newsletter_audience": "Gets data from",
        "where?category=email": "Find the person by",
        "request": "Kind of identifier",
        "held?table=newsletter_audience": "Data subjects",
        "record": "Who is responsible",
        "audit": "Entry 1",
    }
    for path, landmark in landmarks.items():
        expect(visit(path)).to_contain_text(landmark)
        check(page, path.partition("?")[0].partition("/")[0] or "inbox")


def test_the_screens_of_a_review_that_is_decided_in_parts(empty, visit, page):
    gaps = {name: {"retention_days": None, "transfer": None} for name in ("collection", "letters")}
    empty.main(office(**gaps))
    build = empty.push(office("mailing", "greeting", "letters", "care", **gaps), pull_request="43")
    empty.approve(build, changes=fingerprints(empty.review(build), "mailing"))
    empty.reject(build, changes=fingerprints(empty.review(build), "care"))
    main = visit(build, role="admin")
    question(main, "letters").get_by_text("Evidence").click()
    main.get_by_text("Revoke this decision").first.click()
    main.get_by_text("Emergency override").click()
    main.get_by_label("Comment").fill("Who asked for the letters?")
    press(main, "Add comment")
    expect(main).to_contain_text("Your comment is added.")
    expect(main).to_contain_text("What really ran")
    check(page, "questions")

    empty.approve(empty.push(office("greeting", **gaps), "greet"))
    expect(visit("?status=closed")).to_contain_text("decided by")
    check(page, "closed")

    visit("open-items").get_by_text("Answer for").click()
    check(page, "open-items")


def test_the_screens_of_a_broken_rule(empty, visit, page):
    empty.main(office(rules=NO_HEALTH))
    expect(visit(empty.push(office("letters", "care", rules=NO_HEALTH)))).to_contain_text("What really ran")
    check(page, "forbidden")
