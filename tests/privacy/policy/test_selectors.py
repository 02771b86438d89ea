import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ropagate.privacy.policy.model import Activity, Policy
from ropagate.privacy.policy.selector_syntax import parse_selector
from ropagate.privacy.policy.selectors import select_activities
from tests.projects import PEOPLE, DbtProject


@pytest.fixture(scope="module")
def project():
    return (
        DbtProject()
        .source("people", PEOPLE)
        .source("rates", {"rate": None})
        .model("stg", "select * from {people}", folder="staging", config={"materialized": "view"})
        .model("audience", "select * from {stg}", folder="marketing/mail", tags=["crm"], meta={"team": "Growth"})
        .model("bills", "select * from {stg}, {rates}", folder="marketing_costs", tags=["crm", "daily"])
        .exposure("mailer", "audience")
        .project()
    )


def selected(project, select, exclude=()):
    policy = Policy(activities={"a": Activity(select=select, exclude=exclude)})
    return {unique_id.rpartition(".")[2] for unique_id in select_activities(project, policy)[0]}


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("*", "people rates stg audience bills mailer"),
        ("stg", "stg"),
        ("STG bills", "stg bills"),
        ("a*", "audience"),
        ("tag:crm", "audience bills"),
        ("tag:crm,tag:daily", "bills"),
        ("path:models/marketing", "audience"),
        ("./models/marketing/", "audience"),
        ("models\\marketing", "audience"),
        ("path:models/marketing*", "audience bills"),
        ("models/staging/stg.sql", "stg"),
        ("stg.sql", "stg"),
        ("marketing.mail", "audience"),
        ("shop.marketing.*", "audience"),
        ("source:raw", "people rates"),
        ("source:raw.people+1", "people stg"),
        ("source:*", "people rates"),
        ("exposure:mailer", "mailer audience"),
        ("+exposure:mailer", "mailer audience stg people"),
        ("1+bills", "bills stg rates"),
        ("stg+", "stg audience bills mailer"),
        ("@stg", "people rates stg audience bills mailer"),
        ("config.materialized:view", "stg"),
        ("config.meta.team:growth", "audience"),
        ("package:this,resource_type:source", "people rates"),
    ],
)
def test_selectors_follow_dbts_habits(project, selector, names):
    assert selected(project, selector) == set(names.split())


def test_exclude_wins_over_an_exposures_tables(project):
    assert selected(project, "exposure:mailer", "tag:crm") == {"mailer"}


def test_a_model_can_be_in_two_activities(project):
    policy = Policy(activities={"b": Activity(select="tag:crm"), "a": Activity(select="bills")})
    assert select_activities(project, policy)[0]["model.shop.bills"] == ("a", "b")


def test_a_selector_that_matches_nothing_is_a_finding(project):
    _, [finding] = select_activities(project, Policy(activities={"a": Activity(select=["stg", "tag:daliy"])}))
    assert finding.message == "In the activity 'a', 'tag:daliy' matches nothing. Did you mean 'daily'?"


@pytest.mark.parametrize("selector", ["", "a, b", "tag:", "state:modified", "@a+", "a++", "config:x", "+"])
def test_what_is_no_selector_is_refused(selector):
    with pytest.raises(ValueError, match=r"selector|comma"):
        parse_selector(selector)


PIECES = [*"+@*,:. /\\[]?!-1", "tag:", "path:", "config.", "source:", "stg", "crm", "models"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
def test_any_selector_is_refused_or_can_be_excluded_again(project, selector):
    try:
        parse_selector(selector)
    except ValueError as error:
        assert "'" in str(error) or "empty" in str(error)
    else:
        assert selected(project, selector) <= selected(project, "*")
        assert selected(project, selector, selector) == set()
