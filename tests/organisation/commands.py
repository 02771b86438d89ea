"""Command lines as a user would type them, among the folders of the `targets` fixture."""

import json
import shlex

from tests.projects import ropagate

UPSTREAM = "--upstream pharmacy --upstream care"
DOWNSTREAM = "--downstream care --downstream growth"


def run(line, exit_code=0):
    result = ropagate(*shlex.split(line))
    assert result.exit_code == exit_code, result.output
    return result


def answer(line, exit_code=0):
    return json.loads(run(f"{line} --format json", exit_code).stdout)


def held(trace, table, column):
    [node] = (node for uid, node in trace["nodes"].items() if uid.endswith(f".{table}"))
    return {each["category"]: each["form"] for each in node["columns"][column]["personal_data"]}


def edit_manifest(target, edit):
    manifest = json.loads((target / "manifest.json").read_text())
    edit(manifest)
    (target / "manifest.json").write_text(json.dumps(manifest))


def names(items):
    return {each["name"] for each in items}
