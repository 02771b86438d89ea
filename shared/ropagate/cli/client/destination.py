"""Where a project's builds go."""

from ropagate.cli.client.api import Api, project_path, read_as
from ropagate.cli.client.settings import FROM_THE_STACK, setting
from ropagate.errors import UnusableInput
from ropagate.service.marker import is_name
from ropagate.service.views import ProjectSettings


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
