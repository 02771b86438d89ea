"""`ropagate upload`: send a build to the service, and wait for its verdict."""

from datetime import UTC, datetime
from pathlib import Path

import click

from ropagate.cli.client.api import Api
from ropagate.cli.client.upload.bundle import build_name, marker_of, pack
from ropagate.cli.client.upload.ci import running_job
from ropagate.cli.client.upload.commit import CommitInfo, find_commit_info
from ropagate.cli.client.upload.dbt_cloud import CloudRun
from ropagate.cli.client.upload.send import find_destination, send_build
from ropagate.cli.client.upload.verdict import wait_for_verdict
from ropagate.cli.client.upload.verdict_report import conclude
from ropagate.cli.files.dbt_project import path_prefix_option, place_in_repository
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.cli.git import Checkout
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import scrub_bundle
from ropagate.service.marker import BranchKind, BuildKey, Refusal


def _read_time(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    if not text:
        return None
    try:
        is_epoch = text.isdecimal() and len(text) > len("YYYYMMDD")
        time = datetime.fromtimestamp(int(text), UTC) if is_epoch else datetime.fromisoformat(text.strip())
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter("Give a time such as 2026-03-01T12:00:00Z, or seconds since 1970.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


@click.command()
@click.argument("target", type=click.Path(path_type=Path), default=".")
@click.option("--project", required=True, envvar="ROPAGATE_PROJECT", show_envvar=True, help="Its name in the service.")
@click.option("--branch", help="The branch that was built.")
@click.option("--revision", help="The commit that was built.")
@click.option(
    "--commit-time",
    callback=_read_time,
    metavar="TIME",
    help="When it was committed. This orders the default branch's builds.",
)
@click.option("--merge-base", metavar="REVISION", help="The default branch's commit to compare with.")
@click.option("--pull-request", metavar="NUMBER", help="With this, a build is never the default branch's.")
@click.option("--author", metavar="EMAIL", help="Who wrote the change, and so may not approve it.")
@click.option("--policy", type=click.Path(path_type=Path), help="By default, beside the artifacts or one folder up.")
@click.option("--dbt-cloud-run", type=click.IntRange(min=1), metavar="ID", help="Take the artifacts from this run.")
@click.option("--wait", is_flag=True, help="Wait for the verdict, and exit 1 if a review is needed.")
@click.option("--wait-for-decision", is_flag=True, help="As --wait, but also wait until a reviewer has decided.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    default=900,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait.",
)
@format_option("markdown", "sarif")
@path_prefix_option
def command(
    target: Path,
    project: str,
    policy: Path | None,
    dbt_cloud_run: int | None,
    wait: bool,
    wait_for_decision: bool,
    timeout: float,
    output_format: str,
    path_prefix: str | None,
    commit_time: datetime | None,
    **told: str | None,
) -> None:
    """Send a build to the service.

    What the flags do not say about the commit is read from GitHub Actions, GitLab CI, dbt Cloud or git.
    """
    waits = wait or wait_for_decision
    if output_format in ("markdown", "sarif") and not waits:
        raise UnusableInput(f"There is no {output_format} report without a verdict.", "Add --wait.")
    run = CloudRun(dbt_cloud_run) if dbt_cloud_run else None
    folder = _project_folder(target) if run else artifact_folder(target)
    policy_files = scrub_bundle(read_policy_files(policy or find_policy(folder)))
    files, refusal = _bundle(run.files() if run else read_artifact_files(folder), policy_files)
    destination = find_destination(project, must_reach_api=waits)
    flags = CommitInfo(commit_time=commit_time, is_proposal=False, **told)
    info = _commit_info(flags, folder, run, destination.default_branch)
    marker = marker_of(files, info, refusal)
    scope = BranchKind.DEFAULT if info.is_of(destination.default_branch) else BranchKind.BRANCH
    key = BuildKey(project, scope, build_name(marker))
    send_build(destination.bucket, key, files, marker)
    if waits:
        note(_sent(key, info))
        build = wait_for_verdict(Api.from_environment(), key, timeout, until_decided=wait_for_decision)
        conclude(key, build, output_format, place_in_repository(target, path_prefix), needs_decision=wait_for_decision)
    elif output_format == "json":
        print_json({"project": key.project, "scope": key.scope, "build": key.build})
    else:
        print_text(_sent(key, info))


def _project_folder(target: Path) -> Path:
    if not target.is_dir():
        raise UnusableInput(f"{target} is not a folder.", "With --dbt-cloud-run, give the folder of ropagate.yml.")
    return target


def _bundle(artifacts: dict[str, bytes], policy_files: dict[str, bytes]) -> tuple[dict[str, bytes], Refusal | None]:
    try:
        return pack(artifacts, policy_files), None
    except UnusableInput as fault:
        note(f"Warning: {fault.cause} No file is sent, and the build will be rejected.")
        return {}, Refusal(cause=fault.cause, remedy=fault.remedy)


def _commit_info(flags: CommitInfo, folder: Path, run: CloudRun | None, default_branch: str) -> CommitInfo:
    checkout = _checkout(folder, flags)
    job = running_job(checkout, default_branch)
    if run:
        flags, job = flags.proposed_by(job), run.job()
        # The checkout is not what dbt Cloud built, so it is asked only about a commit that the run names.
        info = find_commit_info(flags, job, checkout if flags.revision or job.info.revision else None, default_branch)
    else:
        info = find_commit_info(flags, job, checkout, default_branch)
    if not info.branch and not info.pull_request and not info.is_proposal:
        raise UnusableInput("Neither CI nor git tells which branch this build is of.", "Name it with --branch.")
    return info


def _checkout(folder: Path, flags: CommitInfo) -> Checkout:
    """For artifacts outside any repository the working folder's will do, but not to vouch for a branch it was told."""
    if Checkout(folder).commit("HEAD") or (flags.branch and not flags.revision):
        return Checkout(folder)
    return Checkout(Path())


def _sent(key: BuildKey, info: CommitInfo) -> str:
    source = f"pull request {info.pull_request}" if info.pull_request else info.branch or "a pull request"
    if key.scope is BranchKind.DEFAULT:
        source += ", the default branch"
    return f"Sent build {key.build} of {key.project} ({source})."
