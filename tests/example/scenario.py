"""Pull requests against the example project, as declared in scenarios/. The README explains each key."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import yaml

from tests.example.project_files import edited, project_files
from tests.example.runs import CURRENT_DBT, Run

PRODUCTION = Run(project_files(), "production")


@dataclass(frozen=True)
class Scenario:
    name: str
    exit: int | list[int]
    changes: list[str] | None = None
    says: str = ""
    edit: dict = field(default_factory=dict)
    job: str = "rebuild"
    before: dict = field(default_factory=dict)
    base_job: str | None = None
    base_dbt: str = CURRENT_DBT
    accepted: dict | None = None

    @cached_property
    def base(self) -> Run:
        files = edited(PRODUCTION.files, self.before)
        if self.base_job:
            return Run(files, self.base_job, dbt=self.base_dbt)
        run = Run(files, "rebuild", PRODUCTION)
        return Run(files, PRODUCTION.job) if run.dbt_files == PRODUCTION.dbt_files else run

    @cached_property
    def head(self) -> Run:
        # A base with a job of its own may have built no warehouse for the pull request to start from.
        return Run(edited(self.base.files, self.edit), self.job, PRODUCTION if self.base_job else self.base)

    @cached_property
    def accepted_head(self) -> Run | None:
        return Run(edited(self.base.files, self.accepted), "rebuild", self.base) if self.accepted else None

    @property
    def runs(self) -> list[Run]:
        return [run for run in (self.base, self.accepted_head, self.head) if run]


def read_scenarios() -> list[Scenario]:
    return [
        Scenario(name, **declared)
        for path in sorted((Path(__file__).parent / "scenarios").glob("*.yml"))
        for name, declared in yaml.safe_load(path.read_text(encoding="utf-8")).items()
    ]
