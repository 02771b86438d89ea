"""A reviewer's words and her own acts are never lost or denied."""

import pytest
from playwright.sync_api import expect

from tests.page.reviewer import fingerprints, office, outcomes, press, question
from tests.service.driver import shop

pytestmark = pytest.mark.browser


def test_a_stale_decision_is_explained_and_loses_nothing_typed(empty, visit, expected_failures):
    expected_failures.append(409)
    empty.main(office())
    build = empty.push(office("mailing", "greeting", "care"))
    main = visit(build)
    main.get_by_label("Reason").fill("Weighed with care.")

    empty.approve(build, changes=fingerprints(empty.review(build), "care"))
    press(main, "Approve 3 questions")
    expect(main).to_contain_text("Nothing was saved. While you were reading, officer@example.com approved some of it.")

    newer = empty.push(office("mailing", "greeting", "care", "letters"))
    press(main, "Approve 2 questions")
    expect(main).to_contain_text("the engineers revised their change")
    main.get_by_role("link", name="Open the newer review").click()
    expect(main.get_by_label("Reason")).to_have_value("Weighed with care.")

    empty.reject(newer)
    press(main, "Approve 2 questions")
    expect(main).to_contain_text("officer@example.com rejected it.")
    expect(main.get_by_text("Weighed with care.")).to_be_visible()
    assert "dpo@example.org" not in [each["reviewer"] for each in empty.review(newer)["decisions"]]


def test_a_text_stays_in_sight_when_a_colleague_takes_its_form_away(service, visit, expected_failures):
    expected_failures.append(409)
    build = service.push(shop("mailing"))
    main = visit(build)
    main.get_by_label("Reason").fill("A long thought.")
    service.approve(build)
    main.get_by_label("Comment").fill("Is there consent?")
    press(main, "Add comment")
    expect(main.get_by_text("A long thought.")).to_be_visible()
    press(main, "Discard it")

    main.get_by_text("Revoke this decision").click()
    main.get_by_label("Why revoke it?").fill("There is no consent.")
    service.revoke(build)
    press(main, "Revoke")
    expect(main).to_contain_text("officer@example.com revoked a decision")
    expect(main.get_by_text("There is no consent.")).to_be_visible()
    expect(main.get_by_label("Reason")).to_have_value("")


def test_a_pasted_reason_that_is_too_long_is_kept_whole_and_named(service, visit, page):
    main = visit(service.push(shop("mailing")))
    main.get_by_label("Reason").focus()
    page.keyboard.insert_text("x" * 4012)
    press(main, "Approve")
    expect(main).to_contain_text("This is 12 characters over the limit of 4,000.")
    expect(main.get_by_label("Reason")).to_have_value("x" * 4012)
    expect(main.get_by_label("Reason")).to_be_focused()


def lose_the_answer(route):
    route.fetch()
    route.abort()


def test_an_approval_whose_answer_is_lost_is_looked_up(service, visit, page, expected_failures):
    expected_failures.append("ERR_FAILED")
    main = visit(service.push(shop("mailing")))
    main.get_by_label("Reason").fill("They signed up.")
    page.route("**/decisions", lose_the_answer)
    press(main, "Approve")
    expect(main).to_contain_text("You approved this change.")


def test_an_approval_that_is_edited_after_the_line_was_cut_is_not_denied(service, visit, page, expected_failures):
    expected_failures.append("ERR_FAILED")
    build = service.push(shop("mailing"))
    main = visit(build)
    main.get_by_label("Reason").fill("They signed up.")
    expect(main).to_contain_text("What really ran")
    page.route("**/api/**", lose_the_answer)
    press(main, "Approve")
    expect(main).to_contain_text("it may or may not have been saved")

    page.unroute("**/api/**")
    main.get_by_label("Reason").fill("They signed up, twice.")
    press(main, "Approve")
    expect(main).to_contain_text("Your decision was saved the first time")
    expect(main.get_by_text("They signed up, twice.")).to_be_visible()
    assert [each["reason"] for each in service.review(build)["decisions"]] == ["They signed up."]


def test_an_act_clears_the_last_ones_message_and_leaves_open_what_was_open(empty, visit, page, expected_failures):
    expected_failures.append("ERR_FAILED")
    empty.main(office())
    main = visit(empty.push(office("mailing", "greeting", "care")))
    question(main, "care").get_by_text("Evidence").click()
    main.get_by_label("Comment").fill("Looking at it.")
    press(main, "Add comment")
    expect(main).to_contain_text("Your comment is added.")
    expect(question(main, "care").get_by_role("img")).to_be_visible()

    page.route("**/decisions", lambda route: route.abort())
    main.get_by_label("Reason").fill("Fine.")
    press(main, "Approve 3 questions")
    expect(main).to_contain_text("No answer came")
    expect(main).not_to_contain_text("Your comment is added.")
    press(main, "Add comment")
    expect(main).not_to_contain_text("No answer came")


def test_reviewers_who_decide_different_questions_do_not_conflict(empty, visit):
    empty.main(office())
    build = empty.push(office("mailing", "greeting"))
    main = visit(build)
    press(question(main, "mailing"), "Decide only this question")
    main.get_by_label("Reason").fill("They signed up.")
    empty.reject(build, changes=fingerprints(empty.review(build), "greeting"))
    press(main, "Approve 1 question")
    expect(main).to_contain_text("You approved 1 question.")
    assert outcomes(empty.review(build)) == {("mailing", "approved"), ("greeting", "rejected")}
