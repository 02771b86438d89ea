import json

from tests.projects import DbtProject, ropagate


def test_warnings_of_one_kind_are_counted_in_text_and_all_kept_in_json(tmp_path):
    project = DbtProject().source("people", {"id": None, "mail": "emial"})
    base = DbtProject().source("people", {"id": None}).write(tmp_path / "base")
    for number in range(9):
        project.model(f"m{number}", "select id from {people}", meta={"contains_pii": True})
    head = project.write(tmp_path / "head")
    check = ("check", head, "--base", base)
    for command in (("trace", head), ("suggest", head), check, (*check, "--format", "markdown")):
        output = ropagate(*command).output
        assert output.count("is marked as a whole, but") == output.count("8 more warnings of this kind") == 1
        assert "for m1, m2, m3 and 5 more" in output
        assert "Did you mean" in output
    assert len(json.loads(ropagate("trace", head, "--format", "json").stdout)["findings"]) == 10
