import os
import re
import signal
import subprocess
import sys
from itertools import dropwhile, islice
from pathlib import Path

import pytest
import urllib3

from ropagate.errors import ServiceUnavailable
from ropagate.local.demo.runner import example_commands
from tests.projects import PEOPLE, DbtProject, ropagate


def test_the_demo_tells_its_story_even_inside_a_pull_requests_ci_job():
    job = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": "refs/pull/7/merge"}

    result = ropagate("demo", env=job | {"ROPAGATE_DEFAULT_BRANCH": "trunk"})

    assert result.exit_code == 0, result.output
    assert re.search(
        "is the baseline.*have crossed.*Advertiser.*newsletter_audience.*review.requested.*has moved.*intact",
        result.stdout,
        re.S,
    )


def test_a_command_that_ends_otherwise_than_told_stops_the_story():
    with example_commands(lambda text: None) as commands, pytest.raises(ServiceUnavailable, match="exited 0, not 1"):
        commands.run("--version", exit_code=1)


def test_serve_stays_up_on_a_pending_review_and_says_how_to_sign_in_and_upload(tmp_path):
    command = [sys.executable, "-m", "ropagate", "demo", "--serve"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            links = (re.search(r"(http://\S+)/#/reviews/(\S+)\?token=(\S+)", line) for line in process.stdout)
            url, review_id, token = next(filter(None, links)).groups()
            reply = urllib3.request(
                "GET", f"{url}/api/reviews/{review_id}", headers={"Authorization": f"Bearer {token}"}
            )
            load, upload = islice(dropwhile(lambda line: "set -a" not in line, process.stdout), 2)
            DbtProject().source("people", PEOPLE).write(tmp_path / "mine" / "target")
            shell = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
            subprocess.run(["sh", "-c", load + upload], cwd=tmp_path / "mine", env=shell, check=True)
        finally:
            process.send_signal(signal.SIGINT)

    assert (reply.json()["status"], process.returncode, [*tmp_path.iterdir()]) == ("pending", 0, [tmp_path / "mine"])
