"""The manual's SQL, marks, policies and messages mean what it says that they do."""

import json
import re
from types import SimpleNamespace

import jinja2
import pytest
import yaml

from ropagate.privacy.policy.file import read_policy
from ropagate.service.messages import Message
from tests.docs.manual import PAGES, blocks
from tests.projects import DbtProject, ropagate

CUSTOMERS = {
    "id": None,
    "email": "email",
    "full_name": "name",
    "birth_date": "birth_date",
    "diagnosis": "health",
    "marketing_consent": "consent",
    "country": None,
    "plan": None,
}
POLICIES = [(page, body) for page in PAGES for body in blocks(page, "yaml") if body.startswith("# ropagate.yml")]


def project_with(code):
    """The model `example`, as dbt would compile it in CI."""
    config = {}
    sql = jinja2.Template(code).render(
        ref=lambda name: f"{{{name}}}",
        target=SimpleNamespace(name="ci"),
        config=lambda **given: config.update(given) or "",
    )
    rendered = {
        key.replace("_hook", "-hook"): [{"sql": value}] if "hook" in key else value for key, value in config.items()
    }
    project = DbtProject().source("people", CUSTOMERS).source("days", {"day": None, "star_sign": None})
    project.model("customers", "select * from {people}").model("calendar", "select * from {days}")
    return project.model("example", sql, raw_code=code, config=rendered, unrendered_config=config)


@pytest.mark.parametrize("code", blocks("docs/lineage.md", "sql"))
def test_each_example_of_lineage_is_traced_as_its_comments_say(code, tmp_path):
    folder = project_with(code).write(tmp_path)
    traced = json.loads(ropagate("trace", folder, "--format", "json").stdout)["nodes"]["model.shop.example"]
    claims = re.findall(r"(\w+)\W*? +-- (.+)", code)
    assert claims
    for column, claim in claims:
        if claim.startswith("shaped by "):
            assert traced["shaped_by"] == claim.split()[2:]
        elif claim.startswith("linked by "):
            assert traced["linked"] == claim.split()[2:]
        else:
            assert ([each["form"] for each in traced["columns"][column]["personal_data"]] or ["clean"]) == [claim]


@pytest.mark.parametrize("diff", blocks("docs/gate.md", "diff"))
def test_each_example_edit_gets_the_verdict_that_it_names(diff, tmp_path):
    verdict, *lines = diff.splitlines()
    base, head = (
        project_with("\n".join(line[1:] for line in lines if line[0] != other)).write(tmp_path / name)
        for name, other in (("base", "+"), ("head", "-"))
    )
    result = ropagate("check", head, "--base", base, "--format", "json")
    outcome = (
        "needs review"
        if result.exit_code == 1
        else "recorded only"
        if json.loads(result.stdout)["changes"]
        else "no change"
    )
    assert f" -- {outcome}" == verdict


@pytest.mark.parametrize(("page", "body"), POLICIES, ids=[page for page, _ in POLICIES])
def test_every_example_policy_is_read_and_says_something(page, body):
    assert read_policy(body.encode(), page) != read_policy(b"", page)


@pytest.mark.parametrize("page", ["docs/engineer.md", "docs/marks.md"])
def test_the_example_mark_marks_its_column(page, tmp_path):
    written = yaml.safe_load(blocks(page, "yaml")[0])
    [column] = (written["sources"][0]["tables"][0] if "sources" in written else written)["columns"]
    project = DbtProject().source("contacts", {"email": None})
    project.nodes["contacts"]["columns"]["email"] |= column
    result = ropagate("trace", project.write(tmp_path))
    assert re.search(r"email +email +raw +marked here", result.stdout)
    assert result.stderr == ""


def test_the_example_message_has_the_fields_of_a_real_one():
    [example] = map(json.loads, blocks("docs/messages.md", "json"))
    assert example.keys() <= Message.model_validate(example).model_dump().keys()
