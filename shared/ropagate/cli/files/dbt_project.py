"""The dbt project that a TARGET was compiled from."""

from datetime import datetime
from pathlib import Path

import click

from ropagate.artifacts.evidence.runs import utc_time
from ropagate.cli.files.dbt import manifest_metadata
from ropagate.cli.files.project_files import SETTINGS, sources_of
from ropagate.cli.git import Checkout
from ropagate.errors import UnusableInput

path_prefix_option = click.option(
    "--path-prefix",
    metavar="FOLDER",
    help="For SARIF: the dbt project's folder in the repository. By default, git says.",
)


def find_project(target: Path) -> Path | None:
    """At or above TARGET, else at or above the working folder, else the only one that git tracks below that."""
    for start in (target.resolve(), Path.cwd()):
        if found := next((each for each in (start, *start.parents) if (each / SETTINGS).is_file()), None):
            return found
    folders = [Path(name).parent for name in Checkout(Path()).paths("ls-files", "-z", f":(glob)**/{SETTINGS}")]
    outermost = [folder for folder in folders if not set(folder.parents).intersection(folders)]
    return outermost[0].resolve() if len(outermost) == 1 else None


def required_project(target: Path) -> Path:
    if project := find_project(target):
        return project
    raise UnusableInput(f"There is no {SETTINGS} here or above.", "Give the dbt project's folder as TARGET.")


def place_in_repository(target: Path, told: str | None) -> str:
    """The project's folder from the repository's root, such as `analytics/`. Empty where git cannot tell."""
    if told is not None:
        return "".join(f"{part}/" for part in told.replace("\\", "/").split("/") if part not in ("", "."))
    project = find_project(target)
    return Checkout(project).prefix() if project else ""


def edited_since(project: Path, manifest: Path) -> bool:
    """A folder's time shows a file that was deleted or moved in."""
    read_at = manifest.stat().st_mtime
    # dbt stamps the manifest as it parses the files, and a long build writes it out much later.
    if parsed := utc_time(manifest_metadata(manifest.parent).generated_at):
        read_at = min(read_at, datetime.fromisoformat(parsed).timestamp())
    return any(path.stat().st_mtime > read_at for path in sources_of(project))
