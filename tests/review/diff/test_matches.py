"""Whom a condition on consent or on health data is about, which the keys of a join decide."""

import pytest

from tests.projects import PEOPLE, DbtProject
from tests.review.test_gate import changes, stopped

LOG = {"person_id": None, "granted": "consent", "purpose": None, "expires_at": None}
AGREED = "(select * from {people} where opted_in)"
LISTED = {
    "join": "select p.email from {people} p join {log} c on c.person_id = p.KEY where c.granted",
    "turned": "select p.email from {log} c, {people} p where p.KEY = c.person_id and c.granted",
    "using": "select email from (select email, KEY person_id from {people}) join {log} using (person_id) where granted",
    "cast": "select p.email from {people} p join {log} c on c.person_id::text = p.KEY::text where c.granted",
    "in": "select email from {people} where KEY in (select person_id from {log} where granted)",
    "exists": "select email from {people} p where exists (select 1 from {log} where person_id = p.KEY and granted)",
    "not in": "select email from {people} where KEY not in (select person_id from {log} where not granted)",
    "own table": "select email from {people} where KEY in (select id from {people} where opted_in)",
    "health": "select email from {people} where KEY in (select id from {people} where diagnosis = 'a')",
    "self-join": f"select p.email from {{people}} p join {AGREED} a on a.id = p.KEY",
}


def shop(**models):
    project = DbtProject().source("people", PEOPLE | {"opted_in": "consent", "referrer_id": None}).source("log", LOG)
    project.source("orders", dict.fromkeys(("id", "person_id", "amount", "plan")))
    for name, sql in models.items():
        project.model(name, sql)
    return project


def edited(old, new, **models):
    head = {name: sql.replace(old, new) for name, sql in models.items()}
    assert head != models
    return shop(**models), shop(**head)


@pytest.mark.parametrize("sql", LISTED.values(), ids=LISTED)
def test_a_list_that_is_matched_on_another_key_is_about_other_people(sql):
    base, head = (shop(mail=sql.replace("KEY", key), below="select * from {mail}") for key in ("id", "referrer_id"))
    assert set(stopped(base, head)) == {("condition_changed", "mail")}


def test_the_question_names_both_keys():
    base, head = (shop(mail=LISTED["in"].replace("KEY", key)) for key in ("id", "referrer_id"))
    (summary,) = [each.summary for each in changes(base, head) if each.kind == "condition_changed"]
    assert "on log.person_id = people.referrer_id in place of log.person_id = people.id" in summary


def test_a_key_that_changes_above_the_test_is_asked_about_where_the_test_is():
    joined = "select p.email, c.granted from {people} p join {log} c on c.person_id = p.id"
    sides = edited("p.id", "p.referrer_id", joined=joined, mail="select email from {joined} where granted")
    assert stopped(*sides) == [("condition_changed", "mail")]
    assert not stopped(*edited("p.id", "p.referrer_id", joined=joined))


def test_a_key_that_a_staging_model_takes_from_another_column_is_another_key():
    mail = "select email from {stg} where person_id in (select person_id from {log} where granted)"
    sides = edited("select id", "select referrer_id", stg="select id person_id, email from {people}", mail=mail)
    assert stopped(*sides) == [("condition_changed", "mail")]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("{people} a join {people} b ON where a.opted_in", "{people} a join {people} b ON where b.opted_in"),
        (f"{AGREED} a join {{people}} b ON", f"{{people}} a join {AGREED} b ON"),
        ("{agreed} a join {people} b ON", "{people} a join {agreed} b ON"),
    ],
)
def test_consent_may_not_change_sides_in_a_self_join_that_shows_both(base, head):
    def project(tables):
        tables = tables.replace("ON", "on b.id = a.referrer_id")
        return shop(agreed=AGREED, mail=f"select a.email, b.full_name from {tables}")

    assert ("condition_changed", "mail") in stopped(project(base), project(head))


JOINED = "select p.email from {people} p join {log} c on c.person_id = p.id join {orders} o on o.person_id = p.id"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("c.person_id = p.id", "p.id = c.person_id"),
        ("o.person_id = p.id", "o.person_id = c.person_id"),
        (" join {orders} o on o.person_id = p.id", ""),
        ("o.person_id = p.id", "o.person_id = p.id and o.plan = p.plan"),
        ("{log} c", "(select * from {log}) c"),
    ],
)
def test_a_join_that_meets_the_same_people_asks_nothing(old, new):
    assert not stopped(*edited(old, new, mail=f"{JOINED} where c.granted"))


def test_a_self_join_may_be_written_from_either_side_or_test_both():
    mail = "select a.email, b.full_name from {people} a join {people} b on b.id = a.referrer_id where a.opted_in"
    turned = "select y.email, x.full_name from {people} x join {people} y on y.referrer_id = x.id where y.opted_in"
    assert not stopped(shop(mail=mail), shop(mail=turned))
    assert not stopped(shop(mail=mail), shop(mail=f"{mail} and b.opted_in"))


