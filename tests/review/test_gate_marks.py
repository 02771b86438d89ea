"""The gate, where marks are on models, fields or whole nodes instead of a source's columns."""

import pytest

from tests.projects import DbtProject
from tests.review.test_gate import EPHEMERAL, changes, shop, stopped, told


def unmarked():
    return DbtProject().source("users", dict.fromkeys(["id", "mail", "spare"]))


def with_readers(project):
    return project.model("copy", "select v from {staged}").model("hashed", "select md5(v) as v from {staged}")


def staged(expression, mark="email", project=None):
    sql = f"select id, {expression} as v from {{users}}"
    return with_readers((project or unmarked()).model("staged", sql, columns={"v": mark}))


def staged_through_ephemeral(inner, outer, mark="email"):
    project = unmarked().model("inner", f"select id, {inner} as v from {{users}}", config=EPHEMERAL)
    return with_readers(project.model("staged", f"select id, {outer} as v from {{inner}}", columns={"v": mark}))


@pytest.mark.parametrize("expression", ["lower(mail)", "md5(mail)"])
def test_a_marked_copy_that_gains_logic_stops_no_one_and_the_reviewer_hears_of_its_source(expression):
    (change,) = changes(staged("mail"), staged(expression))
    assert (change.kind, change.action) == ("mark_removed", "notify")
    assert "give raw.users.mail gdpr_category: email" in change.summary


def test_a_marked_copy_that_gains_logic_is_stopped_if_another_reader_drops_out_of_sight():
    base, head = (staged(each).model("other", "select mail from {users}") for each in ("mail", "lower(mail)"))
    assert stopped(base, head) == [("mark_removed", "raw.users")]


def test_logic_on_a_marked_copy_hides_neither_a_deleted_mark_nor_a_new_input():
    marked_twice = staged("mail", project=DbtProject().source("users", {"id": None, "mail": "email"}))
    assert ("mark_removed", "raw.users") in stopped(marked_twice, staged("lower(mail)"))
    assert ("flow_added", "staged") in stopped(staged("mail"), staged("coalesce(mail, spare)"))


def test_the_logic_of_a_marked_column_may_move_into_and_out_of_an_ephemeral_model():
    inside = staged_through_ephemeral("lower(mail)", "v")
    for outside in (staged("lower(mail)"), staged_through_ephemeral("mail", "lower(v)")):
        assert told(outside, inside) == told(inside, outside) == []


def test_an_origin_that_moves_hides_nothing_else():
    unhashed = staged_through_ephemeral("lower(mail)", "v").model("hashed", "select v from {staged}")
    assert stopped(staged("lower(mail)"), unhashed) == [("form_widened", "hashed")]
    short, long = ({"gdpr_category": "email", "retention_days": days} for days in (30, 90))
    longer = staged_through_ephemeral("lower(mail)", "v", long)
    assert {kind for kind, _ in stopped(staged("lower(mail)", short), longer)} == {"obligation_changed"}


def test_a_condition_is_followed_when_its_origin_moves():
    def project(expression, condition):
        return staged(expression, "consent").model("mailing", f"select id from {{staged}} where {condition}")

    assert stopped(project("mail", "v"), project("coalesce(mail, false)", "v")) == []
    assert stopped(project("mail", "v"), project("coalesce(mail, false)", "id > 0")) == [
        ("condition_changed", "mailing")
    ]


def test_a_new_mark_does_not_excuse_a_column_that_is_filled_from_elsewhere_now():
    assert ("flow_added", "copy") in stopped(staged("null", None), staged("lower(mail)"))
    assert stopped(staged("lower(mail)", None), staged("lower(mail)")) == []


@pytest.mark.parametrize("marks", [{}, {"old": "email"}])
def test_a_renamed_column_that_leaves_its_mark_behind_is_stopped(marks):
    base = unmarked().model("a", "select lower(mail) as old from {users}", columns={"old": "email"})
    head = unmarked().model("a", "select lower(mail) as new from {users}", columns=marks)
    assert stopped(base, head) == [("mark_removed", "a")]


