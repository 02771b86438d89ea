"""`ropagate record`: the Article 30 record, from files or from the service."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import click

from ropagate.cli.files.writing import write_whole
from ropagate.cli.output import note, print_bytes, print_text
from ropagate.cli.record_source import Files, Service, sources_options
from ropagate.errors import UnusableInput
from ropagate.reports.pack import check_pack, make_pack
from ropagate.reports.record.build import Provenance, build_record
from ropagate.reports.record.formats.by_name import MEDIA_TYPES, WITH_FLOWS, render_record
from ropagate.reports.record.merge import Part, merge_records
from ropagate.service.store.audit import verify_export


@click.command("record")
@sources_options
@click.option(
    "--format",
    "output_format",
    type=click.Choice([*MEDIA_TYPES, "pack"], case_sensitive=False),
    help="By default what the ending of --output says, else text. A pack is a ZIP archive for an auditor.",
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout.")
def command(source: Files | Service, output_format: str | None, output: Path | None) -> None:
    """Write the record of processing activities that GDPR Article 30 requires.

    It is made from the dbt artifacts in TARGET, or in several for one record of all those projects.
    Without TARGET, it comes from the service.
    """
    output = None if output == Path("-") else output
    output_format = output_format or _format_of(output)
    if output_format == "pack" and source.is_of_several:
        raise UnusableInput(
            "A pack is of one project, as its policy and its log are.", "Make one for each, or write .xlsx or .html."
        )
    if output is None and output_format == "xlsx" and sys.stdout.isatty():
        raise UnusableInput("A workbook cannot be shown in a terminal.", "Add --output record.xlsx.")
    if output is None and output_format == "pack" and sys.stdout.isatty():
        raise UnusableInput("A pack cannot be shown in a terminal.", "Add --output pack.zip.")
    if isinstance(source, Service):
        content = source.get_bytes("record", format=output_format)
        if output_format == "pack":
            _tell_digest(check_pack(content, verify_export).digest)
    else:
        content = _from_files(source, output_format)
    if output is not None:
        write_whole(output, content)
        note(f"Wrote {output}.")
    elif output_format == "text":
        print_text(content.decode().removesuffix("\n"))
    else:
        print_bytes(content)


def _from_files(source: Files, output_format: str) -> bytes:
    today = Provenance(datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0))
    with_flows = output_format in WITH_FLOWS
    if source.is_of_several:
        parts = (Part(each, today) for each in source.ledgers().values())
        return render_record(merge_records(parts, today, with_flows=with_flows), output_format)
    statuses = source.ledger()
    if output_format != "pack":
        return render_record(build_record(statuses, today, with_flows=with_flows), output_format)
    pack = make_pack(build_record(statuses, today), source.policy_files(), statuses.decisions)
    _tell_digest(pack.digest)
    return pack.content


def _tell_digest(digest: str) -> None:
    note(f"Give the auditor the pack's digest by another route, for `audit verify --hash`: {digest}")


def _format_of(output: Path | None) -> str:
    ending = output.suffix.lower().lstrip(".") if output else ""
    if ending in ("pdf", "xls", "ods", "doc", "docx"):
        raise UnusableInput(f"The record cannot be written as {ending}.", "Write .xlsx, or write .html and print it.")
    return ending if ending in MEDIA_TYPES else {"htm": "html", "zip": "pack"}.get(ending, "text")
