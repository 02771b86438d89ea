import pytest

from ropagate.privacy.analyse import analyse
from ropagate.privacy.groups import Grouper
from ropagate.privacy.open_items import open_items
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.policy.model import Obligations
from tests.projects import PEOPLE, DbtProject

COMPLETE = {"select": "'*'", "purpose": "Mail", "legal_basis": "consent", "retention_days": 90, "transfer": "none"}


def analysis_of(policy, columns):
    project = (
        DbtProject().source("people", columns).model("a", "select * from {people}").model("b", "select * from {a}")
    )
    return analyse(project.project(), read_bundle({"ropagate.yml": policy.encode()}))


def problems(mark="email", more="", **changes):
    activity = ", ".join(f"{key}: {value}" for key, value in (COMPLETE | changes).items())
    analysis = analysis_of(f"activities: {{mail: {{{activity}}}}}\n{more}", {"c": mark})
    return [problem.code for item in open_items(analysis) for problem in item.problems]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, []),
        ({"purpose": "", "transfer": ""}, ["missing_purpose", "missing_transfer"]),
        ({"mark": "health"}, ["missing_article_9_condition"]),
        ({"mark": "health", "article_9_condition": "explicit consent"}, []),
        ({"mark": "criminal"}, ["missing_authorising_law"]),
        ({"legal_basis": "legitimate interest"}, ["missing_balancing_test"]),
        ({"legal_basis": "legitimate interest", "balancing_test": "LIA-7"}, []),
        ({"transfer": "US"}, ["missing_transfer_mechanism"]),
        ({"transfer": "US:dpf"}, []),
        ({"transfer": "US:dpf", "more": "adequacy: {remove: US}"}, ["country_not_adequate"]),
        ({"transfer": "Norway"}, []),
        ({"transfer": "UK"}, []),
        ({"transfer": "UK", "more": "adequacy: {remove: GB}"}, ["missing_transfer_mechanism"]),
        ({"transfer": "India:adequacy"}, ["country_not_adequate"]),
        ({"transfer": "India:adequacy", "more": "adequacy: {add: IN}"}, []),
        ({"more": "categories: {email: {max_retention_days: 89}}"}, ["retention_over_ceiling"]),
        ({"more": "categories: {email: {max_retention_days: 90}}"}, []),
        ({"mark": {"gdpr_category": "email", "retention_days": 89}}, ["retention_over_origin"]),
        ({"mark": {"gdpr_category": "email", "retention_days": 91}}, []),
    ],
    ids=str,
)
def test_each_gap_in_the_obligations_is_an_open_item(given, expected):
    assert problems(**given) == expected


def test_items_are_grouped_by_activity_and_category_with_special_data_first():
    items = open_items(analysis_of("activities: {mail: {select: [a, b]}}", PEOPLE))
    assert [(item.activity, item.category, item.flows) for item in items] == [
        ("mail", "health", 2),
        (None, "health", 1),
        ("mail", "email", 2),
        ("mail", "name", 2),
        (None, "email", 1),
        (None, "name", 1),
    ]
    assert items[0].tables == ("model.shop.a", "model.shop.b")


def test_values_from_decisions_close_an_item():
    analysis = analysis_of("", {"c": "email"})
    answer = Obligations(purpose="Mail", legal_basis="consent", retention_days=9, transfer="none")
    bound = [
        group._replace(bindings=tuple(each.decided(answer) for each in group.bindings))
        for group in Grouper(analysis).all()
    ]
    assert (len(open_items(analysis)), open_items(analysis, bound)) == (1, [])
