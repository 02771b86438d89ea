import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ropagate.local
from ropagate.local.stack import LocalStack
from tests.projects import DbtProject
from tests.service.driver import POLICY, Driver, shop
from tests.stack import eventually

pytestmark = pytest.mark.browser

EXAMPLE = Path(ropagate.local.__file__).parent / "example"
OUTSIDE = POLICY + "    recipients: [{name: Mail provider, outside: true}]\n"


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def review_of(build):
    return f"reviews/{build['review_id']}"


@contextmanager
def running(*arguments, cwd):
    command = [sys.executable, "-m", "ropagate", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_approving_from_the_inbox_lets_the_waiting_gate_pass(page, tmp_path):
    with LocalStack() as stack:
        pharmacy = Driver(stack, "pharmacy")
        pharmacy.send("default", {file.name: file.read_bytes() for file in (EXAMPLE / "before").iterdir()})
        eventually(lambda: pharmacy.fetch("baseline").status == 200)
        commit = ["--project", "pharmacy", "--branch", "mail", "--revision", "7d41e90", "--author", "ae@example.org"]
        with running("upload", EXAMPLE / "after", *commit, "--wait-for-decision", cwd=tmp_path) as gate:
            eventually(lambda: pharmacy.get("reviews")["items"] or gate.poll() is not None)
            page.goto(stack.link())
            page.get_by_role("link", name="E-mail addresses").click()

            main = page.get_by_role("main")
            expect(main).to_contain_text(
                "E-mail addresses of subscribers would go from shop.customers to newsletter_audience, in the clear."
            )
            route = main.get_by_role("img", name=re.compile("shop.customers.*newsletter_audience.*Mail provider"))
            expect(route).to_contain_text("Outside the organisation")
            expect(main).to_contain_text("Asked by ae@example.org")
            expect(main).to_contain_text("United States, under standard contractual clausesfrom the activity")
            expect(main).to_contain_text("newsletter_audience (3 rows written)")
            assert gate.poll() is None

            page.get_by_label("Reason").fill("They signed up for it.")
            press(main, "Approve")
            expect(main).to_contain_text("You approved this change.")
            assert gate.wait(timeout=120) == 0
        page.get_by_role("navigation").get_by_role("link", name="Inbox").click()
        expect(main).to_contain_text("Nothing is waiting for you")


def test_the_demos_link_opens_on_a_pending_review(page, tmp_path):
    with running("demo", "--serve", cwd=tmp_path) as demo:
        page.goto(next(line.strip() for line in demo.stdout if "?token=" in line))
        expect(page.get_by_role("heading", level=1)).to_have_text("A new use of e-mail addresses")
        expect(page.get_by_role("button", name="Approve")).to_be_enabled()
        expect(page.get_by_role("main")).to_contain_text("Stopped until there is a decision")


def test_the_inbox_puts_article_9_data_first_and_then_outside_recipients(service, visit):
    service.push(shop("greeting"))
    for name, model, policy in (("agency", "mailing", OUTSIDE), ("clinic", "care", POLICY)):
        other = Driver(service.stack, name)
        other.main(shop(policy=policy))
        other.push(shop(model, policy=policy))
    rows = visit().get_by_role("listitem")
    expect(rows).to_contain_text(["Health dataArticle 9 data", "E-mail addressesLeaves the organisation", "Names"])


def test_a_viewer_may_comment_and_an_author_may_not_approve(service, visit):
    build = service.push(shop("mailing"), author="Data Team <AE@example.org>")
    main = visit(review_of(build), role="viewer")
    main.get_by_label("Comment").fill("Is there consent?")
    press(main, "Add comment")
    expect(main).to_contain_text("Comment by dpo@example.org")
    expect(main).to_contain_text("As a viewer you can read and comment.")
    expect(main.get_by_role("button", name=re.compile("Approve|Reject|Override"))).to_have_count(0)

    visit(review_of(build), who="ae@example.org")
    expect(main.get_by_role("button", name="Approve")).to_be_disabled()
    expect(main.get_by_role("button", name="Reject")).to_be_enabled()
    assert service.status(build) == "review_required"


def test_a_stale_decision_is_explained_and_loses_nothing_typed(service, visit, expected_failures):
    expected_failures.append(409)
    build = service.push(shop("mailing", "greeting", "care"))
    first = service.review(build)["changes"][0]["change"]["fingerprint"]
    main = visit(review_of(build))
    main.get_by_label("Reason").fill("Weighed with care.")

    service.approve(build, changes=[first])
    press(main, "Approve 3")
    expect(main).to_contain_text("Nothing was saved. While you were reading, officer@example.com approved some")
    expect(main.get_by_label("Reason")).to_have_value("Weighed with care.")
    assert service.review(build)["pending_count"] == 2

    newer = service.push(shop("mailing", "greeting", "care").model("twin", "select email as e from {people}"))
    press(main, "Approve 2")
    expect(main).to_contain_text("the engineers revised their change")
    main.get_by_role("link", name="Open the newer review").click()
    expect(main.get_by_label("Reason")).to_have_value("Weighed with care.")

    service.reject(newer)
    press(main, "Approve 3")
    expect(main).to_contain_text("officer@example.com rejected it.You wroteWeighed with care.")
    assert [each["outcome"] for each in service.review(newer)["decisions"]] == ["rejected"]


def test_an_approval_waits_for_the_missing_terms_and_can_be_revoked(empty, visit):
    empty.main(shop(policy=None))
    build = empty.push(shop("care", policy=None))
    main = visit(review_of(build))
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
    assert empty.review(build)["decisions"][0]["obligations"] == {
        "purpose": "Treatment",
        "legal_basis": "contract",
        "article_9_condition": "health_care",
        "retention_days": 730,
        "transfer": {"country": "US", "mechanism": "standard_contractual_clauses"},
        "authorising_law": None,
        "balancing_test": None,
    }

    main.get_by_text("Revoke this decision").click()
    main.get_by_label("Why revoke it?").fill("Wrong review.")
    press(main, "Revoke")
    expect(main).to_contain_text("The decision is revoked.")
    main.get_by_label("Reason").fill("No terms are needed to say no.")
    press(main, "Reject")
    expect(main).to_contain_text("You rejected this change.")
    assert empty.status(build) == "changes_rejected"


def test_an_admin_overrides_and_a_standing_approval_covers_the_next_change(service, visit):
    build = service.push(shop("mailing"))
    main = visit(review_of(build), role="admin")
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
    main = visit(review_of(empty.push(project().model("copy", "select * from {scored}"))))
    expect(main).to_contain_text("taken to pass on all the personal data that it reads.scored: ")
    expect(main).to_contain_text("The upload has no run results")


def test_five_hundred_changes_are_grouped_and_can_be_decided_in_parts(empty, visit, page):
    def project(models):
        columns = {f"c{number}": ("email", "name", "phone", "address", "health")[number % 5] for number in range(50)}
        built = DbtProject().source("people", columns).policy(POLICY).model("one", "select 1 as n")
        for number in range(models):
            built.model(f"copy_{number}", "select * from {people}")
        return built

    empty.main(project(0))
    build = empty.push(project(10))
    main = visit(review_of(build))
    groups = main.get_by_role("listitem").filter(has_text="100 changes in 10 tables")
    expect(groups).to_have_count(5)
    groups.first.get_by_text("Health data").click()
    expect(groups.first.get_by_role("listitem")).to_have_count(20)

    press(main, "Decide only this group")
    main.get_by_label("Reason").fill("No health data in marketing.")
    page.reload()
    press(main, "Reject 100")
    expect(main).to_contain_text("You rejected 100 changes. Still to decide: 400.")
    expect(main.get_by_role("button", name="Approve")).to_be_disabled()

    main.get_by_label("Search the changes").fill("copy_3 phone")
    press(main, "Decide only these")
    main.get_by_label("Reason").fill("For call-backs.")
    press(main, "Approve 10")
    expect(main).to_contain_text("Still to decide: 390.")
    decided = {
        (each["status"], *each["change"]["categories"])
        for each in empty.review(build)["changes"]
        if each["status"] != "pending"
    }
    assert decided == {("rejected", "health"), ("approved", "phone")}
