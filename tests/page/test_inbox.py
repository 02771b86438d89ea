import re

import pytest
from playwright.sync_api import expect

from tests.page.reviewer import fingerprints, office, outcomes, press, question
from tests.service.driver import POLICY, Driver, shop
from tests.stack import stack  # noqa: F401

pytestmark = pytest.mark.browser

OUTSIDE = POLICY + "    recipients: [{name: Mail provider, outside: true}]\n"


def test_the_inbox_puts_article_9_data_first_and_then_outside_recipients(service, visit):
    service.push(shop("greeting"))
    for name, model, policy in (("agency", "mailing", OUTSIDE), ("clinic", "care", POLICY)):
        other = Driver(service.stack, name)
        other.main(shop(policy=policy))
        other.push(shop(model, policy=policy))
    rows = visit().get_by_role("listitem")
    expect(rows).to_contain_text(["Health dataArticle 9 data", "E-mail addressesLeaves the organisation", "Names"])


def test_a_rejected_change_that_was_merged_stays_in_the_inbox_until_it_is_removed(service, visit, page):
    service.reject(service.main(shop("greeting")))
    merge = service.main(shop("greeting", "mailing", "care"))
    service.reject(merge, changes=fingerprints(service.review(merge), "mailing"))
    service.main(shop("greeting", "mailing"))
    rows = visit().get_by_role("region", name="Rejected, but still live").get_by_role("listitem")
    expect(rows).to_contain_text(["mailing.email now holds", "greeting.full_name now holds"])
    service.main(shop())
    page.reload()
    expect(visit()).to_contain_text("Nothing is waiting for you")
    expect(page.get_by_role("main")).not_to_contain_text("ejected")


def test_a_service_without_projects_says_so(visit):
    expect(visit()).to_contain_text("No projects yet")


def test_closed_reviews_are_in_date_order_and_can_be_found_by_outcome_and_words(stack, visit):  # noqa: F811
    builds = {}
    for number, name in enumerate(("zoo", "agency", "mill"), 41):
        project = Driver(stack, name)
        project.main(office())
        builds[name] = project.push(office("mailing", "greeting"), pull_request=str(number))
    project.approve(builds["zoo"], who="ann@example.org")
    project.reject(builds["agency"], changes=fingerprints(project.review(builds["agency"]), "greeting"))
    project.approve(builds["agency"])
    project.act(builds["mill"], "overrides", role="admin", reason="Invoices are stuck.")
    main = visit()
    rows = main.get_by_role("listitem")
    expect(rows).to_contain_text(["Overridden until"])

    main.get_by_role("link", name="Closed").click()
    expect(rows).to_contain_text(["agency · pull request 42", "decided by ann@example.org"])
    expect(rows.first).to_contain_text("1 change approved1 change rejected")
    main.get_by_label("Outcome").select_option("rejected")
    expect(rows).to_have_text([re.compile("agency")])
    main.get_by_label("Project, table").fill("ann@")
    main.get_by_label("Outcome").select_option("approved")
    expect(rows).to_have_text([re.compile("zoo")])


def test_a_broken_rule_is_shown_as_nobodys_to_approve(empty, visit):
    rules = {"no-mailer": {"categories": ["email"], "recipients": "outside"}}
    breaking = office("letters", "greeting", rules=rules, letters={"recipients": [{"name": "Mailer", "outside": True}]})
    empty.main(office("letters", rules=rules))
    build = empty.push(breaking)
    main = visit(build)
    breach = main.locator(".forbidden")
    expect(breach).to_contain_text(re.compile("no-mailer.*Nobody can approve it"))
    expect(breach.get_by_role("checkbox")).to_have_count(0)
    main.get_by_label("Reason").fill("They signed up.")
    question(main, "letters").get_by_role("checkbox").check()
    expect(main.get_by_role("button", name="Approve")).to_be_disabled()
    question(main, "letters").get_by_role("checkbox").uncheck()
    press(main, "Approve 1 question")
    expect(main).to_contain_text("You approved 1 question.")
    expect(main).to_contain_text("Stopped by a rule of the policy")
    assert [table for table, status in outcomes(empty.review(build)) if status == "approved"] == ["greeting"]

    empty.main(breaking)
    expect(visit()).to_contain_text(re.compile("no-mailer.*This is live on the default branch"))
