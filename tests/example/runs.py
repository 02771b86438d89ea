"""A run is all that decides what dbt writes: the project's files, the commands, and the run that came before."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from tests.example.project_files import POLICY

JOBS = yaml.safe_load((Path(__file__).parent / "jobs.yml").read_text(encoding="utf-8"))
# dbt-core 1.12 cannot be installed from a package index alone: one of its dependencies downloads as it builds.
DBT_RELEASES = {
    "1.11": ("dbt-core==1.11.16", "dbt-duckdb==1.12.0", "duckdb==2.0.1"),
    "1.9": ("dbt-core==1.9.11", "dbt-duckdb==1.12.0", "duckdb==2.0.1"),
}
CURRENT_DBT = "1.11"


@dataclass(frozen=True)
class Run:
    files: dict[str, str]
    job: str
    after: "Run | None" = None
    dbt: str = CURRENT_DBT

    @property
    def dbt_files(self) -> dict[str, str]:
        """dbt never reads the policy, so runs that differ only in that share a recording."""
        return {name: text for name, text in self.files.items() if name != POLICY}

    @cached_property
    def key(self) -> str:
        inputs = (self.dbt_files, JOBS[self.job], self.after and self.after.key, DBT_RELEASES[self.dbt])
        return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]
