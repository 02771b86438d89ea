"""Keeps one comment on a GitHub pull request or a GitLab merge request up to date with the gate's report.

The GitHub Action runs it. For GitLab, copy it to .ropagate/post_comment.py in the dbt repository.
Usage: python post_comment.py REPORT.md
"""

import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

MARK = "<!-- ropagate -->"
NO_VERDICT = f"{MARK}\n### ropagate could not judge this commit\n\nThe job's log has the cause and the remedy.\n"
PAGE_SIZE = 100


@dataclass
class Thread:
    url: str
    token: str
    edit_method: str
    edit_url: str
    # Anyone can start a comment with the mark, and then reword what the gate said.
    is_ours: Callable[[Any], bool]

    def comments(self) -> Iterator[Any]:
        for page in itertools.count(1):
            comments = call("GET", f"{self.url}?per_page={PAGE_SIZE}&page={page}", self.token)
            yield from comments
            if len(comments) < PAGE_SIZE:
                return

    def show(self, report: str) -> None:
        ours = next((each for each in self.comments() if each["body"].startswith(MARK) and self.is_ours(each)), None)
        if ours is None:
            call("POST", self.url, self.token, {"body": report})
        elif ours["body"].strip() != report.strip():
            call(self.edit_method, f"{self.edit_url}/{ours['id']}", self.token, {"body": report})


def call(method: str, url: str, token: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with urlopen(
        Request(url, json.dumps(body).encode() if body else None, headers, method=method), timeout=30
    ) as reply:
        return json.load(reply)


def github_thread() -> Thread:
    issues = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    return Thread(
        url=f"{issues}/{os.environ['PULL_REQUEST']}/comments",
        token=os.environ["GITHUB_TOKEN"],
        edit_method="PATCH",
        edit_url=f"{issues}/comments",
        is_ours=lambda comment: comment["user"]["login"] == "github-actions[bot]",
    )


def gitlab_thread() -> Thread:
    api, token = os.environ["CI_API_V4_URL"], os.environ["ROPAGATE_COMMENT_TOKEN"]
    project, request = os.environ["CI_MERGE_REQUEST_PROJECT_ID"], os.environ["CI_MERGE_REQUEST_IID"]
    notes = f"{api}/projects/{project}/merge_requests/{request}/notes"
    user = call("GET", f"{api}/user", token)["id"]
    return Thread(notes, token, "PUT", notes, is_ours=lambda note: note["author"]["id"] == user)


def main(path: Path) -> None:
    report = path.read_text(encoding="utf-8") if path.exists() else ""
    try:
        thread = gitlab_thread() if os.environ.get("GITLAB_CI") else github_thread()
        # Without a report, an earlier commit's "passed" must not stay up.
        thread.show(report if report.startswith(MARK) else NO_VERDICT)
    except (KeyError, OSError, ValueError) as error:
        # A fork's token cannot comment. The gate's own exit code decides the job, so this only warns.
        print(f"The comment was not posted ({error!r}). Check the token and its permissions.", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