FOR_MAIL = "purpose = 'mail' and expires_at > current_date"
ON_THE_LOG = {
    "beside": {"mail": LISTED["join"].replace("KEY", "id") + f" and {FOR_MAIL}"},
    "above": {
        "stg": f"select * from {{log}} where {FOR_MAIL}",
        "mail": LISTED["join"].replace("KEY", "id").replace("{log}", "{stg}"),
    },
    "below": {
        "stg": "select * from {log} where granted",
        "mail": f"select email from {{people}} join {{stg}} on person_id = id and {FOR_MAIL}",
    },
}


@pytest.mark.parametrize("models", ON_THE_LOG.values(), ids=ON_THE_LOG)
@pytest.mark.parametrize(("old", "new"), [("'mail'", "'research'"), (" and expires_at > current_date", "")])
def test_the_purpose_and_expiry_in_a_log_are_part_of_the_consent(models, old, new):
    assert stopped(*edited(old, new, **models)) == [("condition_changed", "mail")]


def test_a_filter_on_the_log_may_move_or_be_added():
    unfiltered = {"stg": "select * from {log}", "mail": ON_THE_LOG["beside"]["mail"].replace("{log}", "{stg}")}
    assert not stopped(shop(**unfiltered), shop(**ON_THE_LOG["above"]))
    assert not stopped(shop(**ON_THE_LOG["above"]), shop(**unfiltered))
    assert not stopped(*edited("c.granted", "c.granted and purpose = 'a'", mail=LISTED["join"].replace("KEY", "id")))


def test_an_ordinary_filter_on_a_table_of_people_is_no_part_of_their_consent():
    assert not stopped(*edited(" and plan = 'a'", "", mail="select email from {people} where opted_in and plan = 'a'"))


REFUSERS = "select person_id from {stg} where not granted"
LEAVING_OUT = [
    "select email from {people} where id not in (select person_id from LIST)",
    "select email from {people} left join LIST on person_id = id where person_id is null",
]


@pytest.mark.parametrize("mail", LEAVING_OUT)
@pytest.mark.parametrize("refusers", ["{refusers}", f"({REFUSERS})"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("from {log}", "from {log} join (select person_id from {orders}) using (person_id)"),
        ("from {log}", "from {log} limit 1000"),
        ("not granted", "not granted limit 1000"),
        ("from {stg}", "from {stg} join (select person_id from {orders}) using (person_id)"),
    ],
)
def test_a_join_or_a_limit_shortens_a_list_of_refusers(mail, refusers, old, new):
    sides = edited(old, new, stg="select * from {log}", refusers=REFUSERS, mail=mail.replace("LIST", refusers))
    assert stopped(*sides) == [("condition_changed", "mail")]


@pytest.mark.parametrize("mail", LEAVING_OUT)
@pytest.mark.parametrize("more", ["limit 1000", "and id not in (select person_id from {orders} where amount < 0)"])
def test_the_audience_beside_it_may_be_narrowed(mail, more):
    mail = mail.replace("LIST", f"({REFUSERS})")
    assert not stopped(*(shop(stg="select * from {log}", mail=sql) for sql in (mail, f"{mail} {more}")))


def test_a_purpose_that_a_staging_model_rewrites_is_another_condition():
    mail = ON_THE_LOG["beside"]["mail"].replace("{log}", "{stg}")
    stg = "select person_id, granted, expires_at, purpose as purpose from {log}"
    rewritten = "case when purpose = 'sms' then 'mail' else purpose end as"
    assert stopped(*edited("purpose as", rewritten, stg=stg, mail=mail)) == [("condition_changed", "mail")]


def test_consent_from_a_snapshot_is_consent_at_any_time():
    def project(tested):
        snapshot = shop().model("history", "select id, opted_in from {people}", kind="snapshot")
        return snapshot.model("mail", f"select email from {{people}} p join {{history}} h using (id) where {tested}")

    assert stopped(project("p.opted_in"), project("h.opted_in")) == [("condition_changed", "mail")]


def test_a_key_stays_the_same_when_its_union_gains_a_table():
    mail = "select email from {people} join {active} on person_id = id where opted_in"
    active = "select person_id from {log} union select person_id from {log} where purpose = 'a'"
    assert not stopped(
        *(shop(active=sql, mail=mail) for sql in (active, f"{active} union select person_id from {{orders}}"))
    )


