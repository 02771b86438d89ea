import gzip

import pytest

from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.review.build import Build
from ropagate.review.gate import compare
from ropagate.review.stored import UnreadableObject, dump_analysis, dump_changes, load_analysis, load_changes
from tests.benchmarks.shapes import hub


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(b'{"format_version": 99, "other": 1}'), "format version 99"),
        (gzip.compress(b'{"format_version": 1}'), "damaged"),
        (gzip.compress(b'{"format_version": 1, "content": [{"kind": "hunter2"}]}'), "damaged"),
        (dump_changes([])[:-5], "damaged"),
        (b"hunter2", "damaged"),
    ],
    ids=["later", "no content", "wrong content", "truncated", "not gzip"],
)
def test_an_object_that_cannot_be_read_says_why_and_is_not_quoted(data, cause):
    with pytest.raises(UnreadableObject, match=cause) as refusal:
        load_changes(data)
    assert "hunter2" not in str(refusal.value)


def test_the_many_flows_below_a_hub_are_stored_whole_and_compared_one_by_one():
    base, head = (Build(hub(tables, 4).project(), PolicyBundle()) for tables in (15, 16))
    analysis = analyse(base.project, base.rules)
    assert len(analysis.tables["model.shop.m2"].flows) == 15 * 4
    assert load_analysis(dump_analysis(analysis)) == analysis
    added = [change for change in compare(base, head).changes if change.kind == "flow_added"]
    assert {change.path[0].table for change in added} == {"raw.events_15"}
    assert len(added) == 5 * 4
