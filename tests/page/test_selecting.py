"""A reviewer approves only what she sees."""

import pytest
from playwright.sync_api import expect

from tests.page.reviewer import office, outcomes, press, question
from tests.projects import DbtProject
from tests.service.driver import POLICY

pytestmark = pytest.mark.browser


def test_a_decision_covers_only_what_the_search_shows(empty, visit, page):
    def project(*models):
        columns = {f"c{number}": ("email", "name", "phone", "address")[number % 4] for number in range(100)}
        built = DbtProject().source("people", columns).policy(POLICY).model("one", "select 1 as n")
        for name in models:
            built.model(name, "select * from {people}")
        return built

    empty.main(project())
    build = empty.push(project("copy"))
    main = visit(build)
    expect(main).to_contain_text("It covers 100 changes")
    main.get_by_label("Search").fill("emails copy.c4")
    main.get_by_label("Reason").fill("For receipts.")
    page.reload()
    expect(main).to_contain_text("It leaves out 96 changes that the search hides.")
    press(main, "Approve 4 changes")
    expect(main).to_contain_text("You approved 4 changes.")
    approved = {view["change"]["column"] for view in empty.review(build)["changes"] if view["status"] == "approved"}
    assert approved == {"c4", "c40", "c44", "c48"}
    expect(main.get_by_role("button", name="Approve")).to_be_disabled()


def test_her_selection_and_reason_follow_two_revisions_and_what_is_new_is_marked(empty, visit):
    empty.main(office())
    main = visit(empty.push(office("mailing", "greeting")))
    question(main, "greeting").get_by_role("checkbox").uncheck()
    main.get_by_label("Reason").fill("Only the mailing.")

    empty.push(office("mailing", "greeting", "letters"))
    newest = empty.push(office("mailing", "greeting", "care"))
    visit(newest)
    expect(question(main, "care").locator(".headline")).to_contain_text("New")
    expect(question(main, "greeting").locator(".headline")).not_to_contain_text("New")
    press(main, "Approve 1 question")
    expect(main).to_contain_text("You approved 1 question. Still to decide: 2 questions.")
    review = empty.review(newest)
    assert outcomes(review) == {("mailing", "approved"), ("greeting", "pending"), ("care", "pending")}
    assert review["decisions"][0]["reason"] == "Only the mailing."


def test_an_obligation_typed_for_one_question_does_not_replace_that_of_another(empty, visit):
    gap = {"mailing": {"retention_days": None}}
    empty.main(office(**gap))
    build = empty.push(office("mailing", "greeting", **gap))
    main = visit(build)
    press(question(main, "mailing"), "Decide only this question")
    main.get_by_label("Retention", exact=True).fill("30")
    press(question(main, "greeting"), "Decide only this question")
    main.get_by_label("Reason").fill("For the letterhead.")

    main.get_by_label("Approve on other obligations").check()
    expect(main).to_contain_text("The stated retention of “Greeting” is 6 years. For these changes it becomes 30 days.")
    press(main, "Approve 1 question")
    expect(main.get_by_label("I have read this")).to_be_focused()

    main.get_by_label("Approve on other obligations").uncheck()
    press(main, "Approve 1 question")
    expect(main).to_contain_text("You approved 1 question.")
    assert not any(empty.review(build)["decisions"][0]["obligations"].values())


def test_a_safeguard_that_does_not_exist_and_an_endless_period_are_named_before_sending(empty, visit):
    gaps = {"mailing": {"retention_days": None, "transfer": None}}
    empty.main(office(**gaps))
    build = empty.push(office("mailing", **gaps))
    main = visit(build)
    main.get_by_label("Reason").fill("For the newsletter.")
    main.get_by_label("Retention", exact=True).fill("36500")
    main.get_by_label("Unit", exact=True).select_option("years")
    expect(main).to_contain_text("At most 200 years.")
    main.get_by_label("Retention", exact=True).fill("6")
    main.get_by_label("Unit", exact=True).select_option("months")

    main.get_by_label("Does it leave the EEA?").select_option("abroad")
    main.get_by_label("Country").select_option(label="China")
    main.get_by_label("Safeguard").select_option("adequacy")
    expect(main).to_contain_text("China has no adequacy decision")
    press(main, "Approve")
    expect(main.get_by_label("Safeguard")).to_be_focused()

    main.get_by_label("Country").select_option(label="Japan")
    press(main, "Approve")
    expect(main).to_contain_text("Retention6 monthsTransferJapan, under an adequacy decision")


def test_the_reason_is_in_sight_and_its_column_scrolls_with_the_page(empty, visit, page):
    empty.main(office().policy("{}"))
    page.set_viewport_size({"width": 1280, "height": 640})
    main = visit(empty.push(office("care").policy("{}")))
    expect(main.get_by_label("Reason")).to_be_in_viewport(ratio=1)
    page.keyboard.press("End")
    expect(main.get_by_role("button", name="Approve")).to_be_in_viewport()
    assert main.locator(".deciding").evaluate("column => column.scrollHeight - column.clientHeight") == 0
