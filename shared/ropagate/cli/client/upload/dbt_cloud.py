"""A finished run's artifacts and revision, from dbt Cloud's Administrative API (v2)."""

from collections.abc import Iterator
from urllib.parse import urlencode, urlsplit

import msgspec
from pydantic import BaseModel, ValidationError
from urllib3 import BaseHTTPResponse

from ropagate.cli.client.http import exchange, json_of
from ropagate.cli.client.settings import checked_token, checked_url, required, setting
from ropagate.cli.client.upload.commit import CommitInfo, Job
from ropagate.cli.output import note
from ropagate.errors import ServiceUnavailable, UnusableInput

_NAME = "dbt Cloud"
_SUCCEEDED, _FAILED, _CANCELLED = 10, 20, 30
# dbt Labs is replacing this with a host for each account.
_SHARED_HOST = "cloud.getdbt.com"
_SET_HOST = "Set DBT_CLOUD_HOST to the host in your account's address, such as ab123.us1.dbt.com."


class _Trigger(BaseModel):
    git_branch: str | None = None
    github_pull_request_id: int | None = None
    gitlab_merge_request_id: int | None = None
    azure_pull_request_id: int | None = None
    azure_devops_pull_request_id: int | None = None
    # Bitbucket, and any other host whose pipeline starts the job through the API.
    non_native_pull_request_id: int | None = None

    @property
    def pull_request(self) -> str | None:
        return next((str(number) for name, number in self if number and name.endswith("_request_id")), None)


class _Step(BaseModel):
    index: int


class _Run(BaseModel):
    status: int
    git_branch: str | None = None
    git_sha: str | None = None
    trigger: _Trigger | None = None
    run_steps: list[_Step] | None = None


class _RunReply(BaseModel):
    data: _Run


class CloudRun:
    def __init__(self, run_id: int) -> None:
        host = setting("DBT_CLOUD_HOST").rstrip("/") or _SHARED_HOST
        base = checked_url(host if "://" in host else f"https://{host}", "DBT_CLOUD_HOST")
        account = required("DBT_CLOUD_ACCOUNT_ID", "Set it to the number after /deploy/ in the run's address.")
        token = required("DBT_CLOUD_API_TOKEN", "Set it to a dbt Cloud service token that may read runs.")
        if not account.isdecimal():
            raise UnusableInput("DBT_CLOUD_ACCOUNT_ID is not a number.", "Copy it from dbt Cloud's account settings.")
        if urlsplit(base).hostname == _SHARED_HOST:
            note(f"Warning: {_SHARED_HOST} is due to close in February 2027. {_SET_HOST}")
        self._id = run_id
        self._url = f"{base}/api/v2/accounts/{int(account)}/runs/{run_id}/"
        self._headers = {"Authorization": f"Token {checked_token(token, 'DBT_CLOUD_API_TOKEN')}"}
        self._run = self._finished_run()

    def job(self) -> Job:
        trigger = self._run.trigger or _Trigger()
        branch = (self._run.git_branch or trigger.git_branch or "").removeprefix("refs/heads/")
        return Job(CommitInfo(branch or None, self._run.git_sha or None, pull_request=trigger.pull_request))

    def files(self) -> dict[str, bytes]:
        """Each step overwrites the one before, and the last is often `test` or `docs generate`, so all are read."""
        manifests = [data for _, data in self._of_each_step("manifest.json")]
        if not manifests:
            raise UnusableInput(
                f"dbt Cloud run {self._id} left no manifest.", "Name a run that got as far as running a dbt command."
            )
        files = {"manifest.json": max(reversed(manifests), key=_compiled_models)}
        for name in ("catalog.json", "sources.json"):
            for _, data in self._of_each_step(name):
                files[name] = data
        return files | {f"run_results_{step}.json": data for step, data in self._of_each_step("run_results.json")}

    def _finished_run(self) -> _Run:
        reply = self._get("?" + urlencode({"include_related": '["trigger","run_steps"]'}))
        if reply is None:
            raise UnusableInput(
                f"dbt Cloud shows no run {self._id}.", "Check the id, DBT_CLOUD_ACCOUNT_ID and DBT_CLOUD_HOST."
            )
        try:
            run = _RunReply.model_validate(json_of(_NAME, reply)).data
        except ValidationError:
            raise ServiceUnavailable("dbt Cloud's answer does not describe a run.", "Check DBT_CLOUD_HOST.") from None
        if run.status not in (_SUCCEEDED, _FAILED, _CANCELLED):
            raise UnusableInput(f"dbt Cloud run {self._id} has not finished.", "Try again once it has.")
        return run

    def _of_each_step(self, name: str) -> Iterator[tuple[str, bytes]]:
        """Oldest first. A file that a step left untouched comes once."""
        previous = None
        for step in [*sorted(step.index for step in self._run.run_steps or ()), None]:
            reply = self._get(f"artifacts/{name}" + (f"?step={step}" if step else ""))
            if reply is not None and reply.data != previous:
                previous = reply.data
                yield str(step or "last"), reply.data

    def _get(self, path: str) -> BaseHTTPResponse | None:
        reply = exchange(_NAME, "GET", self._url + path, self._headers)
        if reply.status not in (200, 404):
            raise UnusableInput(
                f"dbt Cloud refused to show run {self._id}: HTTP {reply.status}.",
                "Check DBT_CLOUD_API_TOKEN, that it may read this project's runs, and DBT_CLOUD_HOST.",
            )
        return reply if reply.status == 200 else None


def _compiled_models(manifest: bytes) -> int:
    try:
        nodes = msgspec.json.decode(manifest)["nodes"].items()
        return sum(bool(node.get("compiled")) for name, node in nodes if name.startswith(("model.", "snapshot.")))
    except (ValueError, KeyError, TypeError, AttributeError):
        return -1
