import pytest
from playwright.sync_api import expect

from tests.projects import DbtProject
from tests.reports.test_retention import TEST, after_run, crm, export
from tests.service.driver import Driver, day, shop

pytestmark = pytest.mark.browser

ADDRESS = "planted@example.org"


def test_scripts_come_for_every_project_and_the_value_stays_out_of_the_browser(empty, visit, page):
    empty.main(shop("mailing"))
    Driver(empty.stack, "calls").main(DbtProject().source("calls", {"phone": "phone"}))
    main = visit("request", role="viewer")
    main.get_by_label("Value").fill(ADDRESS)
    main.get_by_role("button", name="Write the erasure script").click()
    own = main.get_by_role("region", name=empty.project)
    expect(own).to_contain_text("Recipients to tell")
    expect(main.get_by_role("region", name="calls")).to_contain_text("This project was not searched")
    with page.expect_download() as download:
        own.get_by_role("button", name="Download").click()
    script = download.value.path().read_text()
    assert ADDRESS in script
    assert 'delete from "warehouse"."analytics"."mailing"' in script
    assert "planted" not in page.evaluate("JSON.stringify([location.href, sessionStorage, localStorage])")
    main.get_by_label("Value").fill("other@example.org")
    expect(own).to_have_count(0)


def test_a_table_left_behind_is_listed_until_it_is_confirmed_as_dropped(empty, visit):
    empty.main(shop("mailing"), commit_time=day(0))
    empty.main(shop().model("scores", "select id, score from {people}"), commit_time=day(1))
    expect(visit("held?table=mailing")).to_contain_text("Left behind.")
    main = visit("where?category=email")
    expect(main.get_by_role("table", name="Linked by a person's key")).to_contain_text("scores")
    main.get_by_text("It has been dropped").click()
    main.get_by_label("How do you know?").fill("Ticket 12")
    main.get_by_role("button", name="Confirm that it was dropped").click()
    expect(main.get_by_role("heading", name="E-mail addresses: 1 table")).to_be_visible()


def test_overdue_retention_is_an_open_item_without_a_form(empty, visit, tmp_path):
    empty.main(after_run(crm(), export(crm(), tmp_path)[0][TEST], "fail", 2))
    card = visit("open-items").get_by_role("region", name="Retention that is overdue")
    expect(card).to_contain_text("Retention in history is overdue: 2 rows on 2026-03-30")
    expect(card.get_by_role("group")).to_have_count(0)
    expect(visit("record")).to_contain_text("history: 2 rows overdue on 2026-03-30")
