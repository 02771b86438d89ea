import re

import pytest
from playwright.sync_api import expect

from tests.page.reviewer import fingerprints, office, outcomes, press
from tests.service.driver import shop

pytestmark = pytest.mark.browser


def test_a_viewer_may_comment_and_an_author_may_not_approve(service, visit):
    build = service.push(shop("mailing"), author="Data Team <AE@example.org>")
    main = visit(build, role="viewer")
    main.get_by_label("Comment").fill("Is there consent?")
    press(main, "Add comment")
    expect(main).to_contain_text("Comment by dpo@example.org")
    expect(main).to_contain_text("As a viewer you can read and comment.")
    expect(main.get_by_role("button", name=re.compile("Approve|Reject|Override"))).to_have_count(0)

    visit(build, who="ae@example.org")
    expect(main.get_by_role("button", name="Approve")).to_be_disabled()
    expect(main.get_by_role("button", name="Reject")).to_be_enabled()
    assert service.status(build) == "review_required"


def test_an_approval_waits_for_the_missing_obligations_and_can_be_revoked(empty, visit):
    empty.main(shop(policy=None))
    build = empty.push(shop("care", policy=None))
    main = visit(build)
    main.get_by_label("Reason").fill("For the patients' care.")
    press(main, "Approve")
    expect(main.get_by_label("Purpose")).to_be_focused()

    main.get_by_label("Purpose").fill("Treatment")
    main.get_by_label("Legal basis").select_option(label="Contract, Art. 6(1)(b)")
    main.get_by_label("Article 9 condition").select_option(label="Health or social care, Art. 9(2)(h)")
    main.get_by_label("Retention", exact=True).fill("2")
    main.get_by_label("Unit", exact=True).select_option("years")
    main.get_by_label("Does it leave the EEA?").select_option(label="Yes, it leaves the EEA")
    main.get_by_label("Country").select_option(label="United States")
    main.get_by_label("Safeguard").select_option(label="Standard contractual clauses")
    main.get_by_label("Purpose").press("Enter")
    assert empty.status(build) == "review_required"
    press(main, "Approve")
    expect(main).to_contain_text("2 yearsfrom a reviewer")
    supplied = empty.review(build)["decisions"][0]["obligations"]
    assert {name: value for name, value in supplied.items() if value} == {
        "purpose": "Treatment",
        "legal_basis": "contract",
        "article_9_condition": "health_care",
        "retention_days": 730,
        "transfer": {"country": "US", "mechanism": "standard_contractual_clauses"},
    }

    main.get_by_text("Revoke this decision").click()
    main.get_by_label("Why revoke it?").fill("Wrong review.")
    press(main, "Revoke")
    expect(main).to_contain_text("The decision is revoked.")
    main.get_by_label("Reason").fill("No obligations are needed to say no.")
    press(main, "Reject")
    expect(main).to_contain_text("You rejected this change.")
    assert empty.status(build) == "changes_rejected"


def test_an_admin_overrides_and_a_standing_approval_covers_the_next_change(service, visit):
    build = service.push(shop("mailing"))
    main = visit(build, role="admin")
    main.get_by_text("Emergency override").click()
    main.get_by_label("Why can it not wait?").fill("Invoices are stuck.")
    press(main, "Override")
    expect(main).to_contain_text("It still needs a decision.")
    assert (service.status(build), service.review(build)["status"]) == ("passed", "pending")

    main.get_by_label("Reason").fill("Any list of customers.")
    main.get_by_label("Also approve later changes like this").check()
    press(main, "Approve")
    expect(main).to_contain_text("Later changes like this to e-mail addresses in “Marketing”")
    assert service.push(shop().model("later", "select email from {people}"), "other")["status"] == "passed"


def test_a_blind_spot_on_the_route_is_shown_although_it_is_not_new(empty, visit):
    def project():
        return shop().model("scored", "def model(dbt, session): return {people}", language="python")

    empty.main(project())
    main = visit(empty.push(project().model("copy", "select * from {scored}")))
    expect(main).to_contain_text("taken to pass on all the personal data that it reads.scored: ")
    expect(main).to_contain_text("The upload has no run results")


def test_mixed_answers_are_counted_and_each_decision_names_its_question(empty, visit):
    empty.main(office())
    build = empty.push(office("mailing", "greeting", "care"))
    empty.reject(build, changes=fingerprints(empty.review(build), "care"))
    empty.approve(build)
    main = visit(build)
    expect(main.locator(".review-head .badge")).to_contain_text(["1 question rejected", "2 questions approved"])
    main.get_by_label("Show").select_option("rejected")
    expect(main.locator(".question .story")).to_contain_text([re.compile(r"\bcare\b")])
    expect(main.locator(".question")).to_have_count(1)

    card = main.locator(".deciding .card").filter(has_text=re.compile(r"care\b"))
    card.get_by_text("Revoke this decision").click()
    card.get_by_label("Why revoke it?").fill("It is needed after all.")
    press(card, "Revoke")
    expect(main).to_contain_text("The decision is revoked.")
    assert ("care", "pending") in outcomes(empty.review(build))


def test_a_standing_approval_is_named_as_such_and_links_to_its_review(empty, visit, page):
    empty.main(shop())
    first = empty.push(shop("mailing"))
    later = empty.push(shop().model("later", "select email from {people}"), "other")
    empty.approve(first, standing=True, reason="Any list of customers.")
    main = visit(later)
    expect(main).to_contain_text("Covered by a standing approval given by officer@example.com on ")
    expect(main).to_contain_text("It was given for other changes like these, with this reason:Any list of customers.")
    main.get_by_role("link", name="another review").click()
    expect(main.get_by_text("Revoke this decision")).to_be_visible()
    assert page.url == first["review_url"]


def test_a_reopened_review_of_a_merged_change_says_that_it_is_live(service, visit):
    build = service.push(shop("mailing"))
    service.approve(build)
    service.main(shop("mailing"))
    service.revoke(build)
    main = visit(build)
    expect(main).to_contain_text("This is already live")
    expect(main).to_contain_text("E-mail addresses of customers now go from")


def test_a_revocation_that_leaves_another_approval_in_force_says_so(service, visit):
    offers = shop("mailing").model("offers", "select lower(email) as contact from {people}")
    service.approve(first := service.main(shop().model("offers", "select lower(email) as contact from {people}")))
    service.approve(service.main(shop("mailing")), standing=True)
    service.main(offers)
    main = visit(first)
    main.get_by_text("Revoke this decision").click()
    main.get_by_label("Why revoke it?").fill("A mistake.")
    press(main, "Revoke")
    expect(main).to_contain_text("Another one still holds")
