from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.inputs import policy_option, read_build, with_others
from ropagate.cli.files.others import Given, others_options
from ropagate.cli.output import format_option, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.reports.backtest import backtest_json, backtest_text
from ropagate.review.backtest import backtest
from ropagate.review.build import Build


@click.command()
@click.argument("targets", metavar="TARGET TARGET...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@policy_option
@others_options
@format_option()
def command(targets: tuple[Path, ...], policy: Path | None, others: tuple[Path, ...], output_format: str) -> None:
    """Show the questions that each step of a history would have raised.

    Give folders of dbt's artifacts, oldest first. With --policy, all are judged by that one, so that you can tune it.
    Other projects count as they are given, at every step. Decision files are not read.
    Exits 0 whatever it finds.
    """
    if len(targets) < 2:
        raise UnusableInput("A history needs at least two builds.", "Give folders of artifacts, oldest first.")
    known = with_others([Given(targets[0], read_build(targets[0], policy))], others)[0].rules.others if others else ()

    def read(target: Path) -> Build:
        build = read_build(target, policy)
        return replace(build, rules=replace(build.rules, others=known))

    steps = list(backtest(((str(each), partial(read, each)) for each in targets), disk_cache()))
    if output_format == "json":
        print_json(backtest_json(steps))
    else:
        print_text(backtest_text(steps))
