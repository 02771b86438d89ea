"""`ropagate export`: the data map in another tool's format."""

from collections.abc import Mapping
from pathlib import Path

import click

from ropagate.artifacts.documents import Kind, read_documents
from ropagate.cli.files.inputs import policy_option, target_argument
from ropagate.cli.files.others import others_options
from ropagate.cli.files.target import artifact_folder, read_artifact_files, read_file
from ropagate.cli.files.warehouse import dialect_option, read_warehouse
from ropagate.cli.files.writing import write_whole
from ropagate.cli.output import note, print_bytes
from ropagate.errors import UnusableInput
from ropagate.reports.exports.by_name import EXPORTS, find_export
from ropagate.reports.exports.model import ExportInput
from ropagate.text import counted


@click.command("export")
@target_argument
@click.option("--to", "kind", required=True, metavar="KIND", help=f"One of: {', '.join(EXPORTS)}.")
@click.option("--output", "-o", type=click.Path(path_type=Path), help="A file, or for retention-tests a folder.")
@click.option("--namespace", default="", help="OpenLineage's name for the warehouse, or Snowflake's schema for tags.")
@dialect_option
@policy_option
@others_options
def command(
    target: Path,
    kind: str,
    output: Path | None,
    namespace: str,
    dialect: str,
    policy: Path | None,
    others: tuple[Path, ...],
) -> None:
    """Write lineage and marks for a catalogue, tags for the warehouse, or dbt tests of retention."""
    export, output = find_export(kind), None if output == Path("-") else output
    warehouse, folder = read_warehouse(target, policy, others=others), artifact_folder(target)
    documents = read_documents(read_artifact_files(folder))
    manifest = next(each for each in documents if each.kind is Kind.MANIFEST)
    adapter = dialect or warehouse.tracing.project.adapter
    exported = export(ExportInput(warehouse.statuses, warehouse.tracing.lineage, manifest.content, adapter, namespace))
    for line in exported.notes:
        note(line)
    if not isinstance(exported.content, str):
        _write_folder(output, exported.content, exported.signature)
    elif output is None:
        print_bytes(exported.content.encode(errors="replace"))
    elif output.is_dir() or (output.exists() and output.samefile(folder / manifest.name)):
        cause = "is a folder, and this export is one file" if output.is_dir() else "is the manifest that was read"
        raise UnusableInput(f"{output} {cause}.", "Give --output another file.")
    else:
        write_whole(output, exported.content.encode(errors="replace"))
        note(f"Wrote {output}.")


def _write_folder(folder: Path | None, files: Mapping[str, str], signature: str) -> None:
    if folder is None or folder.is_file():
        raise UnusableInput("This export is a folder of files.", "Give --output a folder, such as tests/retention.")
    present = [path for path in sorted(folder.iterdir()) if path.is_file()] if folder.is_dir() else []
    ours = [path for path in present if signature and signature.encode() in read_file(path)[: len(signature) + 8]]
    if foreign := [path for path in present if signature and path.name in files and path not in ours]:
        raise UnusableInput(f"{foreign[0]} was not written by this export.", "Rename it, or give another --output.")
    for name, text in files.items():
        write_whole(folder / name, text.encode())
    stale = [path for path in ours if path.name not in files]
    for path in stale:
        path.unlink()
    removed = f", and removed {len(stale):,} of an earlier export" if stale else ""
    note(f"Wrote {counted(len(files), 'file')} to {folder}{removed}.")
