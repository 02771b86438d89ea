"""Where the two sides of a comparison come from: folders, git and dbt, or dbt Cloud."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ropagate.cli.files.compiling import PastCommit, compile_work_tree
from ropagate.cli.files.dbt import Dbt, dbt_options
from ropagate.cli.files.dbt_project import edited_since, find_project, required_project
from ropagate.cli.files.inputs import policy_option, target_argument
from ropagate.cli.files.others import others_options
from ropagate.cli.files.policy import find_policy
from ropagate.cli.files.target import artifact_folder
from ropagate.cli.files.writing import write_whole
from ropagate.cli.git import Checkout
from ropagate.cli.output import note
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import POLICY_NAME

if TYPE_CHECKING:
    from ropagate.cli.client.upload.dbt_cloud import CloudRun


@dataclass(frozen=True, slots=True)
class Sides:
    """As the command line names them."""

    target: Path
    policy: Path | None
    dbt_cloud_run: int | None
    compiles: bool
    base: str | None
    base_ref: str | None
    base_dbt_cloud_run: int | None
    base_policy: Path | None
    dbt: Dbt
    others: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Side:
    artifacts: Path
    policy: Path | None


def comparison_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the argument `sides`."""
    run_id = click.IntRange(min=1)

    @target_argument
    @click.option("--base-ref", metavar="BRANCH", help="Compare with the commit where this work left that branch.")
    @click.option("--base", type=click.Path(), help="Compare with these artifacts of the default branch.")
    @click.option(
        "--base-dbt-cloud-run", type=run_id, metavar="ID", help="Compare with this run of the default branch."
    )
    @policy_option
    @click.option(
        "--base-policy",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The default branch's policy. By default, that of the base's commit, or beside the base's artifacts.",
    )
    @click.option("--dbt-cloud-run", type=run_id, metavar="ID", help="Take the artifacts from this run, not TARGET.")
    @click.option("--compile", "compiles", is_flag=True, help="Compile the work tree, whatever TARGET holds.")
    @others_options
    @dbt_options
    @wraps(command)
    def with_sides(**given: Any) -> None:
        sides = Sides(**{field.name: given.pop(field.name) for field in fields(Sides)})
        command(sides=sides, **given)

    return with_sides


@contextmanager
def in_the_base() -> Iterator[None]:
    try:
        yield
    except UnusableInput as error:
        raise UnusableInput(f"In the base: {error.cause}", error.remedy) from None


@contextmanager
def on_disk(sides: Sides) -> Iterator[tuple[Side, Side]]:
    """The base and the head. What had to be fetched or compiled is gone afterwards."""
    _check_flags(sides)
    with tempfile.TemporaryDirectory(prefix="ropagate-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        run = _cloud_run(sides.dbt_cloud_run) if sides.dbt_cloud_run else None
        if sides.base_ref:
            required_project(sides.target)  # Its absence is no fault of the base.
        compiles = not run and _needs_compiling(sides)
        policy = sides.policy or find_policy(artifact_folder(home_of(sides)))
        with in_the_base():
            base = _base(sides, run, policy, scratch / "base")
        if run:
            artifacts = _written(run.files(), scratch / "head")
        elif compiles:
            built = base.artifacts if sides.base_ref else None
            artifacts = compile_work_tree(required_project(sides.target), sides.dbt, scratch / "head", built)
        else:
            artifacts = home_of(sides)
        yield base, Side(artifacts, policy)


def home_of(sides: Sides) -> Path:
    """TARGET, or the project if it has no target folder yet. The policy and the decisions are found from there."""
    runs_dbt = sides.base_ref or sides.compiles or sides.dbt.builds
    if (runs_dbt or sides.dbt_cloud_run) and (project := find_project(sides.target)):
        is_unnamed = sides.target == Path() and not Path("manifest.json").exists()
        if is_unnamed or (sides.target.resolve() == project / "target" and not sides.target.exists()):
            return project
    return sides.target


def _check_flags(sides: Sides) -> None:
    bases = {"--base-ref": sides.base_ref, "--base": sides.base, "--base-dbt-cloud-run": sides.base_dbt_cloud_run}
    given = {flag: str(value) for flag, value in bases.items() if value is not None}
    if len(given) != 1:
        raise UnusableInput(
            f"{' and '.join(given)} each name a base." if given else "There is no base to compare with.",
            "Give either --base-ref main, or --base with the folder of the default branch's artifacts.",
        )
    [(flag, value)] = given.items()
    # An unset variable would stand for this folder, and a build compared with itself always passes.
    if not value.strip():
        raise UnusableInput(f"{flag} is empty.", "Name the default branch, or the folder of its artifacts.")
    if sides.dbt_cloud_run and (sides.compiles or sides.dbt.builds):
        raise UnusableInput("A dbt Cloud run is compiled already.", "Leave out --compile and --build-in.")


def _needs_compiling(sides: Sides) -> bool:
    """With --base-ref the work tree is what is judged, so the project's own target folder must not lag behind it."""
    if sides.compiles or sides.dbt.builds:
        return True
    if not sides.base_ref:
        return False
    project, given = required_project(sides.target), artifact_folder(home_of(sides))
    if given.resolve() not in (project, artifact_folder(project).resolve()):
        return False
    return not (given / "manifest.json").is_file() or edited_since(project, given / "manifest.json")


def _base(sides: Sides, head_run: "CloudRun | None", policy: Path | None, scratch: Path) -> Side:
    if sides.base:
        return Side(Path(sides.base), sides.base_policy)
    wants_policy = sides.base_policy is None
    if sides.base_ref:
        project = required_project(sides.target)
        sha = Checkout(project).fork_from(sides.base_ref, _commit_of(head_run, project) if head_run else None)
        if not head_run and (head := Checkout(project).commit("HEAD")) and head.sha == sha:
            note(f"{sides.base_ref} has every commit of this branch, so only uncommitted edits can show.")
        past = PastCommit(project, sha, scratch)
        artifacts, policy_files = past.artifacts_and_policy(sides.dbt, policy, wants_policy=wants_policy)
    else:
        run = _cloud_run(sides.base_dbt_cloud_run or 0)
        if number := run.job().info.pull_request:
            raise UnusableInput(f"The dbt Cloud run is of pull request {number}.", "Name a run of the default branch.")
        artifacts, policy_files = run.files(), {}
        if wants_policy:
            project = required_project(sides.target)
            policy_files = PastCommit(project, _commit_of(run, project), scratch).policy_files(policy)
    its_policy = _written(policy_files, scratch / "policy") / POLICY_NAME if policy_files else sides.base_policy
    return Side(_written(artifacts, scratch / "artifacts"), its_policy)


def _cloud_run(run_id: int) -> "CloudRun":
    """Imported late, as a check of files needs no HTTP."""
    from ropagate.cli.client.upload.dbt_cloud import CloudRun

    return CloudRun(run_id)


def _commit_of(run: "CloudRun", project: Path) -> str:
    if commit := Checkout(project).commit(run.job().info.revision):
        return commit.sha
    raise UnusableInput(
        "This checkout lacks the commit that the dbt Cloud run built.",
        "Run `git fetch`, or give the base with --base and its policy with --base-policy.",
    )


def _written(files: Mapping[str, bytes], folder: Path) -> Path:
    for name, data in files.items():
        write_whole(folder / name, data)
    return folder
