"""Finds where a project's builds go, and writes a build's folder there."""

from collections.abc import Mapping
from functools import partial

from ropagate.cli.client.api import Api, project_path, read_as
from ropagate.cli.client.aws import ONE_TRY, aws_session, call_aws, plain_errors
from ropagate.cli.client.settings import FROM_THE_STACK, setting
from ropagate.errors import UnusableInput
from ropagate.service.marker import MARKER_NAME, BuildKey, Marker, is_name
from ropagate.service.schemas.projects import ProjectSettings


def send_build(bucket: str, key: BuildKey, files: Mapping[str, bytes], marker: Marker) -> None:
    """The marker goes last, because it starts the ingest."""
    with plain_errors():
        s3 = aws_session().client("s3", config=ONE_TRY)
    remedy = f"Check ROPAGATE_BUCKET, and that this job's role may write {key.scope} builds of {key.project}."
    for name, data in (*files.items(), (MARKER_NAME, marker.model_dump_json(exclude_none=True).encode())):
        call_aws("S3", partial(s3.put_object, Bucket=bucket, Key=key.folder + name, Body=data), remedy)


def find_destination(project: str, *, must_reach_api: bool) -> ProjectSettings:
    """The environment first, then the service. With both settings at hand, an upload gets by while the API is down."""
    if not is_name(project):
        raise UnusableInput(
            f"{project!r} cannot be a project's name.", "Use up to 128 letters, digits, dots, hyphens and underscores."
        )
    bucket, default_branch = setting("ROPAGATE_BUCKET"), setting("ROPAGATE_DEFAULT_BRANCH")
    if must_reach_api or (setting("ROPAGATE_API_URL") and not (bucket and default_branch)):
        said = read_as(ProjectSettings, Api.from_environment().get(project_path(project, "settings")))
        bucket, default_branch = bucket or said.bucket, default_branch or said.default_branch
    if not bucket:
        raise UnusableInput("Neither ROPAGATE_API_URL nor ROPAGATE_BUCKET is set.", FROM_THE_STACK)
    return ProjectSettings(project=project, bucket=bucket, default_branch=default_branch or "main")
