"""Edits that leave the test of consent as it is, and yet change whom it holds for."""

import pytest

from tests.review.diff.test_matches import LEAVING_OUT, LISTED, REFUSERS, edited, shop
from tests.review.test_gate import stopped

ASKED = [("condition_changed", "mail")]
NOT_EXISTS = "select email from {people} p where not exists (select 1 from LIST l where l.person_id = p.id)"


def with_refusers(mail, refusers, old, new):
    return edited(old, new, stg="select * from {log}", refusers=REFUSERS, mail=mail.replace("LIST", refusers))


@pytest.mark.parametrize("mail", [*LEAVING_OUT, NOT_EXISTS])
@pytest.mark.parametrize("refusers", ["{refusers}", f"({REFUSERS})"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("not granted", "not granted limit 1"),
        ("not granted", "not granted limit 0"),
        ("not granted", "not granted offset 5"),
        ("not granted", "not granted fetch first 1 row only"),
        ("not granted", "not granted using sample 10%"),
        ("not granted", "not granted and false"),
        ("not granted", "not granted and 1 = 0"),
        ("not granted", "not granted and random() < 0.5"),
        ("not granted", "not granted and current_date < date '2020-01-01'"),
        ("from {log}", "from {log} tablesample (10 percent)"),
        ("from {log}", "from {log} where false"),
        ("from {log}", "from {log} limit 0"),
    ],
)
def test_whatever_drops_rows_shortens_a_list_of_refusers(mail, refusers, old, new):
    assert stopped(*with_refusers(mail, refusers, old, new)) == ASKED


def test_so_does_a_lower_limit_or_a_join_that_never_holds():
    assert stopped(
        *edited(
            "1000", "10", stg="select * from {log} limit 1000", mail=LEAVING_OUT[0].replace("LIST", f"({REFUSERS})")
        )
    )
    assert stopped(*with_refusers(LEAVING_OUT[1], "{refusers}", "person_id = id", "person_id = id and false")) == ASKED


@pytest.mark.parametrize("mail", [*LEAVING_OUT, NOT_EXISTS])
@pytest.mark.parametrize("refusers", ["{refusers}", f"({REFUSERS})"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("not granted", "1 = 1 and not granted"),
        ("not granted", "not granted and true"),
        ("not granted", "not granted and person_id is not null"),
        ("from {log}", "from {log} where not person_id is null"),
        ("from {log}", "from (select * from {log} where false limit 0)"),
        ("from {log}", "from (select * from {log} where 1 = 0) as _dbt_limit_subq_log"),
    ],
)
def test_what_drops_no_refuser_does_not_nor_an_empty_build(mail, refusers, old, new):
    assert not stopped(*with_refusers(mail, refusers, old, new))


@pytest.mark.parametrize(
    ("mail", "old", "new"),
    [
        (NOT_EXISTS, "p.id)", "p.id limit 1)"),
        (LEAVING_OUT[0], "where id not", "where random() < 0.5 and id not"),
        (LEAVING_OUT[0], "from {people}", "from {people} tablesample (10 percent)"),
        (LEAVING_OUT[1], "from {people}", "from {people} tablesample (10 percent)"),
        (LEAVING_OUT[1], "where person_id", "where random() < 0.5 and person_id"),
    ],
)
def test_the_audience_may_be_cut_and_one_refusal_is_enough(mail, old, new):
    assert not stopped(*with_refusers(mail, "{refusers}", old, new))


BOTH = "select email from {people} where id not in (select id from {refusers})"
BOTH += " and email not in (select email from {refusers})"
BY_ID = "select p.email from {people} p left join {refusers} l on l.id = p.id where l.id is null"


@pytest.mark.parametrize(
    ("mail", "old", "new"),
    [
        (BOTH, " and email not in (select email from {refusers})", ""),
        (BOTH, "id not in (select id from {refusers}) and ", ""),
        (
            BOTH,
            "id from {refusers}",
            "id from {refusers} where email is not null",
        ),
        (BY_ID, "l.id = p.id", "l.id = p.id and l.plan = p.plan"),
    ],
)
def test_each_way_in_which_a_list_of_refusers_is_matched_counts(mail, old, new):
    refusers = "select id, email, plan from {people} where not opted_in"
    assert stopped(*edited(old, new, refusers=refusers, mail=mail)) == ASKED


