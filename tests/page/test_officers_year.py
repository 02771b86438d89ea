from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from ropagate.reports.pack import check_pack
from ropagate.service.store.audit import verify_export
from tests.page.reviewer import office, press
from tests.page.test_accessibility import check
from tests.projects import PEOPLE
from tests.service.driver import shop

pytestmark = pytest.mark.browser


@pytest.fixture(autouse=True)
def _set_the_clock_back(empty):
    yield
    empty.travel(days=0)


def test_the_first_review_then_the_one_a_year_later_then_the_pack(service, visit, page):
    main = visit("due")
    press(main, "Review existing flows")
    expect(main).to_contain_text("An existing use of health data in “Marketing”")
    main.get_by_label("Reason").fill("All are needed.")
    press(main, "Approve 2 questions")
    expect(main).to_contain_text("You approved")
    service.approve(service.main(shop("mailing")), standing=True)
    service.travel(days=366)
    service.sweep()
    expect(visit("due")).to_contain_text("Ended on")
    check(page, "due")
    visit("").get_by_role("link", name="Regular review of").click()
    expect(main).to_contain_text("Tables: added mailing.")
    main.get_by_label("What you checked").fill("Still as it should be.")
    main.get_by_label("Renew the standing approval").check()
    press(main, "Mark as reviewed")
    expect(main).to_contain_text("It is next due on")
    assert [each["has_ended"] for each in service.get("due")["standing_approvals"]] == [False]
    expect(visit("audit")).to_contain_text("reviews “Marketing” as a whole · renews 1 standing approval")
    expect(main.get_by_role("listitem").filter(has_text="Still as it should be.")).to_contain_text(
        "Regular review done"
    )
    expect(visit("record")).to_contain_text("All reviewed")
    with page.expect_download() as download:
        press(main, "Auditor's pack")
    assert check_pack(download.value.path().read_bytes(), verify_export).decisions == 3
    assert b"approves no flow" in ZipFile(download.value.path()).read("record.html")
    expect(main).to_contain_text("Send it separately from the pack.")


def test_what_is_left_of_the_first_review_is_counted_in_the_inbox_and_the_overview(service, visit):
    main = visit("due")
    press(main, "Review existing flows")
    main.get_by_role("button", name="Decide only this question").first.click()
    main.get_by_label("Reason").fill("Not needed.")
    press(main, "Reject 1 question")
    expect(main).to_contain_text("ask the engineers to remove this use")
    expect(visit("").get_by_text("Nobody has reviewed")).to_have_count(1)
    expect(visit("organisation")).to_contain_text("1 about existing flows")


def test_a_regular_review_is_not_given_for_what_she_has_not_seen_and_her_words_stay(
    service, visit, page, expected_failures
):
    expected_failures.append(409)
    service.post("activity-reviews", activity="marketing", reason="The first.")
    service.travel(days=366)
    service.sweep()
    (task,) = service.get("reviews", status="pending")["items"]
    main = visit(f"reviews/{task['id']}")
    main.get_by_label("What you checked").fill("Nothing has changed.")
    service.main(shop("mailing"))
    press(main, "Mark as reviewed")
    expect(main).to_contain_text("While you were reading, it changed.")
    expect(main).to_contain_text("Tables: added mailing.")
    check(page, "regular review")
    service.post("activity-reviews", activity="marketing", reason="Checked.")
    press(main, "Mark as reviewed")
    expect(main).to_contain_text("officer@example.com reviewed it")
    expect(main.locator(".notice blockquote")).to_have_text("Nothing has changed.")
    assert service.get("due")["activities"][0]["reviewer"] == "officer@example.com"


def test_an_answer_holds_for_every_ticked_category_and_can_be_corrected(empty, visit, page):
    email = {"gdpr_category": "email", "legal_basis": "contract", "retention": "1 year"}
    policy = "activities: {news: {select: [list], purpose: News}}"
    empty.main(
        shop(policy=policy, people=PEOPLE | {"email": email}).model("list", "select email, full_name from {people}")
    )
    main = visit("open-items")
    news = main.get_by_role("region", name="News")
    news.get_by_text("Answer for 2 categories").click()
    news.get_by_label("Legal basis").select_option("legitimate_interests")
    news.get_by_label("Retention", exact=True).fill("90")
    news.get_by_label("Does it leave").select_option("none")
    news.get_by_label("Reason").fill("The schedule.")
    press(news, "Save answer")
    expect(main.locator(".notice.good")).to_contain_text("It raises a further point")
    answers = main.get_by_role("region", name="Answers")
    answers.get_by_text("Correct it").last.click()
    answers.get_by_label("Retention", exact=True).fill("9")
    answers.get_by_label("Reason").fill("A typing error.")
    answers.get_by_label("Does it leave").select_option("abroad")
    answers.get_by_label("Country").select_option("CN")
    answers.get_by_label("Safeguard").select_option("adequacy")
    expect(answers).to_contain_text("China has no adequacy decision")
    answers.get_by_label("Does it leave").select_option("")
    press(answers, "Save correction")
    expect(main).to_contain_text("Your answer is saved.")
    uses = empty.get("record")["activities"][0]["uses"]
    assert sorted(each["obligations"]["retention_days"] for each in uses) == [9, 90]


def test_a_pull_request_that_only_breaks_a_rule_is_seen_and_closed(empty, visit, page):
    rules = {"inside": {"categories": ["article_9"], "recipients": "outside"}}
    empty.main(office(rules=rules))
    main = visit(empty.push(office("care", rules=rules, care={"recipients": [{"name": "Mailer", "outside": True}]})))
    expect(main).to_contain_text("Nobody can approve this")
    check(page, "only forbidden")
    main.get_by_label("Reason").fill("The board decided so.")
    press(main, "Reject")
    expect(main).to_contain_text("You rejected this.")
