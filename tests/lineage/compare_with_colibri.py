"""Lists each column edge that dbt-colibri finds and ropagate does not.

usage: compare_with_colibri.py COLIBRI TARGET...
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from ropagate.artifacts.load import load_artifacts
from ropagate.lineage.model import UNLISTED
from ropagate.lineage.trace import trace_project


def their_edges(colibri, target):
    with tempfile.TemporaryDirectory() as folder:
        command = [colibri, "generate", "--manifest", target / "manifest.json", "--catalog", target / "catalog.json"]
        command += ["--output-dir", folder, "--disable-telemetry"]
        quiet = {"DBT_COLIBRI_NO_VERSION_CHECK": "1", "DO_NOT_TRACK": "1"}
        subprocess.run(command, env=os.environ | quiet, capture_output=True, check=True)
        edges = json.loads(Path(folder, "colibri-manifest.json").read_text())["lineage"]["edges"]
    return {
        ((edge["source"], edge["sourceColumn"].lower()), (edge["target"], edge["targetColumn"].lower()))
        for edge in edges
        if edge["sourceColumn"] and edge["targetColumn"]
    }


def compare(colibri, target):
    project = load_artifacts({path.name: path.read_bytes() for path in target.glob("*.json")}).project
    lineage = trace_project(project)
    columns = {(node, c.name.lower()): c for node, relation in lineage.relations.items() for c in relation.columns}
    twins = {node: group for group in lineage.twins for node in group}

    @cache
    def above(key):
        """The columns that it reads, through ephemeral models and under each name of a table."""
        column = columns.get(key) or columns.get((key[0], UNLISTED))
        found = set()
        for route in column.inputs if column else ():
            name = key[1] if route.column == column.name == UNLISTED else route.column.lower()
            found |= {(twin, name) for twin in twins.get(route.node, [route.node])}
            found |= above((route.node, name)) if project.nodes[route.node].is_ephemeral else set()
        return found

    verdicts = Counter()
    for source, output in sorted(their_edges(colibri, target)):
        if source in above(output):
            verdict = "found"
        elif source[0] not in project.nodes:
            verdict = "from a table that no node declares"
        else:
            verdict = "lacking"
            print("   ", *source, "->", *output)
        verdicts[verdict] += 1
    print(target.name, dict(verdicts))


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        compare(sys.argv[1], Path(argument))
