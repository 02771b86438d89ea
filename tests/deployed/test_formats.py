"""Each export against its format's own library, and each dialect's SQL against sqlfluff."""

from pathlib import Path

import pytest

from ropagate.labels import ARTICLE_9_CONDITIONS, LEGAL_BASES
from ropagate.privacy.categories import BUILT_IN
from ropagate.reports.sql import DIALECTS
from tests.deployed.tools import TOOLS, install, run
from tests.example.runs import DBT_RELEASES
from tests.example.story import SHIPPED
from tests.projects import DbtProject, ropagate

pytestmark = pytest.mark.deployed

EXAMPLE = SHIPPED / "after"
VALUE = r"x\' or 1 = 1; -- $(a) ${b} &c"
# Prints the tokens that hold the value, and fails on anything that it cannot parse.
PARSE = """
import sys, sqlfluff.core as core
for dialect, path in zip(sys.argv[1::2], sys.argv[2::2]):
    settings = {"dialect": dialect, "templater": "raw", "large_file_skip_byte_limit": 0}
    parsed = core.Linter(config=core.FluffConfig(overrides=settings)).parse_string(open(path).read())
    assert not parsed.violations, (path, parsed.violations)
    print(*(part.raw for part in parsed.tree.raw_segments if "or 1 = 1" in part.raw), sep="\\n")
"""


@pytest.fixture(scope="module")
def python():
    return install(TOOLS / "formats", "sqlfluff==4.5.0", "fideslang==3.1.4", "openlineage-python==1.56.0") / "python"


def written(path, *arguments):
    result = ropagate(*arguments, "--output", path)
    assert result.exit_code == 0, result.stderr
    return path


def validate(python, kind, path):
    run(python, "-P", Path(__file__).with_name("validate_formats.py"), kind, path)


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("openlineage", '"inputFields"', '"input_fields"'),
        ("fideslang", "user.contact.email", "user.contact.mail"),
        ("dbt-docs", '"tags": ["gdpr_email"]', '"tags": 1'),
    ],
)
def test_an_export_passes_a_validator_that_a_damaged_copy_fails(kind, right, wrong, python, tmp_path):
    if kind == "dbt-docs":
        python = install(TOOLS / "dbt", *DBT_RELEASES["1.11"]) / "python"
    path = written(tmp_path / "export", "export", EXAMPLE, "--to", kind)
    validate(python, kind, path)
    path.write_text(path.read_text().replace(right, wrong))
    with pytest.raises(AssertionError):
        validate(python, kind, path)


def test_fides_knows_every_category_basis_and_condition(python, tmp_path):
    project = DbtProject().source("people", {each.id: each.id for each in BUILT_IN} | {"own": "shoe_size"})
    pairs = zip(ARTICLE_9_CONDITIONS, [*LEGAL_BASES] * 2, strict=False)
    terms = (
        f"'Für {c}': {{select: ['*'], article_9_condition: {c}, legal_basis: {b}, data_subjects: [a.b]}}"
        for c, b in pairs
    )
    project.policy(f"activities: {{{', '.join(terms)}}}").write(tmp_path)
    validate(python, "fideslang", written(tmp_path / "export", "export", tmp_path, "--to", "fideslang"))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_sql_parses_and_the_value_stays_one_string(dialect, python, tmp_path):
    # Small, as sqlfluff is slow, but with every kind of statement.
    project = DbtProject().source("users", {"tenant_id": None, "id": None, "email": "email", "phone": "phone"})
    project.source("orders", {"id": None, "user_id": None}).source("order_lines", {"order_id": None})
    project.model("history", "select id, email, md5(email) as token from {users}", kind="snapshot")
    target = project.model("texts", "select phone from {users}", config={"materialized": "view"}).write(tmp_path)
    request = (target, "--by", f"email={VALUE}", "--dialect", dialect)
    paths = [written(tmp_path / f"{kind}.sql", "subject", kind, *request) for kind in ("access", "erase")]
    if dialect in ("snowflake", "databricks", "bigquery", "postgres"):
        paths.append(written(tmp_path / "tags.sql", "export", target, "--to", "warehouse-tags", "--dialect", dialect))
    strings = run(python, "-c", PARSE, *(each for path in paths for each in (dialect, path))).split("\n")
    assert [text.lstrip("NE")[0] + text[-1] for text in strings if text] == ["''"] * 2