JOINED = LISTED["join"].replace("KEY", "id")
SHOWN = JOINED.replace("p.email", "p.email, c.purpose")
OF_REFUSERS = (
    "select p.email from {people} p left join {log} c on c.person_id = p.id and not c.granted where c.person_id is null"
)


@pytest.mark.parametrize("mail", [JOINED, SHOWN, OF_REFUSERS])
@pytest.mark.parametrize(
    "tie",
    [
        "c.person_id <> p.id",
        "c.person_id >= p.id",
        "(c.person_id = p.id or p.score > 1)",
        "c.person_id = p.id + 1",
        "md5(c.person_id::text) = md5((p.id + 1)::text)",
        "c.person_id % 10 = p.id % 10",
        "c.person_id = coalesce(p.referrer_id, p.id)",
    ],
)
def test_a_join_to_a_log_may_not_come_to_meet_other_people(mail, tie):
    assert set(stopped(*edited("c.person_id = p.id", tie, mail=mail))) == set(ASKED)


def test_nor_may_a_key_that_is_computed_above():
    stg = "select person_id as person_id, granted from {log}"
    assert stopped(*edited("person_id as", "person_id + 1 as", stg=stg, mail=JOINED.replace("{log}", "{stg}"))) == ASKED


@pytest.mark.parametrize("mail", [JOINED, SHOWN])
@pytest.mark.parametrize(
    "tie",
    [
        "c.person_id is not distinct from p.id",
        "lower(trim(c.person_id)) = lower(p.id)",
        "md5(c.person_id::text) = md5(p.id::text)",
        "c.person_id = p.id and c.person_id <> p.referrer_id",
        "c.person_id = p.id and c.purpose = p.plan",
    ],
)
def test_a_join_that_meets_the_same_people_or_fewer_asks_nothing(mail, tie):
    assert not stopped(*edited("c.person_id = p.id", tie, mail=mail))


@pytest.mark.parametrize("more", ["c.purpose = p.plan", "c.expires_at > p.score"])
def test_what_a_log_is_compared_with_in_the_join_is_part_of_the_consent(more):
    mail = JOINED.replace("= p.id", f"= p.id and {more}")
    assert stopped(*edited(f" and {more}", "", mail=mail)) == ASKED
    assert stopped(*edited(more, more.replace(">", "<").replace("=", "<>"), mail=mail))
    turned = " ".join(more.replace(">", "<").split()[::-1])
    assert not stopped(*edited(more, turned, mail=mail))


@pytest.mark.parametrize("total", ["count(*)", "max(person_id)"])
def test_a_total_exists_whether_or_not_anybody_consented(total):
    mail = LISTED["exists"].replace("KEY", "id")
    assert stopped(*edited("select 1", f"select {total}", mail=mail)) == ASKED
    assert not stopped(*edited("select 1", "select person_id", mail=mail))


@pytest.mark.parametrize(
    ("old", "new", "is_asked"),
    [
        ("F2001", "F2002", True),
        ("44054006", "73211009", True),
        ("F20-29", "F30-39", True),
        ("2026-01-01", "2026-12-31 10:00:00+00:00", False),
        ("20260101", "20261231", False),
        ("2025", "2026", False),
        ("FY2025", "2026Q1", False),
        ("01JAN2026", "2026123112", False),
        ("12/31/2025", "Jan 2026", False),
        ("0b8e7f4c-91f0-4c6e-a1b2-0123456789ab", "7c1d2e3f-0a1b-4c6e-a1b2-ba9876543210", False),
    ],
)
def test_a_code_that_a_variable_fills_in_is_not_taken_for_a_date(old, new, is_asked):
    def project(code):
        raw_code = "select email from people where diagnosis = '{{ var(\"code\") }}'"
        return shop().model("mail", f"select email from {{people}} where diagnosis = '{code}'", raw_code=raw_code)

    assert bool(stopped(project(old), project(new))) == is_asked


def test_between_may_be_spelled_out():
    mail = JOINED.replace("= p.id", "= p.id and p.score between c.purpose and c.expires_at")
    assert not stopped(*edited("between c.purpose and", ">= c.purpose and p.score <=", mail=mail))
