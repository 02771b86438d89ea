import gzip

import pytest

from ropagate.review.stored import UnreadableObject, dump_changes, load_changes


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
