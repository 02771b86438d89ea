import json

import pytest

from tests.cli.client.builds import POLICY, shop, upload, verdict
from tests.projects import ropagate


class PullRequest:
    def __init__(self, folder, *exported, policy=POLICY):
        verdict(shop(policy=policy).write(folder / "base"), "main", "r1")
        self.head = shop(*exported, policy=policy).write(folder / "head")
        self.review = self.verdict()["review_id"]

    def verdict(self):
        return verdict(self.head, "feature", "r2", "--author", "engineer@example.com")

    def shown(self):
        return json.loads(ropagate("reviews", self.review, "--format", "json").stdout)


@pytest.fixture
def request_(stack, tmp_path):
    return PullRequest(tmp_path, "email", "full_name")


def test_reviews_are_listed_by_project_and_status(request_):
    [heading, row] = ropagate("reviews", "--project", "shop").stdout.splitlines()
    assert (heading.split()[:2], row.split()[:3]) == (["ID", "STATUS"], [request_.review, "pending", "shop"])
    assert [each["id"] for each in json.loads(ropagate("reviews", "--format", "json").stdout)["reviews"]] == [
        request_.review
    ]
    assert ropagate("reviews", "--status", "approved").stdout == "No reviews.\n"


def test_a_review_shows_what_an_approval_signs_for_and_comments_as_text(request_):
    assert ropagate("comment", request_.review, "Ask legal\x1b[2J\nfirst").exit_code == 0
    shown = ropagate("reviews", request_.shown()["url"]).stdout
    assert "people.email → export_email.email" in shown
    assert "legal basis: consent; purpose: “Send the newsletter”; retention: 2 years; transfer: none" in shown
    assert "Ask legal\ufffd[2J first" in shown
    assert request_.shown()["status"] == "pending"


def test_a_review_shows_each_of_several_transfers(stack, tmp_path):
    request = PullRequest(tmp_path, "email", policy=POLICY.replace("transfer: none", "transfer: ['US:dpf', 'IN:scc']"))
    shown = ropagate("reviews", request.review).stdout
    assert "transfer: IN (standard contractual clauses) and US (data privacy framework)" in shown


def test_a_reason_is_enough_to_approve_and_revoking_blocks_again(request_):
    result = ropagate("approve", request_.review, "--reason", "Consent covers it")
    assert (result.exit_code, result.stdout) == (0, f"Review {request_.review} of shop is approved.\n")
    assert request_.verdict()["exit_code"] == 0
    assert ropagate("revoke", request_.review, "--reason", "Wrong review").exit_code == 0
    assert request_.verdict()["exit_code"] == 1


def test_missing_obligations_are_named_and_can_be_supplied(stack, tmp_path):
    request = PullRequest(tmp_path, "email", policy=None)
    refused = ropagate("approve", request.review, "--reason", "Fine")
    assert (refused.exit_code, "--legal-basis" in refused.stderr) == (2, True)
    flags = ["--purpose", "News", "--legal-basis", "Consent", "--retention-days", "2 years", "--transfer", "US:scc"]
    assert ropagate("approve", request.review, "--reason", "Fine", *flags).exit_code == 0
    [decision] = request.shown()["decisions"]
    assert (decision["obligations"]["retention_days"], decision["obligations"]["transfer"]["country"]) == (730, "US")


def test_changes_are_decided_one_by_one_and_only_as_they_were_seen(request_):
    seen = request_.shown()
    first = seen["changes"][0]["change"]["fingerprint"][:10]
    flags = ["--reason", "Decided", "--seen", seen["version"]]
    assert "1 of 2 changes undecided" in ropagate("approve", request_.review, "--change", first, *flags).stdout
    assert ropagate("reject", request_.review, *flags).exit_code == 2
    assert ropagate("reject", request_.review, "--reason", "Not needed").exit_code == 0
    assert (request_.verdict()["verdict"], request_.verdict()["exit_code"]) == ("rejected", 1)


def test_an_override_passes_the_build_says_so_and_leaves_the_review_open(request_):
    assert "pass until" in ropagate("override", request_.review, "--reason", "Outage <b>", "--hours", "2").stdout
    assert (request_.verdict()["blocks"], request_.shown()["status"]) == (False, "pending")
    result = upload(request_.head, "feature", "r2", "--wait", "--format", "markdown")
    assert (result.exit_code, "without approval" in result.stdout, "<b>" in result.stdout) == (0, True, False)


def test_the_services_refusals_are_exit_2_in_its_words(stack, request_):
    as_author = {"ROPAGATE_TOKEN": stack.token_for("engineer@example.com", "reviewer")}
    own = ropagate("approve", request_.review, "--reason", "Mine", env=as_author)
    assert (own.exit_code, "their own change" in own.stderr) == (2, True)
    assert ropagate("approve", "no/such review", "--reason", "Fine").exit_code == 2
    assert ropagate("approve", request_.review, "--reason", " ").exit_code == 2
    assert request_.shown()["status"] == "pending"


def test_a_review_leads_with_its_questions_and_each_can_be_decided_alone(stack, tmp_path):
    request = PullRequest(tmp_path, "email", "full_name")
    question = request.shown()["questions"][0]
    shown = ropagate("reviews", request.review, "--question", question["id"][:6]).stdout
    assert shown.index(question["summary"]) < shown.index("•")
    assert f"ropagate reject {request.review} --question {question['id']} --seen 1" in shown
    assert ropagate("approve", request.review, "--question", "ffffffffff", "--reason", "Fine").exit_code == 2
    approved = ropagate(
        "approve", request.review, "--question", question["id"], "--reason", "Fine", "--retention-days", 30
    )
    assert "It replaces the retention" in approved.stdout
    assert request.shown()["approved_count"] == question["change_count"]


def test_a_pass_under_a_standing_approval_names_it_and_not_its_reason(stack, tmp_path):
    request = PullRequest(tmp_path, "email")
    assert ropagate("approve", request.review, "--reason", "For the export", "--standing").exit_code == 0
    later = shop("email").model("again", "select lower(email) as address from {people}").write(tmp_path / "later")
    for form in ("text", "markdown"):
        result = upload(later, "later", "r3", "--wait", "--format", form)
        day = request.shown()["decisions"][0]["decided_at"][:10]
        assert (result.exit_code, f"on {day}, in review {request.review}" in result.stdout.replace("\\", "")) == (
            0,
            True,
        )
