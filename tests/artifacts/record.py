"""Records what real dbt releases write for the project beside this file: `python -m tests.artifacts.record`.

Each folder of recordings/ holds only what one command wrote.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from infra.schemas.releases import RELEASES, environment, minor

HERE = Path(__file__).parent
ARTIFACTS = ("manifest.json", "catalog.json", "run_results.json", "sources.json")
SECRETS = {"SALT": "planted-salt", "DBT_ENV_CUSTOM_ENV_TOKEN": "planted-token"}
VARIABLES = ("--vars", "{key: planted-variable}")


class Workspace:
    def __init__(self, release, folder):
        self.dbt = environment(release) / "dbt"
        self.folder = folder
        self.output = HERE / "recordings" / f"1.{minor(release)}"
        shutil.rmtree(self.output, ignore_errors=True)
        shutil.copytree(
            HERE / "project", folder, ignore=shutil.ignore_patterns("recent") if minor(release) < 8 else None
        )

    def record(self, name, command):
        for artifact in ARTIFACTS:
            (self.folder / "target" / artifact).unlink(missing_ok=True)
        settings = os.environ | SECRETS | {"DO_NOT_TRACK": "1", "DBT_PROFILES_DIR": "."}
        done = subprocess.run(
            [self.dbt, *command.split(), *VARIABLES], cwd=self.folder, env=settings, capture_output=True
        )
        written = [path for artifact in ARTIFACTS if (path := self.folder / "target" / artifact).exists()]
        # Some nodes fail on purpose, which is exit code 1.
        if done.returncode > 1 or not written:
            sys.exit(f"dbt {command} failed:\n{done.stdout.decode()}{done.stderr.decode()}")
        (self.output / name).mkdir(parents=True)
        for path in written:
            (self.output / name / f"{path.name}.gz").write_bytes(gzip.compress(self.shrink(path), mtime=0))

    def keep_state(self):
        shutil.copytree(self.folder / "target", self.folder / "state")

    def shrink(self, path):
        artifact = json.loads(path.read_text().replace(str(self.folder), "/project"))
        if path.name == "manifest.json":
            used = {macro for node in artifact["nodes"].values() for macro in node["depends_on"]["macros"]}
            artifact["macros"] = {uid: macro for uid, macro in artifact["macros"].items() if uid in used}
            artifact["docs"] = {}
            artifact["metadata"]["user_id"] = None
        return json.dumps(artifact).replace(str(self.dbt.parents[1]), "/environment").encode()


def record_release(workspace):
    workspace.record("build", "build")
    workspace.keep_state()
    workspace.record("freshness", "source freshness")
    workspace.record("generate", "docs generate")


def record_other_commands(workspace):
    for command in ("parse", "ls", "compile", "run", "test", "seed", "snapshot"):
        workspace.record(command, command)
    workspace.record("generate-no-compile", "docs generate --no-compile")
    workspace.record("store-failures", "test --store-failures")
    workspace.record("run-operation", "run-operation mend")
    workspace.record("retry", "retry --state state")
    workspace.record("clone", "clone --state state --target ci")
    workspace.record("empty", "build --empty")
    workspace.record("full-parse", "compile --no-partial-parse")


def record_an_edit(workspace):
    workspace.record("before-edit", "run")
    (workspace.folder / "models" / "after_fragile.sql").write_text('select email, number from {{ ref("fragile") }}')
    workspace.record("edit-parsed", "parse")
    workspace.record("edit-compiled", "compile")


def main(releases):
    for release in releases:
        with tempfile.TemporaryDirectory() as scratch:
            workspace = Workspace(release, Path(scratch).resolve() / "shop")
            record_release(workspace)
            if release == list(RELEASES)[-1]:
                record_other_commands(workspace)
                record_an_edit(workspace)


if __name__ == "__main__":
    main(sys.argv[1:] or RELEASES)
