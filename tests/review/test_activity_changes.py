"""What the gate makes of edits to an activity."""

import json

import pytest

from tests.review.test_gate import changes, shop

NEWS = {
    "select": ["a"],
    "purpose": "Send news",
    "legal_basis": "consent",
    "retention": 365,
    "transfer": "US:scc",
    "data_subjects": ["subscribers"],
    "security_measures": ["Access by role"],
    "recipients": [{"name": "Mailer", "processor": True}],
}
AFTER_CLOSING = {"retention": "3 years after the account closes"}


def project(activities, **policy):
    text = json.dumps({"activities": activities, "security_measures": ["Encryption"]} | policy)
    return shop().model("a", "select email from {people}").policy(text)


def actions(old, new, **policy):
    return [each.action for each in changes(project({"news": NEWS | old}), project({"news": NEWS | new}, **policy))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({}, {"transfer": ["US:scc", "IN:scc"]}, ["review"]),
        ({}, {"transfer": ["US:scc", "VN:scc"]}, ["review"]),
        ({"transfer": "US"}, {"transfer": ["US:scc", "VN:scc"]}, ["review"]),
        ({"transfer": ["US:scc", "VN"]}, {"transfer": ["US:scc", "VN:scc"]}, ["notify"]),
        ({"transfer": ["US:scc", "IN:scc"]}, {"transfer": ["India (SCCs)", "US:scc", "US:scc"]}, []),
        ({}, {"transfer": ["US:scc"]}, []),
        ({}, AFTER_CLOSING, ["review"]),
        (AFTER_CLOSING, {}, ["review"]),
        (AFTER_CLOSING, {"retention": "3 years after the last order"}, ["review"]),
        (AFTER_CLOSING, {"retention": "3 Years after the account closes."}, []),
        ({"retention": None}, AFTER_CLOSING, ["notify"]),
        ({}, {"retention_criterion": "Consent is withdrawn"}, ["record"]),
        ({}, {"retention_criterion": "Consent is withdrawn", "retention": 366}, ["review"]),
        ({"retention_criterion": "Withdrawal"}, {"retention_criterion": "Withdrawal", "retention": None}, ["review"]),
        ({}, {"data_subjects": ["subscribers", "Children"]}, ["review"]),
        ({}, {"data_subjects": ["subscribers", "users under 16"]}, ["review"]),
        ({"data_subjects": []}, {"data_subjects": ["pupils"], "vulnerable_subjects": False}, ["review", "notify"]),
        ({}, {"data_subjects": ["subscribers", "prospects"]}, ["notify"]),
        ({"data_subjects": ["subscribers", "children"]}, {}, []),
        ({}, {"security_measures": []}, ["review"]),
        ({}, {"security_measures": ["access by role.", "Audit trail"]}, []),
        ({}, {"recipients": [{"name": "Mailer", "outside": True}]}, ["review"]),
        ({"recipients": [{"name": "Mailer", "outside": True}]}, {}, []),
        ({}, {"on_behalf_of": "Client Ltd"}, ["review"]),
        ({}, {"joint_controllers": "Partner Ltd"}, ["review"]),
        ({"automated_decisions": "none"}, {"automated_decisions": "Refuses credit"}, ["review"]),
        ({}, {"review_every": "2 years"}, ["review"]),
        ({}, {"review_every": "6 months", "reference": "R-7", "software": "Mailer", "rights": ["access"]}, []),
    ],
    ids=str,
)
def test_an_edit_to_an_activity_is_judged(old, new, expected):
    assert actions(old, new) == expected


def test_settings_of_the_whole_policy_are_one_change_and_a_measure_may_move():
    assert actions({}, {}, review_every="2 years") == actions({}, {}, security_measures=[]) == ["review"]
    assert actions({}, {"security_measures": ["Access by role", "Encryption"]}, security_measures=[]) == []
    assert actions({}, {"security_measures": []}, security_measures=["Access by role", "Encryption"]) == []


def test_data_that_moves_to_an_activity_about_children_needs_review():
    young = NEWS | {"data_subjects": ["children"]}
    base = project({"news": NEWS, "young": young | {"select": ["none"]}})
    (change,) = changes(base, project({"news": NEWS | {"select": ["none"]}, "young": young}))
    assert (change.action, "moves from 'news' to 'young'" in change.summary) == ("review", True)


def test_a_renamed_activity_is_recorded_with_what_keeps_its_answers_and_hides_no_other_edit():
    base = project({"news": NEWS})
    (change,) = changes(base, project({"letter": NEWS}))
    assert (change.action, "`formerly: news`" in change.summary) == ("record", True)
    (change,) = changes(base, project({"letter": NEWS | {"formerly": "news"}}))
    assert "answers and reviews follow" in change.summary
    weaker = project({"letter": NEWS | {"security_measures": []}})
    assert [each.action for each in changes(base, weaker)] == ["review", "record"]
