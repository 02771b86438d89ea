"""Everyday edits above a list of refusers or a ranking of consent, in a project with staging models."""

import pytest

from tests.projects import DbtProject
from tests.review.test_gate import stopped

STAGING = {
    "members": "select id as member_id, household_id, referrer_id, tenant_id, email, opted_in from {raw_members}",
    "stops": "select member_id, refused, lifted_at, made_at from {raw_stops}",
    "log": "select member_id, purpose, granted, given_at, loaded_at from {raw_log}",
}


def club(**models):
    project = DbtProject()
    keys = dict.fromkeys(("id", "household_id", "referrer_id", "tenant_id"))
    project.source("raw_members", keys | {"email": "email", "opted_in": "consent", "phone": "phone"})
    project.source(
        "raw_stops", dict.fromkeys(("member_id", "lifted_at", "made_at")) | {"refused": "consent", "ip": "ip_address"}
    )
    project.source("raw_log", dict.fromkeys(("member_id", "purpose", "given_at", "loaded_at")) | {"granted": "consent"})
    project.source("fees", dict.fromkeys(("member_id", "kind", "is_paid")))
    project.source("claims", {"member_id": None, "diagnosis": "health"})
    for name, sql in (STAGING | models).items():
        project.model(name, sql)
    return project


def is_asked(model, old, new, **models):
    sql = (STAGING | models)[model]
    assert old in sql
    return any(table == "mail" for _, table in stopped(club(**models), club(**models | {model: sql.replace(old, new)})))


REFUSERS = "select member_id from {stops} where refused and lifted_at is null"
NOT_IN = "select email from {members} where member_id not in (select member_id from {blocked})"
ANTI_JOIN = (
    "select m.email from {members} m join {fees} using (member_id) "
    "left join {stops} s on s.member_id = m.member_id and s.refused and s.lifted_at is null where s.member_id is null"
)
UNITED = f"{REFUSERS} union select member_id from {{log}} where not granted"
CHAIN = (
    f"with recursive chain as (select member_id, referrer_id from {{members}} where member_id in ({REFUSERS}) "
    "union all select m.member_id, m.referrer_id from {members} m join chain c on m.member_id = c.referrer_id) "
    "select * from chain"
)
LISTS = {
    "not in": {"blocked": REFUSERS, "mail": NOT_IN},
    "anti join": {"mail": ANTI_JOIN},
    "union": {"blocked": UNITED, "mail": NOT_IN},
    "recursive": {"blocked": CHAIN, "mail": NOT_IN},
    "nested": {
        "mail": "select email from {members} where household_id not in "
        f"(select household_id from {{members}} where member_id in ({REFUSERS}))"
    },
}


@pytest.mark.parametrize("models", LISTS.values(), ids=LISTS)
@pytest.mark.parametrize(
    ("old", "new", "asked"),
    [
        ("{raw_stops}", "{raw_stops} join {fees} using (member_id)", True),
        ("{raw_stops}", "{raw_stops} where made_at > 2020", True),
        ("{raw_stops}", "{raw_stops} left join {fees} using (member_id)", False),
        ("made_at from", "made_at, 1 as one from", False),
    ],
)
def test_a_staging_model_may_not_lose_refusers(models, old, new, asked):
    assert is_asked("stops", old, new, **models) == asked


@pytest.mark.parametrize("models", LISTS.values(), ids=LISTS)
@pytest.mark.parametrize("new", ["made_at as lifted_at,", "coalesce(lifted_at, made_at + 365) as lifted_at,"])
def test_nor_redefine_what_their_list_is_filtered_on(models, new):
    assert is_asked("stops", "lifted_at,", new, **models)


