"""The command line asks the service about the same three projects."""

from tests.organisation.commands import answer, run
from tests.organisation.recordings import NAMES
from tests.stack import stack  # noqa: F401

ALL = " ".join(NAMES)


def upload(service, key, project, day):
    run(f"upload {key} --project {project} --branch main --revision {key} --commit-time {day}T12:00:00Z")
    service.drain()


def test_the_service_gives_the_same_answers_as_the_files_and_knows_earlier_days(stack, targets):  # noqa: F811
    for name in reversed(NAMES):
        upload(stack, name, name, "2024-03-01")
    served, local = answer("record --all-projects"), answer(f"record {ALL}")
    for part in ("controller", "flows", "tables", "outside_activities"):
        assert served[part] == local[part]
    assert [each["provenance"]["revision"] for each in served["projects"]] == sorted(NAMES)
    assert run("record --all-projects --format xlsx").stdout_bytes.startswith(b"PK")
    for question in ("--category email", "--table conditions"):
        assert answer(f"where --all-projects {question}")["tables"] == answer(f"where {ALL} {question}")["tables"]
    assert "Advertiser" in run("where --all-projects --table conditions").stdout

    upload(stack, "pharmacy-unhashes", "pharmacy", "2024-04-01")
    for flags, form in (("", "raw"), ("--as-of 2024-03-14", "pseudonymised")):
        assert answer(f"where --all-projects --table lookalikes {flags}")["categories"][0]["forms"] == [form]
        flows = answer(f"record --all-projects {flags}")["flows"]
        assert [each["form"] for each in flows if each["table"] == "growth: lookalikes"] == [form]
    assert "as things stood on 2024-03-14" in run("where --all-projects --table lookalikes --as-of 2024-03-14").stdout
    assert "links its projects by itself" in run("record --project growth --upstream pharmacy", 2).stderr
