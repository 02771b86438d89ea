from pathlib import Path

import click

from ropagate.artifacts.documents import Kind
from ropagate.artifacts.evidence.model import Outcome
from ropagate.artifacts.load import check_folder_contents, validate_artifacts
from ropagate.cli.files.target import artifact_folder, name_of, read_artifact_files, read_file
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.reports.artifacts import validation_json, validation_text


@click.command()
@click.argument("target", type=click.Path(path_type=Path))
@format_option()
def command(target: Path, output_format: str) -> None:
    """Check each artifact against the schema that it declares.

    TARGET is dbt's target folder, the project's folder, or one file. Exits 2 if any artifact is rejected.
    """
    is_file = target.is_file()
    files = {name_of(target): read_file(target)} if is_file else read_artifact_files(artifact_folder(target))
    records = validate_artifacts(files, all_expected=is_file)
    if not records:
        raise UnusableInput(
            f"No file in {target} declares itself a dbt artifact.", "Run `dbt compile`, and give its target folder."
        )
    if output_format == "json":
        print_json(validation_json(records))
    else:
        print_text(validation_text(records))
    if rejected := [record for record in records if record.outcome is Outcome.REJECTED]:
        remedies = dict.fromkeys(record.remedy for record in rejected)
        raise UnusableInput("\n".join(record.cause for record in rejected), "\n".join(remedies))
    if not is_file:
        check_folder_contents(records)
        if all(record.kind is not Kind.MANIFEST for record in records):
            note("There is no manifest among these files, and every other command needs one.")
