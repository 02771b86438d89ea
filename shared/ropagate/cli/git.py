"""What a checkout knows about its commits. Without git or a repository, it knows nothing."""

import re
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    author: str | None
    time: datetime | None


@dataclass(frozen=True, slots=True)
class Checkout:
    folder: Path

    def commit(self, revision: str | None) -> Commit | None:
        sha = revision and self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        if not sha:
            return None
        # The raw object still names its parents in a shallow clone, where `git log` hides them.
        header = (self._git("cat-file", "commit", sha) or "").partition("\n\n")[0]
        author = re.search(r"^author .*<(.+)>", header, re.MULTILINE)
        time = re.search(r"^committer .*> (\d{1,11}) ", header, re.MULTILINE)
        return Commit(
            sha=sha,
            parents=tuple(re.findall(r"^parent (\w+)", header, re.MULTILINE)),
            author=author[1] if author else None,
            time=datetime.fromtimestamp(int(time[1]), UTC) if time else None,
        )

    def branch(self) -> str | None:
        return self._git("branch", "--show-current")

    def merge_base(self, sha: str, branch: str) -> str | None:
        """The local branch may lag behind the remote one, so the remote one is asked first."""
        tips = (f"refs/remotes/origin/{branch}", f"refs/heads/{branch}")
        return next(filter(None, (self._git("merge-base", "--end-of-options", sha, tip) for tip in tips)), None)

    def _git(self, *arguments: str) -> str | None:
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=self.folder, capture_output=True, stdin=subprocess.DEVNULL, timeout=30
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return None
        return (done.stdout.decode(errors="replace").strip() or None) if done.returncode == 0 else None