@pytest.mark.parametrize(
    ("name", "model", "old", "new", "asked"),
    [
        ("not in", "blocked", "lifted_at is null", "made_at is null", True),
        ("union", "blocked", "union", "intersect", True),
        ("union", "blocked", "not granted", "not granted union select member_id from {fees} where not is_paid", False),
        ("recursive", "blocked", "m.member_id = c.referrer_id", "m.referrer_id = c.member_id", True),
        ("recursive", "blocked", "m.member_id = c.referrer_id", "c.referrer_id = m.member_id", False),
        ("anti join", "mail", "where s.member_id", "where s.made_at", True),
    ],
)
def test_the_list_itself_may_only_grow(name, model, old, new, asked):
    assert is_asked(model, old, new, **LISTS[name]) == asked


def test_a_list_within_a_list_of_refusers_may_not_grow():
    agreed = "select member_id from {log} where granted"
    blocked = "select member_id from {members} where member_id not in (select member_id from {agreed})"
    more = "granted union select member_id from {fees}"
    assert is_asked("agreed", "granted", more, agreed=agreed, blocked=blocked, mail=NOT_IN)


RANK = "row_number() over (partition by member_id, purpose order by given_at desc)"
LATEST = f"select member_id, purpose, granted from (select *, {RANK} as place from {{log}}) where place = 1"
BY_LATEST = "select email from {members} join {latest} using (member_id) where granted"


@pytest.mark.parametrize(
    ("model", "old", "new", "asked"),
    [
        (
            "log",
            "{raw_log}",
            "{raw_log} qualify row_number() over (partition by member_id order by loaded_at) = 1",
            True,
        ),
        ("log", "select", "select distinct on (member_id)", True),
        ("log", "{raw_log}", "{raw_log} join (select kind from {fees}) on kind = purpose", True),
        ("log", "{raw_log}", "{raw_log} limit 1000", True),
        ("log", "given_at,", "cast(given_at as date) as given_at,", True),
        ("latest", "by given_at", "by given_at::date", True),
        ("log", "given_at,", "cast(given_at as timestamp) as given_at,", False),
        ("log", "loaded_at from", "loaded_at::date as loaded_at from", False),
        ("log", "{raw_log}", "{raw_log} where member_id is not null", False),
        ("log", "select", "select distinct", False),
        ("latest", "as place from {log}) where place = 1", "= 1 as is_last from {log}) where is_last", False),
        ("latest", LATEST, f"select member_id, purpose, granted from {{log}} qualify {RANK} = 1", False),
    ],
)
def test_nothing_ahead_of_a_ranking_may_hide_a_withdrawal(model, old, new, asked):
    assert is_asked(model, old, new, latest=LATEST, mail=BY_LATEST) == asked


def test_each_of_two_purposes_must_go_on_holding():
    news, offers = (
        f"select member_id from {{log}} where granted and purpose = '{each}'" for each in ("news", "offers")
    )
    mail = "select email from {members} join {both} using (member_id)"
    assert is_asked("both", "intersect", "union", both=f"{news} intersect {offers}", mail=mail)
    mail = "select email from {members} join {news} using (member_id) join {offers} using (member_id)"
    assert is_asked("mail", "join {offers}", "left join {offers}", news=news, offers=offers, mail=mail)


AGREED = "select m.email from {members} m where m.opted_in"
ILL = "select m.email from {members} m join PATIENTS k on k.member_id = m.member_id"
ILL = ILL.replace("PATIENTS", "(select member_id from {claims} where diagnosis = 'a')")
BESIDE = "select SHOWN from {members} m join {members} h on TIE where m.opted_in"


@pytest.mark.parametrize(
    ("base", "head", "asked"),
    [
        (AGREED, BESIDE.replace("SHOWN", "h.email").replace("TIE", "h.household_id = m.household_id"), True),
        (AGREED, BESIDE.replace("SHOWN", "h.email").replace("TIE", "h.referrer_id = m.member_id"), True),
        (
            AGREED,
            "select email from {members} where household_id in (select household_id from {members} where opted_in)",
            True,
        ),
        (ILL, ILL.replace("m join", "m join {members} h using (household_id) join").replace("= m.", "= h."), True),
        (AGREED, BESIDE.replace("SHOWN", "m.email, h.tenant_id").replace("TIE", "h.member_id = m.referrer_id"), False),
        (
            AGREED,
            BESIDE.replace("SHOWN", "h.email").replace(
                "TIE", "h.tenant_id = m.tenant_id and h.member_id = m.member_id"
            ),
            False,
        ),
        (AGREED, f"{AGREED} and household_id not in (select household_id from {{members}} where not opted_in)", False),
    ],
)
def test_one_persons_consent_or_illness_does_not_stand_for_their_household(base, head, asked):
    assert is_asked("mail", base, head, mail=base) == asked


