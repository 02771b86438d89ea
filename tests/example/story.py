"""The pull request that `ropagate demo` tells of. Its artifacts ship with the package, whole."""

from pathlib import Path

from tests.example.project_files import edited, project_files
from tests.example.runs import Run

SHIPPED = Path(__file__).parents[2] / "shared/ropagate/local/example"
_PULL_REQUEST = {"newsletter_audience.sql": {"as subscriber_key,\n": "as subscriber_key,\n    email,\n"}}
STORY = {
    "before": Run(project_files(), "first run"),
    "after": Run(edited(project_files(), _PULL_REQUEST), "first run"),
}
