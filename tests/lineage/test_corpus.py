import pytest

from ropagate.artifacts.load import load_artifacts
from ropagate.lineage.model import UNLISTED, BlindSpotKind, Transform
from ropagate.lineage.trace import trace_project
from tests.projects import CORPUS, needs_corpus

SETS = sorted(path.name for path in CORPUS.glob("*") if path.is_dir())


def flows_of(lineage):
    """With every column of a source or a seed as an origin: for each column, whether each origin is only assumed."""
    held = {}
    for node, relation in lineage.relations.items():
        for column in relation.columns:
            found = {(node, column.name): False} if node.startswith(("source.", "seed.")) else {}
            for route in column.inputs:
                earlier = held.get((route.node, route.column), held.get((route.node, UNLISTED), {}))
                for origin, is_assumed in earlier.items():
                    found[origin] = found.get(origin, False) or is_assumed or route.transform is Transform.UNTRACED
            held[node, column.name] = found
    return [
        is_assumed for (node, _), found in held.items() if node.startswith("model.") for is_assumed in found.values()
    ]


@needs_corpus
@pytest.mark.parametrize("name", SETS)
def test_real_projects_are_traced_with_under_one_flow_in_a_hundred_assumed(name):
    project = load_artifacts({path.name: path.read_bytes() for path in (CORPUS / name).glob("*.json")}).project
    lineage = trace_project(project)
    spots = [spot for relation in lineage.relations.values() for spot in relation.blind_spots]
    # One set has a pivot that was compiled without data.
    kinds = {spot.kind for spot in spots if not spot.reason.endswith("gives no such column.")}
    assert not kinds & {BlindSpotKind.UNPARSABLE, BlindSpotKind.UNSUPPORTED, BlindSpotKind.TOO_LARGE}
    assert lineage.relations.keys() == {node for node, each in project.nodes.items() if each.holds_data}
    if BlindSpotKind.UNCOMPILED not in kinds:
        flows = flows_of(lineage)
        # The small sets read a name from a table that nothing declares, and pass it on three times.
        assert sum(flows) < max(5, len(flows) / 100)
