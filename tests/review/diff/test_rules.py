import pytest

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.file import read_obligations
from tests.projects import ropagate
from tests.review.test_questions import ACCEPT, POLICY, approval, asked, changes, shop

ADS = POLICY + (
    "  ads: {select: ['path:models/ads'], purpose: Advertise, legal_basis: consent, retention_days: 9,\n"
    "    article_9_condition: explicit_consent, transfer: 'US:scc', recipients: [{name: Ad network, outside: true}]}\n"
)


def ruled(rule="categories: [article_9], recipients: outside", sql="select plan from {people}", policy=ADS):
    return shop(policy + (f"rules:\n  no: {{{rule}}}\n" if rule else "")).model("feed", sql, folder="ads")


def is_forbidden(base, head):
    return any(change.action == "forbid" for change in changes(base, head))


@pytest.mark.parametrize(
    ("rule", "columns", "forbidden"),
    [
        ("categories: Article 9, recipients: outside", "diagnosis from {people}", True),
        ("categories: health, recipients: ad network", "plan from {people} where diagnosis = 'a'", True),
        ("categories: health, recipients: outside", "count(diagnosis) n from {people}", False),
        ("categories: health, recipients: outside", "email from {people}", False),
        ("categories: health, recipients: Other", "diagnosis from {people}", False),
        ("categories: identifier, forms: [raw]", "md5(email) x from {people}", False),
        ("categories: identifier, transfer: outside_eea", "id from {people}", True),
        ("categories: e-mail, transfer: India", "email from {people}", False),
        ("categories: e-mail, select: 'path:models/ads'", "email from {people}", True),
        ("categories: e-mail, exclude: feed", "email from {people}", False),
    ],
)
def test_a_rule_is_broken_where_all_its_keys_hold(rule, columns, forbidden):
    assert is_forbidden(ruled(rule), ruled(rule, f"select {columns}")) is forbidden


def test_a_breach_names_the_rule_and_the_remedy_and_cannot_be_approved(tmp_path):
    sides = ruled(sql="select diagnosis from {people}").write(tmp_path / "h"), "--base", ruled().write(tmp_path / "b")
    result = ropagate("check", *sides)
    assert result.exit_code == 1
    assert "The rule 'no' forbids that. To satisfy it, leave that data out, pass it on in aggregated" in result.stdout
    assert "raw.people.diagnosis → feed.diagnosis" in result.stdout
    assert ropagate("accept", *sides, *ACCEPT).exit_code == 2


@pytest.mark.parametrize("escape", [{"rule": ""}, {"policy": ADS.replace("outside: true", "outside: false")}])
def test_a_pull_request_cannot_loosen_the_rule_that_judges_it(escape):
    assert is_forbidden(ruled(), ruled(sql="select diagnosis from {people}", **escape))
    assert [change.kind for each in asked(ruled(), ruled(**escape)) for change in each.changes] == ["policy_loosened"]


def test_an_existing_breach_blocks_nobody_until_it_grows():
    hashed = "select md5(diagnosis) d from {people}"
    assert not asked(ruled("", hashed), ruled(sql=hashed))
    assert not is_forbidden(ruled(sql=hashed), ruled(sql="select md5(diagnosis) d, email from {people}"))
    assert is_forbidden(ruled(sql=hashed), ruled(sql="select diagnosis d from {people}"))


def test_an_approval_cannot_supply_a_transfer_that_a_rule_forbids():
    policy = POLICY + "rules: {home: {categories: email, transfer: outside_eea}}"
    head = shop(policy).model("m", "select email from {people}")
    with pytest.raises(UnusableInput, match="rule 'home' forbids"):
        approval(shop(policy), head, obligations=read_obligations({"transfer": "US:scc"}))


def test_a_misspelt_category_is_refused(tmp_path):
    result = ropagate("trace", ruled("categories: helth").write(tmp_path))
    assert (result.exit_code, "Did you mean 'health'?" in result.stderr) == (2, True)
