"""ropagate audit"""

import re
from dataclasses import asdict
from pathlib import Path

import click

from ropagate.artifacts.decode import decode_text
from ropagate.cli.client.api import Api, project_path
from ropagate.cli.files.writing import write_whole
from ropagate.cli.output import format_option, note, print_bytes, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.reports.pack import CheckedPack, check_pack, is_pack
from ropagate.service.store.audit import verify_export


@click.group("audit")
def command() -> None:
    """Export or verify a project's hash-chained audit log."""


@command.command()
@click.option("--project", required=True, envvar="ROPAGATE_PROJECT", help="The project's name in the service.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout.")
def export(project: str, output: Path | None) -> None:
    """Fetch the whole log as JSON lines, and verify it."""
    log = Api.from_environment().get_bytes(project_path(project, "audit", "export"))
    if output:
        write_whole(output, log)
    else:
        print_bytes(log)
    seal = verify_export(log.decode(errors="replace"))
    note(f"Exported {seal.entries} entries. Keep the last hash elsewhere, for `audit verify --hash`: {seal.head}")


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option(
    "--hash", "known_hash", help="A pack's digest, or the last hash of an earlier export that the log must hold."
)
@format_option()
def verify(file: str, known_hash: str | None, output_format: str) -> None:
    """Check an export or an auditor's pack, with no network. Exits 1 if a part was edited, dropped or moved."""
    if known_hash is not None and not re.fullmatch(r"\s*[0-9a-fA-F]{64}\s*", known_hash):
        raise UnusableInput("--hash is not a hash.", "Give the 64 characters that `ropagate audit export` printed.")
    with click.open_file(file, "rb") as stream:
        data = stream.read()
    if is_pack(data):
        _tell_of_pack(check_pack(data, verify_export, known_hash), output_format)
        return
    seal = verify_export(decode_text(data, Path(file).name), known_hash)
    if output_format == "json":
        print_json({"intact": True, "project": seal.project, "entries": seal.entries, "head": seal.head})
    else:
        print_text(f"The chain of {seal.project} is intact: {seal.entries} entries, ending in {seal.head}.")


def _tell_of_pack(pack: CheckedPack, output_format: str) -> None:
    if output_format == "json":
        print_json({"intact": True, **asdict(pack)})
        return
    log = f"Its log has {pack.entries} entries, ending in {pack.head}." if pack.head else "It has no log."
    print_text(f"The pack of {pack.project} is intact: {pack.files} files, with the digest {pack.digest}. {log}")
