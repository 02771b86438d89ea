"""A list that consent or health data picked, and what a model does with the people on it."""

import pytest

from tests.projects import PEOPLE, DbtProject
from tests.review.test_gate import changes, stopped

JOINED = "select p.email from {people} p left join LIST l on l.id = p.id"
LEAVING_OUT = {
    "not in": "select email from {people} where id not in (select id from LIST)",
    "not exists": "select email from {people} p where not exists (select 1 from LIST l where l.id = p.id)",
    "anti join": "select email from {people} anti join LIST using (id)",
    "is null": f"{JOINED} where l.id is null",
    "is null outside": "select email from (select p.email, l.id from {people} p left join LIST l on l.id = p.id) "
    "where id is null",
    "except": "select email from {people} except select email from LIST",
}
KEEPING = {
    "in": "select email from {people} where id in (select id from LIST)",
    "exists": "select email from {people} p where exists (select 1 from LIST l where l.id = p.id)",
    "semi join": "select email from {people} semi join LIST using (id)",
    "join": "select p.email from {people} p join LIST l on l.id = p.id",
    "is not null": f"{JOINED} where l.id is not null",
    "intersect": "select email from {people} intersect select email from LIST",
}
LOOSE = {
    "left join": JOINED,
    "or": "select email from {people} where score > 1 or id not in (select id from LIST)",
    "is null or": f"{JOINED} where l.id is null or p.score > 1",
}
COUNTED = "select email from {people} p where (select count(*) from LIST l where l.id = p.id) "
PICKS = {"consent": "not opted_in", "health": "diagnosis = 'asthma'"}


def shop(sql, pick="not opted_in", kind="table", above=""):
    project = DbtProject().source("raw", PEOPLE | {"opted_in": "consent"})
    project.model("people", f"select * from {{raw}} {above}")
    listed = f"select id, email from {{people}} where {pick}"
    if kind == "cte":
        return project.model("texts", f"with listed as ({listed}) {sql.replace('LIST', 'listed')}")
    project.model("listed", listed, config={"materialized": kind})
    return project.model("texts", sql.replace("LIST", "{listed}"))


def is_asked(base, head, **options):
    return ("condition_changed", "texts") in stopped(shop(base, **options), shop(head, **options))


@pytest.mark.parametrize("kind", ["table", "ephemeral", "cte"])
@pytest.mark.parametrize("pick", PICKS.values(), ids=PICKS)
@pytest.mark.parametrize("base", LEAVING_OUT.values(), ids=LEAVING_OUT)
def test_people_who_were_left_out_and_now_are_not_are_asked_about(base, pick, kind):
    assert [name for name, head in (KEEPING | LOOSE).items() if not is_asked(base, head, pick=pick, kind=kind)] == []


@pytest.mark.parametrize("kind", ["table", "ephemeral", "cte"])
@pytest.mark.parametrize("base", KEEPING.values(), ids=KEEPING)
def test_a_list_of_those_who_agreed_that_no_longer_holds_is_asked_about(base, kind):
    heads = LEAVING_OUT | {
        "on true": "select p.email from {people} p join LIST l on true",
        "list first": "select p.email from LIST l, {people} p",
        "or": "select email from {people} where score > 1 or id in (select id from LIST)",
    }
    assert [name for name, head in heads.items() if not is_asked(base, head, pick="opted_in", kind=kind)] == []


def test_any_other_test_of_a_list_counts_by_its_logic():
    assert is_asked(COUNTED + "= 0", COUNTED + "> 0")
    assert not is_asked(COUNTED + "= 0", COUNTED + "= 0 and score > 1")


@pytest.mark.parametrize("kind", ["table", "cte"])
@pytest.mark.parametrize("forms", [LEAVING_OUT, KEEPING], ids=["leaving out", "keeping"])
def test_another_spelling_of_the_same_use_asks_nothing(forms, kind):
    assert [(one, two) for one in forms for two in forms if is_asked(forms[one], forms[two], kind=kind)] == []


@pytest.mark.parametrize("pick", [*PICKS.values(), "not opted_in and score > 1"])
@pytest.mark.parametrize("sql", [*(LEAVING_OUT | KEEPING).values(), JOINED], ids=[*LEAVING_OUT, *KEEPING, "left join"])
def test_a_list_can_move_into_an_ephemeral_model(sql, pick):
    inline, apart = (shop(sql, pick, kind, above="where plan = 'a'") for kind in ("cte", "ephemeral"))
    assert not changes(inline, apart)
    assert not changes(apart, inline)


