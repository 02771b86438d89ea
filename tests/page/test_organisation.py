"""The overview, and the record, the map and the look-ups for all projects at once."""

import pytest
from playwright.sync_api import expect

from ropagate.service import downloads
from tests.page.reviewer import press
from tests.page.test_accessibility import check
from tests.service.driver import Driver, day
from tests.service.links.company import ADVERTISER, ADVERTISING, finance, growth, pharmacy
from tests.stack import eventually

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module", autouse=True)
def company(stack):
    for number, project in enumerate((pharmacy("id, email, diagnosis"), growth(), finance())):
        Driver(stack, project.name).main(project, commit_time=day(number))
    Driver(stack, "pharmacy").push(pharmacy("id, email, diagnosis, full_name"))
    stack.drain()


def test_the_overview_leads_to_one_record_for_all(visit, page):
    main = visit("organisation", role="viewer")
    rows = main.get_by_role("row")
    expect(rows.filter(has_text="1 question")).to_contain_text("pharmacy")
    expect(rows.filter(has_text="Reads from pharmacy")).to_contain_text("growth")
    check(page, "overview")

    main.get_by_role("link", name="Record", exact=True).click()
    expect(main.get_by_role("region", name="growth: Marketing")).to_contain_text(ADVERTISER)
    expect(main).to_contain_text("the project growth (another dbt project)")
    expect(main.get_by_role("button", name="Auditor's pack")).to_have_count(0)
    check(page, "record")
    with page.expect_download() as download:
        press(main, "CSV")
    assert download.value.suggested_filename == "all-projects-record.csv"
    assert all(name in download.value.path().read_text() for name in ("pharmacy", "growth", "finance"))

    # The audit log is of one project.
    page.get_by_role("link", name="Audit log").click()
    expect(main.get_by_label("Project")).to_have_value("finance")


def test_where_leads_to_the_map_across_projects_and_on_to_a_breach(visit, page):
    main = visit("where?project=~all&category=health")
    expect(main.get_by_role("heading", name="5 tables")).to_be_visible()
    check(page, "where")

    main.get_by_role("link", name="growth: audience").click()
    expect(main.get_by_role("button", name="finance: spend", exact=True)).to_be_visible()
    main.get_by_role("button", name="pharmacy: customers", exact=True).click()
    main.locator(".column-row", has_text="diagnosis").click()
    expect(main).to_contain_text("Tell customers about offers")
    check(page, "map")

    main.get_by_role("link", name="What did it hold").click()
    expect(main.get_by_role("heading", name="pharmacy: customers today")).to_be_visible()
    expect(main).to_contain_text(ADVERTISER)


def test_linked_projects_share_one_script(visit):
    main = visit("request?project=~all")
    main.get_by_label("Value").fill("ann@example.org")
    press(main, "Write the access script")

    expect(main.get_by_role("region", name="finance, growth, pharmacy")).to_contain_text("growth: audience")


def test_the_page_waits_for_the_map_of_a_large_organisation(visit, stack, monkeypatch):
    monkeypatch.setattr(downloads, "_MOST_TABLES", 1)
    main = visit("map?project=~all")

    eventually(lambda: stack.drain() or main.get_by_role("heading", name="5 tables").is_visible())
    assert Driver(stack).objects("exports/~all/")


def test_a_question_and_the_record_name_a_transfer_that_another_project_makes(stack, visit):
    abroad = growth(policy=ADVERTISING.replace("transfer: none", "transfer: {country: US, mechanism: scc}"))
    Driver(stack, "growth").main(abroad, commit_time=day(9))
    stack.drain()
    review = Driver(stack, "pharmacy").post("existing-reviews", activities=[]).json()["review"]
    said = "The project growth sends it on to United States"

    expect(visit("record?project=pharmacy")).to_contain_text(said)
    main = visit(f"reviews/{review['id']}")
    main.get_by_text("Evidence:").first.click()
    expect(main).to_contain_text(said)