def test_a_key_identifies_those_whom_a_masked_column_did_not():
    feed = "select sha256(email) as code, case when opted_in then phone end as phone from {raw_members}"
    sides = (
        club(mail=sql).exposure("partner", "mail") for sql in (feed, feed.replace("select", "select id as member_id,"))
    )
    assert stopped(*sides) == [("reidentified", "mail")]


@pytest.mark.parametrize(
    ("mail", "old", "new"),
    [
        ("select case when length(email) > 9 then 'long' else null end as size from {members}", " else null", ""),
        ("select member_id from {claims} where diagnosis < 'F'", "diagnosis < 'F'", "'F' > diagnosis"),
        (
            "select member_id from {claims} where diagnosis in (select kind from {fees} where is_paid)",
            "where diagnosis in (select kind from {fees} where is_paid)",
            "join (select kind, is_paid from {fees}) on kind = diagnosis where is_paid",
        ),
    ],
)
def test_another_spelling_asks_nothing(mail, old, new):
    assert not is_asked("mail", old, new, mail=mail)


UNPAID = " union select member_id from {unpaid} where kind = 'due'"


@pytest.mark.parametrize(
    ("model", "old", "new"),
    [
        ("blocked", UNPAID, ""),
        ("blocked", "'due'", "'late'"),
        ("unpaid", "not is_paid", "not is_paid and member_id > 9"),
        ("unpaid", "not is_paid", "not is_paid limit 1000"),
    ],
)
def test_an_unmarked_branch_of_a_list_of_refusers_may_not_shrink_or_go(model, old, new):
    unpaid = "select member_id, kind from {fees} where not is_paid"
    assert is_asked(model, old, new, unpaid=unpaid, blocked=REFUSERS + UNPAID, mail=NOT_IN)


def test_a_list_of_refusers_may_gain_an_outer_join_but_not_lose_one():
    counted = "(select member_id, count(*) as n from {fees} join (select 'a' as kind) using (kind) group by 1)"
    assert not is_asked("blocked", " where", f" left join {counted} using (member_id) where", **LISTS["not in"])
    blocked = "select member_id from {members} left join {log} using (member_id) where not coalesce(granted, false)"
    assert is_asked("blocked", "left join", "join", blocked=blocked, mail=NOT_IN)


def test_another_list_beside_the_refusers_is_an_ordinary_filter():
    more = " and household_id not in (select household_id from {members} where tenant_id = 1)"
    assert not is_asked("mail", NOT_IN, NOT_IN + more, **LISTS["not in"])


@pytest.mark.parametrize("dedupe", ["qualify row_number() over (partition by event_id order by loaded_at) = 1", ""])
def test_keeping_one_row_of_each_record_hides_no_withdrawal(dedupe):
    def project(first, rest):
        events = club().source(
            "events",
            dict.fromkeys(("event_id", "member_id", "purpose", "given_at", "loaded_at")) | {"granted": "consent"},
        )
        events.model("stg", f"select {first} * from {{events}} {rest}").model(
            "latest", LATEST.replace("{log}", "{stg}")
        )
        return events.model("mail", BY_LATEST)

    assert not stopped(project("", ""), project("" if dedupe else "distinct on (event_id)", dedupe))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("join {log} c on c.member_id = m.", "join {members} h using (household_id) join {log} c on c.member_id = h."),
        ("m.opted_in", "m.referrer_id in (select member_id from {members} where opted_in)"),
    ],
)
def test_another_test_of_consent_does_not_hide_that_one_is_now_about_others(old, new):
    mail = (
        "select m.email from {members} m join {log} c on c.member_id = m.member_id "
        "where c.granted and m.opted_in and m.member_id not in (select member_id from {blocked})"
    )
    assert is_asked("mail", old, new, blocked=REFUSERS, mail=mail)


