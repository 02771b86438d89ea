import re
import signal
import subprocess
import sys

import pytest
import urllib3

from ropagate.errors import ServiceUnavailable
from ropagate.local.demo.runner import rehearsal
from tests.projects import ropagate


def test_the_demo_tells_its_story_even_inside_a_pull_requests_ci_job():
    job = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": "refs/pull/7/merge"}

    result = ropagate("demo", env=job | {"ROPAGATE_DEFAULT_BRANCH": "trunk"})

    assert result.exit_code == 0, result.output
    assert re.search("is the baseline.*newsletter_audience.*review.requested.*has moved.*intact", result.stdout, re.S)


def test_a_command_that_ends_otherwise_than_told_stops_the_story():
    with rehearsal(lambda text: None) as commands, pytest.raises(ServiceUnavailable, match="exited 0, not 1"):
        commands.run("--version", exit_code=1)


def test_serve_stays_up_on_a_pending_review_and_its_link_signs_in(tmp_path):
    command = [sys.executable, "-m", "ropagate", "demo", "--serve"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            links = (re.search(r"(http://\S+)/#/reviews/(\S+)\?token=(\S+)", line) for line in process.stdout)
            url, review_id, token = next(filter(None, links)).groups()
            reply = urllib3.request(
                "GET", f"{url}/api/reviews/{review_id}", headers={"Authorization": f"Bearer {token}"}
            )
        finally:
            process.send_signal(signal.SIGINT)

    assert (reply.json()["status"], process.returncode, list(tmp_path.iterdir())) == ("pending", 0, [])
