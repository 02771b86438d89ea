"""Compiles a commit or the work tree in a scratch folder, leaving the repository and its target folder as they are."""

import contextlib
import re
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.dbt import Dbt, DbtFailed
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.project_files import SETTINGS
from ropagate.cli.files.target import artifact_folder, read_artifact_files, read_file
from ropagate.cli.files.writing import write_whole
from ropagate.cli.git import Checkout
from ropagate.cli.output import note
from ropagate.digest import digest
from ropagate.errors import UnusableInput

Files = dict[str, bytes]

_PACKAGE_LISTS = ("packages.yml", "dependencies.yml")
_PACKAGES = "dbt_packages"
_PARSED = "partial_parse.msgpack"


def compile_work_tree(project: Path, dbt: Dbt, output: Path, built_base: Path | None = None) -> Path:
    output.mkdir(parents=True)
    with contextlib.suppress(OSError):
        shutil.copyfile(artifact_folder(project) / _PARSED, output / _PARSED)
    note(f"{'Building' if dbt.builds else 'Compiling'} the work tree with dbt.")
    if dbt.builds:
        dbt.build(project, project, output, since=built_base)
    dbt.compile(project, project, output)
    return output


@dataclass(frozen=True, slots=True)
class PastCommit:
    # In the user's work tree.
    project: Path
    sha: str
    scratch: Path

    def policy_files(self, policy: Path | None) -> Files:
        """From where the work tree has its policy, else from the project's folder."""
        root = Checkout(self.project).root()
        if policy and (place := policy.parent.resolve() / policy.name).is_relative_to(root):
            then = self._tree() / place.relative_to(root)
            if then.is_file():
                return read_policy_files(then)
        return read_policy_files(find_policy(self._project_then(), look_up=False))

    def artifacts(self, dbt: Dbt) -> Files:
        then, output = self._project_then(), self.scratch / "target"
        if not (then / SETTINGS).is_file():
            raise UnusableInput(
                f"Commit {self.sha[:10]} has no {Checkout(self.project).prefix()}{SETTINGS}.",
                "If the project has moved, compile that commit yourself and give its artifacts with --base.",
            )
        note(f"{'Building' if dbt.builds else 'Compiling'} the base, commit {self.sha[:10]}, with dbt.")
        _provide_packages(then, self.project, dbt, output)
        if dbt.builds:
            try:
                dbt.build(then, self.project, output)
            except DbtFailed as error:
                # Or a pull request that mends the default branch could never pass.
                note(f"Warning: in the base, {error.cause}")
        dbt.compile(then, self.project, output)
        return read_artifact_files(output)

    def artifacts_and_policy(self, dbt: Dbt, policy: Path | None, *, wants_policy: bool) -> tuple[Files, Files]:
        """Kept for the next time, unless the base must also be built in the warehouse."""
        cache = None if dbt.builds else disk_cache()
        key = digest(["base", self.sha, str(self.project), wants_policy, str(policy), *dbt.settings(self.project)])
        if cache and (kept := cache.get(key)):
            with contextlib.suppress(zlib.error, msgspec.DecodeError):
                return msgspec.msgpack.decode(zlib.decompress(kept), type=tuple[Files, Files])
        policy_files = self.policy_files(policy) if wants_policy else {}
        found = self.artifacts(dbt), policy_files
        if cache:
            cache.put(key, zlib.compress(msgspec.msgpack.encode(found), 1))
        return found

    def _project_then(self) -> Path:
        return self._tree() / Checkout(self.project).prefix()

    def _tree(self) -> Path:
        """The whole repository, as local packages and the policy's imports can lie outside the project."""
        tree = self.scratch / "commit"
        if not tree.exists():
            Checkout(self.project).export(self.sha, tree)
        return tree


def _provide_packages(then: Path, now: Path, dbt: Dbt, output: Path) -> None:
    lists = _contents(then, *_PACKAGE_LISTS)
    if not lists or any((then / _PACKAGES).glob(f"*/{SETTINGS}")):
        return
    # It may name a folder outside the copy, which `dbt deps` would empty.
    write_whole(then / SETTINGS, re.sub(rb"(?m)^packages-install-path *:.*", b"", read_file(then / SETTINGS)))
    lock = _contents(then, "package-lock.yml")
    is_same = lists == _contents(now, *_PACKAGE_LISTS) and lock in ({}, _contents(now, "package-lock.yml"))
    # An installed local package is the branch's version of it.
    has_local = any(re.search(rb"\blocal\W* *:", text) for text in lists.values())
    if is_same and not has_local and (now / _PACKAGES).is_dir():
        shutil.copytree(now / _PACKAGES, then / _PACKAGES, symlinks=True, dirs_exist_ok=True)
    else:
        dbt.install_packages(then, output)


def _contents(folder: Path, *names: str) -> Files:
    return {name: read_file(folder / name) for name in names if (folder / name).is_file()}