OUTER = "select m.email from {members} m left join {stops} s on s.member_id = m.member_id where "


@pytest.mark.parametrize(
    "mail",
    [
        OUTER + "not coalesce(s.refused, false)",
        OUTER + "s.refused is not true",
        OUTER + "s.refused is distinct from true",
        OUTER + "coalesce(s.refused, 0) = 0",
        OUTER + "s.refused is null or not s.refused",
        "select email from {members} m "
        "where (select count(*) from {stops} where member_id = m.member_id and refused) = 0",
    ],
)
@pytest.mark.parametrize("more", ["where made_at > 2020", "limit 100"])
def test_a_test_that_people_without_a_record_pass_makes_a_list_of_refusers(mail, more):
    assert is_asked("stops", "{raw_stops}", f"{{raw_stops}} {more}", mail=mail)


def test_one_that_they_fail_does_not():
    assert not is_asked("mail", "s.refused", "coalesce(s.refused, false)", mail=OUTER + "s.refused")
    assert not is_asked("stops", "{raw_stops}", "{raw_stops} limit 100", mail=OUTER + "coalesce(s.refused, false)")


@pytest.mark.parametrize(
    ("model", "old", "new", "asked"),
    [
        ("log", "{raw_log}", "{raw_log} where purpose = 'a'", True),
        ("blocked", "{log}", "{log} where given_at > 2020", True),
        ("blocked", "{log}", "{log} except select member_id from {fees}", True),
        ("mail", "not in", "in", True),
        ("mail", NOT_IN, "select email from {members}", True),
        ("mail", NOT_IN, "select email from {members} anti join {blocked} using (member_id)", False),
        ("blocked", "select", "select distinct", False),
    ],
)
def test_being_in_a_log_can_be_the_refusal_itself(model, old, new, asked):
    assert is_asked(model, old, new, blocked="select member_id from {log}", mail=NOT_IN) == asked


@pytest.mark.parametrize(
    ("key", "old", "new"),
    [
        ("id", "desc", "asc"),
        ("id", " qualify", " where granted qualify"),
        ("id", "= 1", ">= 1"),
        ("member_id", " qualify", " where referrer_id is null qualify"),
    ],
)
def test_the_latest_version_of_a_record_is_guarded_as_the_latest_record_is(key, old, new):
    latest = f"select * from {{optins}} qualify row_number() over (partition by {key} order by at desc) = 1"
    columns = {"id": None, "member_id": None, "at": None, "referrer_id": "person_id", "granted": "consent"}
    sides = (club().source("optins", columns).model("latest", sql) for sql in (latest, latest.replace(old, new)))
    assert ("condition_changed", "mail") in stopped(*(each.model("mail", BY_LATEST) for each in sides))


@pytest.mark.parametrize(
    ("model", "old", "new"),
    [
        ("blocked", "from {fees}", "from {fees} join {other} using (member_id)"),
        ("other", "{fees}", "{fees} where is_paid"),
    ],
)
def test_a_table_that_is_joined_into_a_branch_or_gives_it_its_keys_bears_on_the_list(model, old, new):
    other = "select member_id, kind as referrer_id from {fees}"
    mapped = "select coalesce(referrer_id, member_id) from {stops} left join {other} using (member_id) where refused"
    blocked = f"select member_id from {{fees}} union {mapped}"
    assert is_asked(model, old, new, other=other, blocked=blocked, mail=NOT_IN)


def test_a_value_that_is_looked_up_for_each_refuser_drops_none():
    last = "(select kind from {fees} f where f.member_id = s.member_id order by 1 limit 1) as kind from {raw_stops} s"
    assert not is_asked("stops", " from {raw_stops}", f", {last}", **LISTS["not in"])
