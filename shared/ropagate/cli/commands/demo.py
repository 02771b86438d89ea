"""`ropagate demo`."""

import click

from ropagate.cli.commands.local import stay_up, until_stopped
from ropagate.cli.output import print_text

_NEXT = """
That is the whole road. From here:
  ropagate demo --serve    decide the same review yourself, on the review page
  ropagate trace target/   see where personal data is in your own dbt project
  ropagate local           run this service for your own uploads"""


@click.command()
@click.option("--serve", is_flag=True, help="Stop at the pending review, and keep its page up.")
def command(serve: bool) -> None:
    """Tell the whole story on the local stack, with the real commands and an example dbt project."""
    is_told = False
    with until_stopped():
        print_text("Starting the service on this machine. It needs no AWS account, and keeps nothing afterwards.")
        # These take a second to load, which --help should not wait for.
        from ropagate.local.demo.runner import rehearsal
        from ropagate.local.demo.story import Demo
        from ropagate.local.stack import LocalStack

        with LocalStack() as stack, rehearsal(print_text) as commands:
            demo = Demo(stack, commands)
            review_id = demo.until_review()
            if serve:
                is_told = True
                link = stack.link(f"reviews/{review_id}")
                print_text(f"\nYou are the privacy officer. This link signs you in; Ctrl-C stops the demo.\n\n  {link}")
                stay_up()
            demo.from_review(review_id)
            is_told = True
            print_text(_NEXT)
    if not is_told:
        raise click.Abort