def test_data_that_only_lost_its_mark_is_not_said_to_be_gone():
    base, head = (shop(email=mark).model("a", "select email from {people}") for mark in ("email", None))
    assert told(base, head) == [("mark_removed", "review", "raw.people")]


def test_a_mark_may_widen_from_a_field_to_its_struct_but_not_narrow():
    def project(marked):
        source = DbtProject().source("users", {marked: "email"}, catalog=False)
        return source.listed("users", {"p": "STRUCT(a VARCHAR, b VARCHAR)"}).model("a", "select p from {users}")

    assert stopped(project("p.a"), project("p")) == []
    assert stopped(project("p"), project("p.a")) == [("mark_removed", "raw.users")]


def test_a_struct_with_a_marked_field_may_be_renamed():
    def project(name):
        sql = f"select struct_pack(a := lower(mail)) as {name} from {{users}}"
        return unmarked().model("a", sql, columns={f"{name}.a": "email"}).model("b", f"select {name}.a as v from {{a}}")

    assert told(project("p"), project("q")) == [("renamed", "record", "a")]


@pytest.mark.parametrize(
    ("expression", "is_rename"),
    [
        ("COALESCE( u.mail /* or */, u.id )", True),
        ("coalesce(id, mail)", False),
        ("coalesce(spare, id)", False),
        ("concat(mail, id)", False),
    ],
)
def test_a_marked_expression_is_known_under_new_names_by_its_meaning_and_not_its_text(expression, is_rename):
    def project(model, expression, column):
        return unmarked().model(model, f"select {expression} as {column} from {{users}} u", columns={column: "phone"})

    base, head = project("a", "coalesce(mail,id)", "tel"), project("b", expression, "phone_no")
    assert stopped(base, head) == ([] if is_rename else [("flow_added", "b")])


def flagged(flag, columns=None, catalog=True):
    project = DbtProject().source("users", {"id": None} | (columns or {}), meta=flag, catalog=False)
    return (project.listed("users", ["id", "mail"]) if catalog else project).model("a", "select id from {users}")


def test_a_flag_is_one_mark_with_one_fingerprint_whatever_the_catalog_lists():
    assert told(flagged({}), flagged({"pii": True})) == [("mark_added", "notify", "raw.users")]
    (planned,), (built,) = (changes(flagged({"pii": True}, catalog=False), flagged({}, catalog=c)) for c in (0, 1))
    assert (planned.action, planned.fingerprint) == ("review", built.fingerprint)


def test_a_flag_may_give_way_to_marked_columns_but_not_be_weakened():
    flag = {"pii": True}
    assert stopped(flagged(flag), flagged(flag, {"mail": "email"})) == []
    assert stopped(flagged({"gdpr_category": "health"}), flagged(flag)) == [("mark_removed", "raw.users")]
    assert stopped(flagged(flag), flagged(flag, {"id": {"pii": False}})) == [("mark_removed", "raw.users")]


def test_one_edit_of_an_origins_meta_is_one_change():
    def project(days):
        marked = shop(email={"gdpr_category": "email", "retention_days": days})
        return marked.model("a", "select email from {people}").model("b", "select email from {a}")

    (change,) = changes(project(30), project(90))
    assert (
        change.summary == "For e-mail addresses in raw.people, a and b, the retention changes from 30 days to 90 days."
    )


def test_a_model_may_be_renamed_and_gain_a_mark_at_once():
    def project(name, mark):
        return unmarked().model(name, "select id, lower(mail) as v from {users}", columns={"v": mark})

    assert told(project("a", None), project("b", "email")) == [
        ("mark_added", "notify", "b"),
        ("renamed", "record", "b"),
    ]


def test_dropping_the_only_marked_copy_says_where_the_mark_was():
    base = unmarked().model("a", "select id, mail from {users}", columns={"mail": "email"})
    change, _ = changes(base, unmarked().model("a", "select id from {users}"))
    assert (change.action, change.summary) == (
        "review",
        "raw.users.mail is no longer marked as holding e-mail addresses; its mark was on the copy a.mail.",
    )
