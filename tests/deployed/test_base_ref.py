"""`check --base-ref` and the pre-commit hooks, with real git, dbt and pre-commit."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.client.repository import Repository
from tests.deployed.tools import ROOT, TOOLS, environment, install
from tests.example.runs import CURRENT_DBT, DBT_RELEASES

pytestmark = pytest.mark.deployed

PROJECT = {
    ".gitignore": "target/\nlogs/\ndbt_packages/\n*.duckdb\n.user.yml\nprofiles.yml\n",
    "helpers/dbt_project.yml": "name: helpers\nconfig-version: 2",
    "helpers/macros/shown.sql": "{% macro shown() %}id{% endmacro %}",
    "shop/dbt_project.yml": "name: shop\nprofile: shop\nconfig-version: 2\nmodels: {+materialized: table}",
    "shop/packages.yml": "packages: [{local: ../helpers}]",
    "shop/profiles.yml": """
shop:
  target: dev
  outputs: {dev: {type: duckdb, path: dev.duckdb}, ci: {type: duckdb, path: ci.duckdb}}
""",
    "shop/ropagate.yml": "gate: {mode: block}",
    "shop/seeds/people.csv": "id,email\n1,someone@example.org\n",
    "shop/seeds/seeds.yml": "seeds: [{name: people, columns: [{name: email, config: {meta: {pii: email}}}]}]",
    "shop/models/staged.sql": "select {{ helpers.shown() }} from {{ ref('people') }}",
    "shop/models/export.sql": """
{% set columns = adapter.get_columns_in_relation(ref('staged')) | map(attribute='name') | join(', ') %}
select {{ columns or 'null as nothing' }} from {{ ref('staged') }}
""",
}
WITH_EMAIL = "select id, email from {{ ref('people') }}"


class Shop(Repository):
    def run(self, *command, folder="shop"):
        programs = [TOOLS / "dbt/bin", Path(sys.executable).parent, os.environ["PATH"]]
        env = environment(
            PATH=os.pathsep.join(map(str, programs)),
            ROPAGATE_CACHE_DIR=str(self.folder.parent / "cache"),
            PRE_COMMIT_HOME=str(self.folder.parent / "pre-commit"),
        )
        return subprocess.run(command, cwd=self.folder / folder, env=env, capture_output=True, text=True, timeout=900)

    def dbt(self, *arguments):
        done = self.run("dbt", *arguments)
        assert done.returncode == 0, done.stdout

    def check(self, *flags):
        return self.run("ropagate", "check", "--base-ref", "main", "--format", "json", *flags)

    def files(self):
        """The warehouse aside."""
        paths = (path for path in self.folder.rglob("*") if path.is_file() and path.suffix != ".duckdb")
        return {path: path.read_bytes() for path in paths}


@pytest.fixture
def shop(tmp_path):
    install(TOOLS / "dbt", *DBT_RELEASES[CURRENT_DBT])
    shop = Shop.new(tmp_path / "repository")
    for name, text in PROJECT.items():
        (shop.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (shop.folder / name).write_text(text)
    shop.dbt("deps")
    shop.commit()
    shop.git("switch", "--create", "feature")
    return shop


def stopped(result):
    assert result.returncode in (0, 1), result.stderr
    changes = json.loads(result.stdout)["changes"]
    return {change["node"].rpartition(".")[2] for change in changes if change["action"] == "review"}


def test_a_check_leaves_the_repository_as_it_was_and_the_next_one_needs_no_dbt(shop):
    shop.dbt("build")
    # The base must get its own version of the package, and not the one that is installed.
    (shop.folder / "helpers/macros/shown.sql").write_text("{% macro shown() %}id, email{% endmacro %}")
    before = shop.files()
    first = shop.check()
    assert ("staged" in stopped(first), "Compiling the work tree" in first.stderr) == (True, True)
    assert shop.files() == before

    shop.dbt("build")
    second = shop.check()
    assert (stopped(second), "Compiling" in second.stderr) == ({"staged", "export"}, False)


def test_a_warehouse_that_holds_the_branchs_tables_does_not_hide_a_flow_in_the_base(shop):
    (shop.folder / "shop/models/staged.sql").write_text(WITH_EMAIL)
    shop.dbt("build")
    assert stopped(shop.check()) == {"staged", "export"}


def test_building_first_shows_the_new_column_in_a_model_that_asks_the_warehouse(shop):
    (shop.folder / "shop/models/staged.sql").write_text(WITH_EMAIL)
    assert stopped(shop.check("--build-in", "ci")) == {"staged", "export"}
    assert not (shop.folder / "shop/dev.duckdb").exists()


def test_compile_builds_first_and_leaves_a_catalog(shop):
    assert shop.run("ropagate", "compile", "--build-in", "ci").returncode == 0
    catalog = json.loads((shop.folder / "shop/target/catalog.json").read_text())
    assert list(catalog["nodes"]["model.shop.export"]["columns"]) == ["id"]


def test_the_hooks_stop_a_commit_with_a_new_flow_or_a_broken_policy(shop, tmp_path):
    hooks = Repository.new(tmp_path / "ropagate")
    for name in ("shared", "functions"):
        shutil.copytree(ROOT / name, hooks.folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "template.yaml"):
        shutil.copy(ROOT / name, hooks.folder)
    used = [
        {"id": "ropagate-check", "args": ["shop", "--base-ref", "main"]},
        {"id": "ropagate-validate", "args": ["shop/ropagate.yml"]},
    ]
    config = {"repos": [{"repo": str(hooks.folder), "rev": hooks.commit(), "hooks": used}]}
    (shop.folder / ".pre-commit-config.yaml").write_text(json.dumps(config))
    shop.commit()
    assert shop.run(install(TOOLS / "pre-commit", "pre-commit==4.7.0") / "pre-commit", "install").returncode == 0

    def commit(name, text):
        (shop.folder / name).write_text(text)
        done = shop.run("git", "-c", "user.name=Someone", "-c", "user.email=a@example.org", "commit", "-am", "Work")
        shop.git("reset", "--hard")
        return done.returncode, done.stdout + done.stderr

    exit_code, said = commit("shop/models/staged.sql", WITH_EMAIL)
    assert (exit_code, "Review required" in said) == (1, True), said
    exit_code, said = commit("shop/ropagate.yml", "gate: {mod: warn}")
    assert (exit_code, "ropagate.yml: rejected" in said) == (1, True), said
    exit_code, said = commit("shop/models/staged.sql", "select id, 1 as one from {{ ref('people') }}")
    assert exit_code == 0, said
