"""A base that is ahead of the branch makes the default branch's edits look like the branch's own, in reverse."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ropagate.artifacts.evidence.runs import utc_time
from ropagate.artifacts.model import NodeKind, Project
from ropagate.cli.files.dbt import manifest_metadata
from ropagate.cli.git import Checkout
from ropagate.graph import reach
from ropagate.text import listing

REMEDY = "Merge or rebase on the default branch and compile again, or give --base-ref in place of the base."
_DEFAULT_BRANCHES = ("refs/remotes/origin/HEAD", "main", "master")
_MOST_FILES = 4


@dataclass(frozen=True, slots=True)
class NewerBase:
    message: str
    # Whether git shows that the base has an edit, at or above a stopped change, that the branch never had.
    explains_changes: bool = False


def newer_by_history(project: Path, base: Project, head: Project, stopped: Collection[str]) -> NewerBase | None:
    """`stopped` are the nodes whose changes need review."""
    checkout = Checkout(project)
    tip = next((tips[0] for name in _DEFAULT_BRANCHES if (tips := checkout.tips(name))), None)
    if not tip or not (fork := checkout.ask("merge-base", "HEAD", tip)):
        return None
    edited = set(checkout.paths("diff", "--name-only", "--no-renames", "--relative", "-z", fork, tip))
    before, now = _models(base), _models(head)
    differing = (file for file in edited & {*before, *now} if before.get(file) != now.get(file))
    ahead = sorted(file for file in differing if _is_later_version(checkout, file, before.get(file), fork, tip))
    if ahead:
        nodes = [*base.nodes.values(), *head.nodes.values()]
        sides = [{uid: node.parents for uid, node in side.nodes.items()} for side in (base, head)]
        above = set().union(*(reach(stopped, parents) for parents in sides))
        return NewerBase(
            f"The base is newer than this branch: it has the default branch's edits of {listing(ahead, _MOST_FILES)}, "
            "which this branch seems to undo.",
            explains_changes=any(node.file in ahead and node.unique_id in above for node in nodes),
        )
    # A manifest does not hold these files' text, so it cannot show which version it was made from.
    if others := sorted(file for file in edited - {*before, *now} if file.endswith((".yml", ".yaml", ".sql"))):
        return NewerBase(
            f"The base may be newer than this branch, which lacks the default branch's edits of "
            f"{listing(others, _MOST_FILES)}."
        )
    return None


def newer_by_time(base: Path, head: Path) -> NewerBase | None:
    """All there is to go by outside git."""
    base_time, head_time = (utc_time(manifest_metadata(folder).generated_at) for folder in (base, head))
    if not head_time or base_time <= head_time:
        return None
    return NewerBase("The base is newer than this build, so some of these changes may be the default branch's own.")


def _models(project: Project) -> dict[str, str]:
    own = (node for node in project.nodes.values() if node.kind is NodeKind.MODEL and node.package == project.name)
    return {node.file: _plain(node.raw_code) for node in own}


def _is_later_version(checkout: Checkout, file: str, code: str | None, fork: str, tip: str) -> bool:
    """`code` is None for a file that is not there."""

    def version(sha: str) -> str | None:
        text = checkout.ask("cat-file", "blob", f"{sha}:./{file}")
        return text and _plain(text)

    later = (checkout.ask("rev-list", f"{fork}..{tip}", "--", f":(literal){file}") or "").split()
    return code != version(fork) and any(code == version(sha) for sha in (tip, *later))


def _plain(code: str) -> str:
    return " ".join(code.split())
