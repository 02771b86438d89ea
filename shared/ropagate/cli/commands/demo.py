"""`ropagate demo`."""

import click

from ropagate.cli.commands.local import load_hint, stay_up, until_stopped
from ropagate.cli.output import print_text
from ropagate.local.environment import write_env_file

_NEXT = """
That is the whole road. From here:
  ropagate demo --serve    decide the same review yourself, on the review page
  ropagate trace target/   see where personal data is in your own dbt project
  ropagate local           run this service for your own uploads"""

_SERVING = """
You are the privacy officer. This link signs you in; Ctrl-C stops the demo.

  {link}

To upload a dbt project of your own to it, in another shell:

  {load}
  ropagate upload target/ --project mine --branch main --wait      # the baseline
  ropagate upload target/ --project mine --branch edit --wait      # after an edit and `dbt compile`"""


@click.command()
@click.option("--serve", is_flag=True, help="Stop at the pending review, and keep its page up.")
def command(serve: bool) -> None:
    """Follow one pull request through its review, with the real commands and an example dbt project."""
    is_told = False
    with until_stopped():
        print_text("Starting the service on this machine. It needs no AWS account, and keeps nothing afterwards.")
        # These take a second to load, which --help should not wait for.
        from ropagate.local.demo.runner import example_commands
        from ropagate.local.demo.story import Demo
        from ropagate.local.stack import LocalStack

        with LocalStack() as stack, example_commands(print_text) as commands:
            demo = Demo(stack, commands)
            review_id = demo.until_review()
            if serve:
                is_told = True
                env_file = commands.folder / "ropagate.env"
                write_env_file(env_file, stack.env)
                print_text(_SERVING.format(link=stack.link(f"reviews/{review_id}"), load=load_hint(env_file)))
                stay_up()
            demo.from_review(review_id)
            is_told = True
            print_text(_NEXT)
    if not is_told:
        raise click.Abort
