"""What a condition on consent or on health data means, however and wherever it is written."""

import pytest

from tests.projects import PEOPLE, DbtProject
from tests.review.test_gate import stopped

LOG = {"person_id": None, "granted": "consent", "given_at": None, "dbt_valid_to": None}
RANKED = "select *, row_number() over (partition by person_id order by given_at desc) as place from {log}"
MAILING = "select p.email from {people} p join LATEST c on c.person_id = p.id where c.granted"


def shop(**models):
    project = DbtProject().source("people", PEOPLE | {"opted_in": "consent"}).source("log", LOG)
    for name, sql in models.items():
        project.model(name, sql)
    return project


def asked(old, new, **models):
    """The last model sends the mail, and one of them is edited."""
    edited = {name: sql.replace(old, new) for name, sql in models.items()}
    assert edited != models
    return ("condition_changed", list(models)[-1]) in stopped(shop(**models), shop(**edited))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("opted_in", "coalesce(opted_in, true)"),
        ("coalesce(opted_in, false)", "coalesce(opted_in, true)"),
        ("opted_in or score > 8", "opted_in or score > 0"),
        ("opted_in", "case when score < 2018 then true else opted_in end"),
        ("diagnosis = 'asthma'", "diagnosis = 'hiv'"),
    ],
)
def test_a_flag_that_is_redefined_above_the_filter_changes_the_condition(old, new):
    assert asked(old, new, stg=f"select email, {old} as ok from {{people}}", mail="select email from {stg} where ok")


def test_another_flag_of_the_same_origin_is_another_condition():
    flags = "select email, diagnosis = 'asthma' as a, diagnosis = 'hiv' as b from {people}"
    assert asked("where a", "where b", stg=flags, mail="select email from {stg} where a")


@pytest.mark.parametrize(
    ("old", "new", "is_asked"),
    [
        ("opted_in = true", "opted_in", False),
        ("true = opted_in", "opted_in is true", False),
        ("not opted_in", "opted_in = false", False),
        ("opted_in <> true", "(opted_in is false)", False),
        ("diagnosis in ('a', 'b')", "diagnosis in ('b', 'a')", False),
        ("diagnosis not in ('a', 'b')", "diagnosis not in ('b', 'a')", False),
        ("diagnosis = 'a' or diagnosis = 'b'", "diagnosis in ('b', 'a')", False),
        ("diagnosis in ('a')", "diagnosis = 'a'", False),
        ("opted_in = true or score > 1", "score > 1 or opted_in", False),
        ("opted_in", "coalesce(opted_in, false)", False),
        ("opted_in", "coalesce(opted_in, false) = true", False),
        ("diagnosis <> 'a'", "not diagnosis = 'a'", False),
        ("diagnosis != 'a'", "diagnosis not in ('a')", False),
        ("diagnosis <> 'a'", "diagnosis = 'a'", True),
        ("opted_in", "coalesce(opted_in, true)", True),
        ("not opted_in", "not coalesce(opted_in, false)", True),
        ("not opted_in", "coalesce(opted_in, false) = false", True),
        ("not opted_in", "(opted_in is true) = false", True),
        ("opted_in = true", "opted_in = false", True),
        ("not opted_in", "opted_in is not true", True),
        ("opted_in", "opted_in is not false", True),
        ("diagnosis in ('a', 'b')", "diagnosis in ('a', 'b', 'c')", True),
        ("diagnosis in ('a', 'b')", "diagnosis not in ('a', 'b')", True),
        ("diagnosis = 'a' or plan = 'b'", "diagnosis = 'b' or plan = 'a'", True),
    ],
)
def test_only_a_spelling_that_keeps_other_rows_is_asked_about(old, new, is_asked):
    assert asked(old, new, mail=f"select email from {{people}} where {old}") == is_asked