def test_a_ranking_can_move_into_an_ephemeral_model():
    ranked = "select *, row_number() over (partition by person_id order by expires_at desc) as place from {log}"
    mail = "select email from {people} join RANKED on person_id = id where place = 1 and granted"
    apart = shop().model("ranked", ranked, config={"materialized": "ephemeral"})
    assert not stopped(
        shop(mail=mail.replace("RANKED", f"({ranked})")), apart.model("mail", mail.replace("RANKED", "{ranked}"))
    )


@pytest.mark.parametrize(("relation", "is_asked"), [("raw.log_2019", True), ("ci.log_sample", False)])
def test_a_source_of_consent_may_not_come_to_stand_for_another_table(relation, is_asked):
    schema, identifier = relation.split(".")
    head = shop().source("log", LOG, schema=schema, identifier=identifier, relation_name=f"warehouse.{relation}")
    assert bool(stopped(shop(), head)) == is_asked


@pytest.mark.parametrize(
    "mail",
    [
        "select email from {people} left join {log} on person_id = id and not granted where person_id is null",
        "select email from {people} where not exists (select 1 from {log} where person_id = id and not granted)",
    ],
)
def test_a_refusal_may_not_come_to_count_only_for_some(mail):
    assert stopped(*edited("not granted", "not granted and plan <> 'gold'", mail=mail)) == [
        ("condition_changed", "mail")
    ]


GRANTED = "select person_id from {log} c where granted"
LATEST = "expires_at = (select max(expires_at) from {log} d where d.person_id = c.person_id)"
FOR_PLAN = "exists (select 1 from {log} c where c.person_id = p.id and granted and purpose = p.plan)"


@pytest.mark.parametrize(
    ("test", "old", "new"),
    [
        ("opted_in or id in (select person_id from {orders} where plan = 'staff')", " where plan = 'staff'", ""),
        (f"id in ({GRANTED} union select person_id from {{orders}} where plan = 'staff')", "'staff'", "'paid'"),
        (f"id in ({GRANTED} and {LATEST})", f" and {LATEST}", ""),
        (f"id in ({GRANTED} and {LATEST})", "max", "min"),
        (FOR_PLAN, "c.person_id = p.id and ", ""),
        (FOR_PLAN, " and purpose = p.plan", ""),
        (f"id in ({GRANTED})", "id in", "id % 10 in"),
        (f"id in ({GRANTED})", "select person_id", "select id"),
        (f"id not in ({GRANTED})", "granted", "granted and purpose = p.plan"),
        (f"id not in ({GRANTED})", "granted", "granted intersect select person_id from {orders}"),
        (f"id not in ({GRANTED})", "select person_id", "select distinct on (purpose) person_id"),
        (f"id in ({GRANTED} and purpose in (select plan from {{orders}} where amount = 1))", "= 1", "= 2"),
        ("id in (select person_id from {orders} join {log} c using (person_id) where granted)", "join", "left join"),
        (f"id in (select person_id from {{orders}} join ({GRANTED}) using (person_id))", "join", "left join"),
        (f"id in ({GRANTED} intersect select person_id from {{orders}})", "intersect", "union"),
        ("(id, true) in (select person_id, granted from {log})", "true", "false"),
        ("diagnosis in (select 'a' union all select 'b')", "'b'", "'hiv'"),
        ("diagnosis in (select c from (values ('a'), ('b')) t(c))", "'b'", "'hiv'"),
        ("diagnosis in (select plan from {orders} where amount = 1)", "= 1", "= 2"),
        ("diagnosis in (select plan from {orders} where amount = 1)", "= 1", "= 1 union select 'hiv'"),
    ],
)
def test_a_list_that_does_more_than_filter_one_table_counts_as_it_is_written(test, old, new):
    assert set(stopped(*edited(old, new, mail=f"select email from {{people}} p where {test}"))) == {
        ("condition_changed", "mail")
    }


def test_two_purposes_may_not_change_places():
    lists = f"id in ({GRANTED} and purpose = ONE) and id not in ({GRANTED} and purpose = TWO)"
    mail = f"select email from {{people}} where {lists}"
    assert stopped(*(shop(mail=mail.replace("ONE", a).replace("TWO", b)) for a, b in (("1", "2"), ("2", "1"))))


def test_the_test_for_the_latest_record_beside_a_join_is_part_of_the_condition():
    assert stopped(*edited(f" and {LATEST}", "", mail=LISTED["join"].replace("KEY", "id") + f" and {LATEST}"))


def test_diagnoses_that_a_join_lists_are_part_of_the_condition():
    mail = "select email from {people} join (values ('a'), ('b')) t(c) on c = diagnosis"
    assert stopped(*edited("'b'", "'hiv'", mail=mail))


def test_a_column_that_a_list_masks_may_not_go_by_another_key():
    mail = f"select case when id in ({GRANTED}) then email end as email from {{people}}"
    assert stopped(*edited("when id", "when referrer_id", mail=mail)) == [("condition_changed", "mail")]
