import pytest

from ropagate.privacy.analyse import analyse
from tests.review.diff.test_rules import ADS
from tests.review.test_questions import POLICY, build, changes, shop


def store(policy=ADS, **visits):
    project = shop(policy).source("orders", dict.fromkeys(("id", "person_id", "total")))
    project.source("order_lines", dict.fromkeys(("id", "order_id", "product_id", "card")))
    project.source("products", dict.fromkeys(("id", "title", "created_by_user_id")))
    return project.source("visits", {"patient_id": None, "day": None, "finding": "health"}, **visits)


def table(project):
    built = build(project)
    return analyse(built.project, built.rules).tables["model.shop.m"]


def told(base, head):
    return {(change.action, change.kind) for change in changes(base, head)}


@pytest.mark.parametrize(
    ("sql", "linked"),
    [
        ("select id who, score from {people}", ["who"]),
        ("select md5(person_id) who, sum(total) n from {orders} group by 1", ["who"]),
        ("select order_id o, id line, product_id from {order_lines}", ["o", "line"]),
        ("select id, title from {products}", []),
        ("select count(distinct person_id) customer_num, null user_id from {orders}", []),
        ("select person_id is null is_guest from {orders}", []),
    ],
)
def test_keys_are_followed_through_renames_hashes_and_further_keys(sql, linked):
    assert list(table(store().model("m", sql)).linked) == linked


def test_the_policy_can_name_or_dismiss_a_key():
    keys = ADS + "keys: {person: order_lines.card, not_person: orders.person_id}"
    assert table(store(keys).model("m", "select card, order_id from {order_lines}")).linked == ("card",)
    assert told(store(), store(keys)) == {("review", "policy_loosened")}


def test_a_linked_table_is_recorded_and_asked_about_once_somebody_gets_it():
    def spend(policy=ADS, **options):
        return store(policy).model("m", "select person_id, total from {orders}", **options)

    assert told(store(), spend()) == {("record", "linked_added")}
    assert told(store(), spend(folder="ads")) == {("review", "linked_added")}
    assert told(spend(), spend().exposure("mailer", "m")) == {("review", "recipient_added")}
    assert told(spend(POLICY, folder="ads"), spend(folder="ads")) == {("review", "recipient_added")}


def test_keys_from_a_table_of_special_data_give_that_data_away():
    flag = {"meta": {"gdpr_category": "health"}}
    sql = "select patient_id, day from {visits}"
    assert told(store(**flag), store(**flag).model("m", sql)) == {("review", "shaping_added")}
    assert told(store(**flag), store(**flag).model("m", "select day from {visits}")) == set()
    assert told(store().model("m", sql), store(**flag).model("m", sql)) == set()


def test_a_hash_beside_its_persons_key_is_named_as_reidentified():
    base, head = (store().model("m", f"select md5(email) h, {x} from {{people}}", folder="ads") for x in ("plan", "id"))
    assert (table(base).columns["h"].reidentified_by, table(head).columns["h"].reidentified_by) == ("", "id")
    assert told(base, head) == {("review", "reidentified")}