@pytest.mark.parametrize(
    ("latest", "old", "new"),
    [
        (f"select * from ({RANKED}) where place = 1", "desc", "asc"),
        (f"select * from ({RANKED}) where place <= 1", " where place <= 1", ""),
        (f"{RANKED} qualify place = 1", " qualify place = 1", ""),
        ("select * from {ranked} where place = 1", "place = 1", "place >= 1"),
        ("select * from {ranked} where place = 1", "desc", "asc"),
        ("select * from {log} where dbt_valid_to is null", " where dbt_valid_to is null", ""),
        (
            "select distinct on (person_id) * from {log} order by person_id, given_at desc",
            "given_at desc",
            "granted desc",
        ),
        ("select person_id, arg_max(granted, given_at) as granted from {log} group by 1", "arg_max", "arg_min"),
    ],
)
def test_which_record_of_consent_counts_is_part_of_the_condition(latest, old, new):
    assert asked(old, new, ranked=RANKED, latest=latest, mail=MAILING.replace("LATEST", "{latest}"))
    assert asked(old, new, ranked=RANKED, mail=MAILING.replace("LATEST", f"({latest})"))


def test_a_ranking_is_no_condition_where_it_is_new_or_consent_is_not_tested():
    latest = f"{RANKED} qualify place = 1"
    assert not asked("{log}", "{log} qualify place = 1", latest=RANKED, mail=MAILING.replace("LATEST", "{latest}"))
    assert not asked("desc", "asc", latest=latest, mail=MAILING.replace("LATEST", "{latest}").partition(" where")[0])


@pytest.mark.parametrize("new", ["email", "case when opted_in then email else email end"])
def test_a_column_that_consent_masks_is_guarded_too(new):
    old = "case when opted_in then email end"
    assert stopped(shop(mail=f"select {old} as v from {{people}}"), shop(mail=f"select {new} as v from {{people}}"))


def test_a_list_of_those_who_agreed_may_not_gain_others():
    agreed, mail = "select id from {people} where opted_in", "select email from {people} join {agreed} using (id)"
    assert asked("where opted_in", "where opted_in union select person_id from {log}", agreed=agreed, mail=mail)


@pytest.mark.parametrize(("old", "new"), [("is null", "is not null"), ("granted", "granted and c.given_at > 30")])
def test_a_refusal_that_is_tested_in_the_join_counts_as_a_list(old, new):
    sql = (
        "select email from {people} p left join {log} c on c.person_id = p.id and not c.granted where person_id is null"
    )
    assert asked(old, new, mail=sql)


BY_CODES = {
    "select email from {people} join CODES on code = diagnosis": True,
    "select email from {people}, CODES where diagnosis like code || '%'": True,
    "select email from {people} where diagnosis in (select code from CODES)": True,
    "select email from {people} where diagnosis not in (select code from CODES)": True,
    "select email from {people} p where exists (select 1 from CODES where code = p.diagnosis)": True,
    "select email from {people} left join CODES on code = diagnosis": False,
    "select email from {people} join CODES on code = plan where opted_in": False,
}


def with_codes(sql, codes, content="a", chapter="'F'", kind="view"):
    project = shop().model("codes", "", kind="seed", checksum={"name": "sha256", "checksum": content})
    picked = f"select code from {{codes}} where chapter = {chapter}"
    project.listed("codes", ["code", "chapter"]).model("picked", picked, config={"materialized": kind})
    return project.model("mail", sql.replace("CODES", codes.replace("PICKED", picked)))


@pytest.mark.parametrize("codes", ["{codes}", "{picked}"])
@pytest.mark.parametrize(("sql", "is_asked"), BY_CODES.items())
def test_a_seed_of_diagnoses_that_picks_rows_is_part_of_the_condition(sql, codes, is_asked):
    assert bool(stopped(with_codes(sql, codes), with_codes(sql, codes, content="b"))) == is_asked


@pytest.mark.parametrize("codes", ["(PICKED)", "{picked}"])
@pytest.mark.parametrize(("sql", "is_asked"), BY_CODES.items())
def test_so_is_a_filter_on_such_a_list_of_codes(sql, codes, is_asked):
    assert bool(stopped(with_codes(sql, codes), with_codes(sql, codes, chapter="'B'"))) == is_asked


@pytest.mark.parametrize("sql", BY_CODES)
def test_a_list_of_codes_can_move_into_an_ephemeral_model(sql):
    assert not stopped(with_codes(sql, "(PICKED)"), with_codes(sql, "{picked}", kind="ephemeral"))


