"""Waits for the service's verdict on a build."""

from ropagate.cli.client.api import Api, Refused, project_path, read_as
from ropagate.cli.client.retry import polls
from ropagate.cli.output import note
from ropagate.service.marker import BuildKey
from ropagate.service.schemas.builds import BuildStatus, BuildView


def find_build(api: Api, key: BuildKey) -> BuildView | None:
    try:
        return read_as(BuildView, api.get(project_path(key.project, "builds", key.build), scope=key.scope.value))
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return None


def wait_for_verdict(api: Api, key: BuildKey, seconds: float, *, until_decided: bool) -> BuildView | None:
    """The build as it last stood, which after a time-out may still be unfinished or unknown."""
    build, has_said_why = None, False
    for _ in polls(seconds):
        build = find_build(api, key)
        if build is None or build.status is BuildStatus.PROCESSING:
            continue
        if not until_decided or build.status is not BuildStatus.REVIEW_REQUIRED:
            break
        if not has_said_why:
            note(f"Waiting for a decision on review {build.review_id}. {build.review_url}")
            has_said_why = True
    return build
