import gc
import json
import subprocess
import sys

import pytest

from tests.benchmarks import shapes
from tests.projects import DbtProject, ropagate


@pytest.mark.parametrize(
    ("shape", "size"),
    [(shapes.diamonds, 40), (shapes.wide_table, 300), (shapes.union, 500), (shapes.concatenation, 1200)],
)
def test_a_stress_shape_gets_through_every_command(shape, size, tmp_path):
    for arguments, code in shapes.commands(shape, size, tmp_path).values():
        result = ropagate(*arguments)
        assert result.exit_code == code
        assert "cannot be traced" not in result.stdout
        assert "assumed" not in result.stdout


def test_a_change_at_the_end_of_a_long_chain_shows_both_ends_of_its_path(tmp_path):
    base, head = (shapes.chain(models, "m").write(tmp_path / str(models)) for models in (1099, 1100))
    [change] = json.loads(ropagate("check", head, "--base", base, "--format", "json").stdout)["changes"]
    path = change["path"]
    assert [hop["table"] for hop in (path[0], path[24], path[25], path[-1])] == ["raw.people", "m23", "m1075", "m1099"]
    assert path[25]["expression"] == "(after 1051 more columns)"
    assert "(at least 44 more)" in ropagate("check", head, "--base", base).stdout


def test_deeply_nested_types_can_be_cached_and_compared(tmp_path):
    def project(innermost):
        nested = "struct(f " * 240 + innermost + ")" * 240
        people = DbtProject().source("people", {"s": "email"}).listed("people", {"s": nested})
        return people.model("copy", "select s from {people}").write(tmp_path / innermost)

    env = {"ROPAGATE_CACHE_DIR": str(tmp_path / "cache")}
    assert ropagate("check", project("text"), "--base", project("int"), env=env).exit_code == 0


def test_a_command_leaves_the_interpreter_as_it_found_it(tmp_path):
    limit = sys.getrecursionlimit()
    assert ropagate("trace", shapes.chain(2, "m").write(tmp_path)).exit_code == 0
    assert (sys.getrecursionlimit(), gc.isenabled()) == (limit, True)


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ropagate", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines} & {"click", "sqlglot", "networkx"}


def test_help_imports_neither_sqlglot_nor_networkx():
    assert imported("--help") == {"click"}


def test_only_a_selector_with_a_depth_imports_networkx(tmp_path):
    def traced(selector):
        return imported(
            "trace", shapes.chain(2, "m").policy(f"activities: {{a: {{select: [{selector}]}}}}").write(tmp_path)
        )

    assert traced("m0+") == {"click", "sqlglot"}
    assert "networkx" in traced("m0+1")