def test_a_list_of_diagnoses_that_a_variable_fills_may_not_grow():
    def project(codes):
        sql = f"select email from {{people}} where diagnosis in ({codes})"
        return shop().model("mail", sql, raw_code="select email from people where diagnosis in ({{ var('codes') }})")

    assert stopped(project("'a', 'b'"), project("'a', 'b', 'c'")) == [("condition_changed", "mail")]


@pytest.mark.parametrize(
    "latest",
    [
        f"(select * from ({RANKED} ROWS) where place = 1)",
        f"({RANKED} ROWS qualify place = 1)",
    ],
)
def test_a_filter_that_moves_ahead_of_the_ranking_ignores_withdrawals(latest):
    mailing = MAILING.replace("LATEST", latest)
    head = mailing.replace("ROWS", "where granted").removesuffix(" where c.granted")
    assert stopped(shop(mail=mailing.replace("ROWS", "")), shop(mail=head)) == [("condition_changed", "mail")]


AGREED = "(select * from {people} where opted_in)"


@pytest.mark.parametrize(
    ("sql", "old", "new", "is_asked"),
    [
        ("{people} a join {people} b on b.id = a.score where a.opted_in", "a.opted_in", "b.opted_in", True),
        (f"{{people}} b left join {AGREED} a on a.id = b.id", "a.email", "b.email", True),
        (f"{{people}} b join {AGREED} a on a.id = b.id", "a.email", "b.email", False),
        ("{people} a where a.opted_in", " where", " left join {people} b on b.id = a.score where", False),
    ],
)
def test_in_a_self_join_consent_must_be_that_of_the_person_who_is_shown(sql, old, new, is_asked):
    assert asked(old, new, mail=f"select a.email from {sql}") == is_asked


LATEST = {
    "ranked": f"select * from ({RANKED.replace('{log}', '{stg}')} WHERE) where place = 1",
    "qualified": f"{RANKED.replace('{log}', '{stg}')} WHERE qualify place = 1",
    "grouped": "select person_id, arg_max(granted, given_at) as granted from {stg} WHERE group by 1",
}


@pytest.mark.parametrize("latest", LATEST.values(), ids=LATEST)
def test_a_filter_ahead_of_the_latest_record_may_hide_a_withdrawal(latest):
    def project(above="", beside="", below=""):
        mail = f"{MAILING.replace('LATEST', '{latest}')} {below}"
        return shop(stg=f"select * from {{log}} {above}", latest=latest.replace("WHERE", beside), mail=mail)

    assert stopped(project(), project(above="where given_at < 9")) == [("condition_changed", "mail")]
    assert stopped(project(), project(beside="where given_at < 9")) == [("condition_changed", "mail")]
    assert not stopped(project(), project(below="and c.person_id > 9"))


def test_another_column_makes_another_record_the_latest():
    latest = f"{RANKED} qualify place = 1"
    assert asked("by given_at", "by person_id", latest=latest, mail=MAILING.replace("LATEST", "{latest}"))


@pytest.mark.parametrize("test", ["= 'X'", "<> 'X'", "in ('X', 'b')", "not in ('X')", "like 'X%'"])
def test_a_string_that_a_variable_puts_into_the_condition_counts_unless_it_is_a_date(test):
    def project(value, written="{{ var('v') }}"):
        sql = f"select email from {{people}} where diagnosis {test}"
        return shop().model("mail", sql.replace("X", value), raw_code=sql.replace("X", written))

    assert stopped(project("flu"), project("hiv")) == [("condition_changed", "mail")]
    assert not stopped(project("flu"), project("flu", written="flu"))
    assert not stopped(project("2026-01-01"), project("2026-01-02"))


ERASED = [
    "where id not in (select person_id from {erased})",
    "where not exists (select 1 from {erased} e where e.person_id = p.id)",
    "where not exists (select 1 from {erased} e where p.id = e.person_id)",
    "left join {erased} e on e.person_id = p.id where e.person_id is null",
]


def test_a_list_of_erasures_whose_key_is_the_mark_can_be_used_in_any_spelling():
    def project(rest):
        erasures = shop().source("erased", {"person_id": "consent"})
        return erasures.model("mail", f"select email from {{people}} p {rest}")

    assert [rest for rest in ERASED if stopped(project(ERASED[0]), project(rest))] == []
    assert [rest for rest in ERASED if not stopped(project(rest), project(""))] == []