@pytest.mark.parametrize("kind", ["table", "cte"])
@pytest.mark.parametrize("pick", ["opted_in", PICKS["health"]])
@pytest.mark.parametrize("sql", [KEEPING["exists"], LEAVING_OUT["not exists"]])
@pytest.mark.parametrize("tie", ["true", "l.id <> p.id", "l.id = p.id or p.score > 1"])
def test_a_list_that_is_no_longer_tied_to_the_row_is_asked_about(sql, tie, pick, kind):
    assert is_asked(sql, sql.replace("l.id = p.id", tie), pick=pick, kind=kind)


@pytest.mark.parametrize("kind", ["table", "cte"])
def test_a_filter_may_not_give_way_to_a_list_of_other_people(kind):
    own = "select email from {people} where opted_in"
    assert is_asked(own, KEEPING["in"].replace("where id", "where score"), pick="opted_in", kind=kind)
    assert not is_asked(own, KEEPING["in"], pick="opted_in", kind=kind)


def test_a_filter_far_above_a_list_of_refusers_shortens_it_too():
    def project(where):
        listed = shop("select 1 as one").model("top", f"select * from {{raw}} {where}")
        listed.model("refusers", "select id from {top} where not opted_in")
        return listed.model("texts", LEAVING_OUT["not in"].replace("LIST", "{refusers}"))

    assert ("condition_changed", "texts") in stopped(project(""), project("where score > 1"))


@pytest.mark.parametrize("kind", ["table", "cte"])
def test_an_ordinary_list_is_an_ordinary_filter_also_among_those_who_consented(kind):
    assert not is_asked(LEAVING_OUT["is null"], JOINED, pick="score > 1", above="where opted_in", kind=kind)


def test_a_cross_join_takes_nothing_from_the_condition_of_the_rows_that_are_shown():
    assert not is_asked("select email from LIST", "select email, day from (select 1 as day) d, LIST", pick="opted_in")


@pytest.mark.parametrize(
    "flag",
    [
        "select p.email, l.id is not null as refused from {people} p left join {listed} l on l.id = p.id",
        "select email, id in (select id from {listed}) as refused from {people}",
    ],
)
@pytest.mark.parametrize(
    ("pick", "above", "asked"), [("not opted_in", "", True), ("score > 1", "where opted_in", False)]
)
def test_a_flag_takes_the_list_to_the_next_model(flag, pick, above, asked):
    def project(rest):
        flagged = shop("select 1 as one", pick, above=above).model("flagged", flag)
        return flagged.model("texts", f"select email from {{flagged}} {rest}")

    assert (("condition_changed", "texts") in stopped(project("where not refused"), project(""))) == asked


def test_a_list_that_counts_only_in_production_is_followed_there():
    def project(test):
        where = f"where id {test} (select id from {{{{ ref('listed') }}}})"
        condition = f"{{% if target.name == 'prod' %}}{where}{{% endif %}}"
        raw_code = f"select email from {{{{ ref('people') }}}} {condition}"
        return shop("select 1 as one").model("texts", "select email from {people}", raw_code=raw_code)

    assert ("condition_changed", "texts") in stopped(project("not in"), project("in"))


@pytest.mark.parametrize("kind", ["table", "ephemeral", "cte"])
@pytest.mark.parametrize("sql", LEAVING_OUT.values(), ids=LEAVING_OUT)
def test_an_ordinary_filter_that_shortens_a_list_of_refusers_is_asked_about(sql, kind):
    shorter = shop(sql, "not opted_in and score > 1", kind)
    assert ("condition_changed", "texts") in stopped(shop(sql, kind=kind), shorter)


@pytest.mark.parametrize(
    ("sql", "more"),
    [(LEAVING_OUT["not in"], " where id > 9)"), (LEAVING_OUT["not exists"], " and l.email is not null)")],
)
def test_so_is_such_a_filter_in_the_subquery(sql, more):
    assert is_asked(sql, sql.removesuffix(")") + more)


def test_a_list_whose_filter_is_respelled_is_the_same():
    assert not stopped(*(shop(LEAVING_OUT["not in"], pick) for pick in ("not opted_in", "opted_in = false")))


def test_a_filter_in_the_join_shortens_the_list_too():
    assert is_asked(LEAVING_OUT["is null"], f"{JOINED} and l.id > 9 where l.id is null")
