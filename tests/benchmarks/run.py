"""Measures what docs/performance.md reports, and prints it as Markdown tables."""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import median

from ropagate.local.stack import LocalStack
from tests.benchmarks import organisation, peers, service, shapes
from tests.benchmarks.measure import measure, measure_ropagate, median_of
from tests.benchmarks.projects import IS_REAL, MODELS_PER_COPY, write_project
from tests.service.driver import Driver, shop

ROOT = Path(__file__).parents[2]


class Benchmark:
    """Each public method is a part, which yields a table's heading and then its rows."""

    def __init__(self, folder, options):
        self._folder, self._sizes = folder, sorted(options.models)
        self._runs, self._largest = options.runs, options.largest
        self._projects = options.projects
        self._project = cache(self._write_project)

    def trace(self):
        others = {"The floor": _floor, "dlin": peers.dlin, "dbt-colibri": peers.colibri}
        yield "Models", "Cold `trace`", *others, *(f"Ratio to {name.lower()}" for name in others)
        for models in self._sizes:
            project = self._project(models)
            ours, *theirs = self._medians(
                lambda project=project: (self._cold_trace(project), *(each(project) for each in others.values()))
            )
            yield f"{models:,}", ours, *theirs, *(_share(ours, each) for each in theirs)

    def growth(self):
        large = self._sizes[-1] // (10 * MODELS_PER_COPY) * 10 * MODELS_PER_COPY or 10 * MODELS_PER_COPY
        few, many = self._medians(lambda: [self._cold_trace(self._project(size)) for size in (large // 10, large)])
        yield f"{large // 10:,} models", f"{large:,} models", "Times the time", "Times the memory"
        yield few, many, _share(many, few), f"{many.megabytes / few.megabytes:.2f}"

    def check(self):
        models = self._sizes[-1]

        def two_pull_requests():
            base, cache = self._project(models), self._empty_folder()
            heads = (self._project(models, edit) for edit in (0, 1))
            return [measure_ropagate("check", head, "--base", base, cache=cache, exits=(1,)) for head in heads]

        cold, warm = self._medians(two_pull_requests)
        yield f"A one-model pull request on {models:,} models", "Cold", "Warm", "Share of cold"
        yield "`check`", cold, warm, _share(warm, cold)

    def ingest(self):
        models = self._sizes[-1]

        def three_builds():
            with LocalStack(pump=False) as stack:
                driver, base, head = Driver(stack), self._project(models), self._project(models, 1)
                return (
                    service.ingest(driver, "default", base, "passed"),
                    service.ingest(driver, "branch", head, "review_required"),
                    service.ingest(driver, "default", head, "review_required"),
                )

        first, pull, merge = self._medians(three_builds)
        yield f"The service's ingest of {models:,} models", "Cost", "Share of the first"
        yield "The first baseline, cold", first
        yield "A one-model pull request", pull, _share(pull, first)
        yield "Its merge", merge, _share(merge, first)

    def largest(self):
        with LocalStack(pump=False) as stack:
            driver = Driver(stack)
            first = service.ingest(driver, "default", self._project(self._largest), "passed")
            merge = service.ingest(driver, "default", self._project(self._largest, 1), "review_required")
        yield "One ingest of", "The first baseline", "A merge"
        yield f"{self._largest:,} models", first, merge

    def organisation(self):
        def member(number, edit=None):
            return organisation.write_member(self._empty_folder(), number, edit)

        def pull_request(stack, number):
            driver = Driver(stack, organisation.name_of(number))
            heads = (member(number, edit) for edit in range(self._runs))
            costs, calls = zip(
                *(service.ingest_with_calls(driver, "branch", head, "review_required") for head in heads), strict=True
            )
            return median_of(costs), median(calls)

        measured = {
            "the project that all others read": 0,
            "one that reads four, and that three read": self._projects // 2,
        }
        alone = {}
        for number in measured.values():
            with LocalStack(pump=False) as stack:
                organisation.upload_all(stack, {number: member(number)})
                alone[number] = pull_request(stack, number)
        yield f"{self._projects} projects of {organisation.MODELS} models", "Together", "Alone", "Ratio", "AWS calls"
        with LocalStack(pump=False) as stack:
            organisation.upload_all(stack, {number: member(number) for number in range(self._projects)})
            organisation.require_links(stack, self._projects)
            for name, number in measured.items():
                (cost, calls), (own, own_calls) = pull_request(stack, number), alone[number]
                yield f"A pull request in {name}", cost, own, _share(cost, own), f"{calls}, {own_calls}"
            yield from organisation.seconds_of_answers(stack)

    def stress(self):
        for row, (name, (shape, size)) in enumerate(shapes.SHAPES.items()):
            commands = shapes.commands(shape, size, self._empty_folder())
            if row == 0:
                yield "Shape", *commands
            yield name, *(self._cold(*arguments, exits=(code,)) for arguments, code in commands.values())

    def hub(self):
        def costs(tables):
            base = shapes.hub(tables, tables * 10).write(self._empty_folder())
            head = shapes.hub(tables, tables * 10, more=", 1 as one").write(self._empty_folder())
            return self._cold("trace", base, "--format", "json"), self._cold("check", head, "--base", base)

        yield "A hub", "15 sources, 150 readers", "150 sources, 1,500 readers", "Times the time"
        for name, few, many in zip(("`trace`", "`check` of an edit to the hub"), costs(15), costs(150), strict=True):
            yield name, few, many, _share(many, few)

    def reads(self):
        yield "Builds and reviews", "Read", "DynamoDB's calls"
        for builds in (100, 10_000):
            with LocalStack(pump=False) as stack:
                driver = Driver(stack)
                driver.main(shop())
                yield from ((f"{builds:,}", *row) for row in service.table_calls(driver, builds).items())

    def decisions(self):
        def costs(decisions):
            with LocalStack(pump=False) as stack:
                driver = Driver(stack)
                driver.main(shop())
                return service.step_costs(driver, decisions)

        few, many = costs(50), costs(50_000)
        yield "Step", "CPU at 50 decisions", "At 50,000", "Ratio", "AWS calls"
        for name, (seconds, calls) in few.items():
            later, later_calls = many[name]
            yield name, f"{seconds:.3f} s", f"{later:.3f} s", f"{later / seconds:.2f}", f"{calls}, {later_calls}"

    def start(self):
        yield "Command", "Cost"
        yield "`ropagate --help`", self._cold("--help")

    def _write_project(self, models, edit=None):
        return write_project(self._empty_folder(), models, edit)

    def _medians(self, one_round):
        """A machine's speed drifts, so what is compared is measured in turn, round after round."""
        return map(median_of, zip(*(one_round() for _ in range(self._runs)), strict=True))

    def _cold_trace(self, project):
        return measure_ropagate("trace", project, "--format", "json", cache=self._empty_folder())

    def _cold(self, *arguments, exits=(0,)):
        """With an empty cache, which the run pays to fill."""
        caches = (self._empty_folder() for _ in range(self._runs))
        return median_of(measure_ropagate(*arguments, cache=cache, exits=exits) for cache in caches)

    def _empty_folder(self):
        return Path(tempfile.mkdtemp(dir=self._folder))


PARTS = [name for name in vars(Benchmark) if not name.startswith("_")]


def _floor(project):
    return measure([sys.executable, "-P", Path(__file__).with_name("floor.py"), project])


def _share(part, whole):
    return f"{part.seconds / whole.seconds:.2f}"


def _print_table(rows):
    heading = next(rows)
    print(f"\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
    for row in rows:
        cells = [*map(str, row), *[""] * (len(heading) - len(row))]
        print(f"| {' | '.join(cells)} |", flush=True)


def _options():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.run", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--models", nargs="+", type=int, default=[98, 1960, 4998], help="multiples of 98")
    parser.add_argument("--largest", type=int, default=14_994, help="models for the part that tests Lambda's size")
    parser.add_argument("--projects", type=int, default=30, help="for the part that links them")
    parser.add_argument("--runs", type=int, default=3, help="for each median")
    options = parser.parse_args()
    if options.runs < 1 or any(models < 1 or models % MODELS_PER_COPY for models in (*options.models, options.largest)):
        parser.error(f"--runs must be at least 1, and sizes multiples of {MODELS_PER_COPY}")
    return options


def main():
    options = _options()
    for folder in (ROOT / "shared", ROOT / "functions", Path(sys.prefix, "lib")):
        compileall.compile_dir(folder, quiet=2)
    print(f"Python {platform.python_version()} on {platform.machine()}, with {os.cpu_count()} cores.")
    print(f"The projects are copies of {'dbt_zendesk' if IS_REAL else 'a generated one'}.")
    print(f"CPU time and peak memory of the whole process; runs for each median: {options.runs}.")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder), options)
        for part in options.parts:
            _print_table(getattr(benchmark, part)())


if __name__ == "__main__":
    main()
