"""Measures what docs/performance.md reports, and prints it as Markdown tables."""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from functools import cache
from pathlib import Path

from ropagate.local.stack import LocalStack
from tests.benchmarks import peers, service, shapes
from tests.benchmarks.measure import measure_ropagate, median_of
from tests.benchmarks.projects import IS_REAL, MODELS_PER_COPY, write_project
from tests.service.driver import Driver, shop

ROOT = Path(__file__).parents[2]


class Benchmark:
    """Each public method is a part, which yields a table's heading and then its rows."""

    def __init__(self, folder, options):
        self._folder, self._sizes = folder, sorted(options.models)
        self._runs, self._peer_runs = options.runs, options.peer_runs
        self._largest = options.largest
        self._project, self._cold_trace = cache(self._write_project), cache(self._measure_cold_trace)

    def trace(self):
        yield "Models", "Cold `trace`", "dlin", "dbt-colibri", "Share of dlin's time", "Share of dbt-colibri's"
        for models in self._sizes:
            ours = self._cold_trace(models)
            theirs = [
                median_of(peer(self._project(models)) for _ in range(self._peer_runs))
                for peer in (peers.dlin, peers.colibri)
                if self._peer_runs
            ]
            yield f"{models:,}", ours, *theirs, *(_share(ours, each) for each in theirs)

    def growth(self):
        large = self._sizes[-1] // (10 * MODELS_PER_COPY) * 10 * MODELS_PER_COPY or 10 * MODELS_PER_COPY
        few, many = self._cold_trace(large // 10), self._cold_trace(large)
        yield f"{large // 10:,} models", f"{large:,} models", "Times the time", "Times the memory"
        yield few, many, _share(many, few), f"{many.megabytes / few.megabytes:.2f}"

    def check(self):
        models = self._sizes[-1]

        def check(edit, cache):
            head, base = self._project(models, edit), self._project(models)
            return measure_ropagate("check", head, "--base", base, cache=cache, exits=(1,))

        caches = [self._empty_folder() for _ in range(self._runs)]
        cold = median_of(check(0, cache) for cache in caches)
        warm = median_of(check(1, cache) for cache in caches)
        yield f"A one-model pull request on {models:,} models", "Cold", "Warm", "Share of cold", "Share of cold `trace`"
        yield "`check`", cold, warm, _share(warm, cold), _share(warm, self._cold_trace(models))

    def ingest(self):
        models = self._sizes[-1]
        with LocalStack(pump=False) as stack:
            drivers = [Driver(stack, f"project{run}") for run in range(self._runs)]
            base, head = self._project(models), self._project(models, 1)
            first = median_of(service.ingest(each, "default", base, "passed") for each in drivers)
            pull = median_of(service.ingest(each, "branch", head, "review_required") for each in drivers)
            merge = median_of(service.ingest(each, "default", head, "review_required") for each in drivers)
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

    def stress(self):
        for row, (name, (shape, size)) in enumerate(shapes.SHAPES.items()):
            commands = shapes.commands(shape, size, self._empty_folder())
            if row == 0:
                yield "Shape", *commands
            yield name, *(self._cold(*arguments, exits=(code,)) for arguments, code in commands.values())

    def reads(self):
        yield "Builds and reviews", "Read", "DynamoDB's calls"
        for builds in (100, 10_000):
            with LocalStack(pump=False) as stack:
                driver = Driver(stack)
                driver.main(shop())
                yield from ((f"{builds:,}", *row) for row in service.table_calls(driver, builds).items())

    def start(self):
        yield "Command", "Cost"
        yield "`ropagate --help`", self._cold("--help")

    def _write_project(self, models, edit=None):
        return write_project(self._empty_folder(), models, edit)

    def _measure_cold_trace(self, models):
        return self._cold("trace", self._project(models), "--format", "json")

    def _cold(self, *arguments, exits=(0,)):
        """With an empty cache, which the run pays to fill."""
        caches = (self._empty_folder() for _ in range(self._runs))
        return median_of(measure_ropagate(*arguments, cache=cache, exits=exits) for cache in caches)

    def _empty_folder(self):
        return Path(tempfile.mkdtemp(dir=self._folder))


PARTS = [name for name in vars(Benchmark) if not name.startswith("_")]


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
    parser.add_argument("--runs", type=int, default=3, help="of ropagate, for each median")
    parser.add_argument("--peer-runs", type=int, default=1, help="of each peer; 0 leaves them out")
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
