import pytest

from tests.review.test_gate import shop, stopped

AGREED = "select email from {people} where opted_in"
JOINED = "select p.email from {people} p %s join {agreed} a on a.id = p.id"
BRANCH = "select email from {agreed} where plan = '%s'"


@pytest.mark.parametrize(
    ("before", "after", "is_stopped"),
    [
        (AGREED, f"{AGREED} union all select email from {{people}}", True),
        (AGREED, f"{AGREED} union all {AGREED} and score > 1", False),
        (JOINED % "inner", JOINED % "left", True),
        (JOINED % "left", JOINED % "inner", False),
        (BRANCH % "a", f"{BRANCH % 'a'} union all {BRANCH % 'b'}", False),
        (BRANCH % "a", f"{BRANCH % 'a'} union all select email from {{people}}", True),
        (AGREED, "select p.email from {people} p left join {people} m on m.id = p.id where p.opted_in", False),
    ],
)
def test_a_way_around_a_test_of_consent_is_asked_about_where_it_is_made(before, after, is_stopped):
    def project(sql):
        filtered = shop().model("agreed", "select * from {people} where opted_in")
        return filtered.model("mailing", sql).model("below", "select * from {mailing}")

    assert stopped(project(before), project(after)) == [("condition_changed", "mailing")] * is_stopped
