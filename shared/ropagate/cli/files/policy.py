"""Finds a policy on disk, and reads it with the exports that it imports."""

import os
from pathlib import Path

from ropagate.cli.files.target import read_file
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import POLICY_NAME, POLICY_NAMES
from ropagate.privacy.policy.file import read_policy
from ropagate.privacy.policy.values import base_name


def find_policy(folder: Path, *, look_up: bool = True) -> Path | None:
    """Beside the artifacts, then one folder up. A broken link is found too, and so is an error when it is read."""
    for place in (folder, folder.resolve().parent) if look_up else (folder,):
        found = [place / name for name in POLICY_NAMES if os.path.lexists(place / name)]
        if any(_policy_differs(found[0], other) for other in found[1:]):
            names = ", ".join(path.name for path in found)
            raise UnusableInput(f"{place} has policies that differ: {names}.", "Keep one of them.")
        if found:
            return found[0]
    return None


def read_policy_files(policy: Path | None) -> dict[str, bytes]:
    """The policy as `ropagate.yml`, whatever its name on disk, and each import under its base name."""
    if policy is None:
        return {}
    if policy.is_dir():
        policy = find_policy(policy, look_up=False) or policy / POLICY_NAME
    data = read_file(policy)
    imports = read_policy(data, str(policy)).imports
    return {POLICY_NAME: data} | {base_name(path): read_file(_find_import(policy, path)) for path in imports}


def _policy_differs(one: Path, other: Path) -> bool:
    return read_policy(read_file(one), str(one)) != read_policy(read_file(other), str(other))


def _find_import(policy: Path, path: str) -> Path:
    """A policy that was copied beside its artifacts has its imports there too, without their folders."""
    for name in (path, base_name(path), f"{path}.gz", f"{base_name(path)}.gz"):
        if os.path.isfile(policy.parent / name):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            return policy.parent / name
    raise UnusableInput(
        f"{policy} imports {path}, which is not there.",
        "Paths are relative to the policy. If you copied the policy, copy its imports beside it.",
    )
