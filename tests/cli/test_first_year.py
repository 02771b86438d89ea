"""From nothing reviewed to "all reviewed" in a few decisions, then through a year, with files and in the service."""

import json
from datetime import datetime, timedelta

import pytest

from tests.projects import CORPUS, needs_corpus, ropagate
from tests.service.driver import empty, shop  # noqa: F401

SIGNED = ("--reason", "Checked")


def hubspot():
    policy = (CORPUS.parent / "history" / "hubspot.yml").read_bytes()
    return {each.name: each.read_bytes() for each in (CORPUS / "hubspot-new").iterdir()} | {"ropagate.yml": policy}


@pytest.fixture(params=["small", pytest.param("hubspot", marks=needs_corpus)])
def files(request):
    return hubspot() if request.param == "hubspot" else shop("mailing", "care").files()


def run(*arguments):
    result = ropagate(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def through_the_year(source, questions, approve, let_a_year_pass):
    def activity():
        return json.loads(run("due", *source, "--format", "json"))["activities"][0]

    assert (activity()["progress"]["reviewed"], 0 < len(questions) <= 10) == (0, True)
    for question in questions:
        approve(question)
    assert run("due", *source).startswith("All reviewed. Activities due for review: 0 of 1.")
    let_a_year_pass()
    assert "due since" in run("record", *source)
    run("due", *source, "--done", activity()["activity"], *SIGNED)
    assert run("due", *source).startswith("All reviewed. Activities due for review: 0 of 1.")


def test_with_files(files, tmp_path):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)

    def backdate():
        for file in (tmp_path / ".ropagate/decisions").iterdir():
            fields = json.loads(file.read_text())
            dates = {
                name: datetime.fromisoformat(fields[name]) - timedelta(366) for name in ("decided_at", "expires_at")
            }
            file.write_text(json.dumps(fields | dates, default=datetime.isoformat))

    accept = ("accept", tmp_path, "--existing", *SIGNED)
    questions = [line.split()[0] for line in run(*accept, "--dry-run").splitlines()]
    through_the_year([tmp_path], questions, lambda each: run(*accept, "--question", each), backdate)


def test_in_the_service(files, empty):  # noqa: F811
    empty.main(files)
    review = json.loads(run("review-existing", "--project", "shop", "--format", "json"))["review"]

    def wait():
        empty.travel(days=366)
        empty.sweep()
        assert "due --project shop --done" in run("reviews", empty.tasks()[-1])

    questions = [each["id"] for each in review["questions"]]
    through_the_year(
        ["--project", "shop"], questions, lambda each: run("approve", review["id"], "--question", each, *SIGNED), wait
    )
    assert empty.get("reviews", status="pending")["items"] == []
