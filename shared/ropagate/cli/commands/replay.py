"""`ropagate replay`."""

import click

from ropagate.cli.client.dead_letters import QUEUES, DeadLetters
from ropagate.cli.client.settings import required
from ropagate.cli.output import print_text


@click.command()
@click.argument("queues", nargs=-1, type=click.Choice(list(QUEUES), case_sensitive=False))
def command(queues: tuple[str, ...]) -> None:
    """Try failed uploads, notifications or tasks again (the dead letters), once the cause is mended.

    It needs AWS credentials, and finds the stack's queues from ROPAGATE_QUEUE_URL. Without an argument it does all.
    """
    dead_letters = DeadLetters(required("ROPAGATE_QUEUE_URL"))
    for queue in queues or QUEUES:
        print_text(f"{queue}: {dead_letters.replay(queue)} sent back")
