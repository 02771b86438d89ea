"""`ropagate confirm-dropped`: takes a table that was left behind off the record and the map."""

import click

from ropagate.cli.client.api import project_path
from ropagate.cli.output import note
from ropagate.cli.record_source import service_of


@click.command("confirm-dropped")
@click.argument("relation", metavar="TABLE")
@click.option("--reason", required=True, help="How you know. It stays in the audit log.")
@click.option("--project", help="Its name in the service.  [env: ROPAGATE_PROJECT]")
def command(relation: str, reason: str, project: str | None) -> None:
    """Confirm that TABLE, which a deleted or moved model left behind, was dropped from the warehouse."""
    service = service_of(None, project, None)
    service.api.post(project_path(service.project, "dropped-tables"), {"relation": relation, "reason": reason})
    note(f"{relation} is no longer listed.")
