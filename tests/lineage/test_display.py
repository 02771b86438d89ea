import pytest

from ropagate.lineage.trace import trace_project
from tests.lineage.cases import with_sources


def shown(items, adapter="duckdb"):
    project = with_sources(adapter).model("m", f"with t as (select {items} from {{users}}) select * from t")
    columns = trace_project(project.project()).relations["model.shop.m"].columns
    return {column.name.lower(): column.expression for column in columns}


@pytest.mark.parametrize(
    ("adapter", "items", "text"),
    [
        ("duckdb", "uid, IfNull( email,\n  name) /* secret, */ || 'a' as x", "IfNull( email, name) || '…'"),
        ("duckdb", "case when uid > 1 then [email, name] end as x, uid", "case when uid > 1 then [email, name] end"),
        ("duckdb", "lower(email) as a, upper(a) as x", "upper(a)"),
        ("duckdb", "lower(email) x", "lower(email)"),
        ("duckdb", "uid as a, x: lower(email)", "lower(email)"),
        ("postgres", "distinct on (uid, tier) lower(email) as x", "lower(email)"),
        ("sqlserver", "top 5 lower(email) as x", "lower(email)"),
        (
            "bigquery",
            "uid, struct<a bool, b bool>(uid, tier) as x",
            "CAST(struct(uid, tier) AS STRUCT<a BOOL, b BOOL>)",
        ),
        ("databricks", "uid, uid + 10L as x", "uid + 10L"),
    ],
)
def test_an_expression_is_shown_whole_and_alone(adapter, items, text):
    assert shown(items, adapter)["x"] == text


def test_a_plain_copy_has_no_expression():
    assert shown("uid, cast(email as text) as x") == {"uid": "", "x": ""}


def test_a_long_expression_is_cut():
    text = shown(" || ".join(["email"] * 500) + " as x")["x"]
    assert (len(text), text[:14], text[-1]) == (241, "email || email", "…")


@pytest.mark.parametrize("alias", ["as x", "x"])
@pytest.mark.parametrize(
    ("adapter", "secret"),
    [
        ("duckdb", "'hunter2'"),
        ("duckdb", "'a' -- hunter2\n"),
        ("duckdb", "987654321"),
        ("duckdb", "987_654_321"),
        ("duckdb", "0.987654321"),
        ("postgres", "$salt$hunter2$salt$"),
        ("postgres", r"E'a\'hunter2'"),
        ("postgres", "U&'hunter2'"),
        ("postgres", "x'987654321a'"),
        ("snowflake", "$$hunter2$$"),
        ("bigquery", '"hunter2"'),
        ("bigquery", "r'''hunter2'''"),
        ("bigquery", "b'hunter2'"),
        ("bigquery", "0x987654321"),
        ("sqlserver", "N'hunter2'"),
        ("databricks", "987654321L"),
        ("databricks", "(select /*+ hint('hunter2') */ 1)"),
        ("unknown", '"hunter2"'),
    ],
)
def test_no_salt_is_shown(adapter, secret, alias):
    text = shown(f"uid, salted(email, {secret}) {alias}", adapter)["x"]
    assert text.startswith("salted(email, ")
    assert "hunter2" not in text
    assert "654" not in text
