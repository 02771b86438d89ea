"""`ropagate compile`: the dbt commands that leave everything ropagate reads."""

from pathlib import Path

import click

from ropagate.cli.files.dbt import Dbt, dbt_options
from ropagate.cli.files.dbt_project import required_project
from ropagate.cli.files.inputs import target_argument
from ropagate.cli.files.target import target_folder
from ropagate.cli.output import note


@click.command()
@target_argument
@dbt_options
def command(target: Path, dbt: Dbt) -> None:
    """Have your dbt write the compiled SQL and the catalog to the project's target folder, on dbt 1 or v2."""
    project = required_project(target)
    output = target_folder(project)
    if dbt.builds:
        dbt.build(project, project, output)
    dbt.compile(project, project, output)
    note(f"Compiled to {output}.")
