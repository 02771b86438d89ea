"""The CPU time and peak memory of a whole process."""

import os
import subprocess
import sys
from statistics import median
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a small process stands between the benchmark and the command.
_LAUNCHER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
_QUIET = {"DO_NOT_TRACK": "1", "DBT_COLIBRI_NO_VERSION_CHECK": "1", "AWS_EC2_METADATA_DISABLED": "true"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(command, *, exits=(0,), env=None):
    """A run that ends otherwise than expected did other work than was meant, so it stops the benchmark."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, env=os.environ | _QUIET | (env or {}), capture_output=True, text=True, check=True)
    code, seconds, peak = done.stdout.split()
    if int(code) not in exits or "Traceback" in done.stderr:
        raise SystemExit(f"{' '.join(map(str, command[:4]))} exited with {code}:\n{done.stderr[-2000:]}")
    return Cost(float(seconds), int(peak) / 1e6)


def measure_ropagate(*arguments, cache, exits=(0,)):
    command = [sys.executable, "-m", "ropagate", *arguments]
    return measure(command, exits=exits, env={"ROPAGATE_CACHE_DIR": str(cache)})


def median_of(costs):
    return Cost(*map(median, zip(*costs, strict=True)))
