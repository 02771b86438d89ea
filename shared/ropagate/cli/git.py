"""What a checkout knows about its commits. Without git or a repository, it knows nothing."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ropagate.errors import UnusableInput

# git sets these for a hook. They would turn a command that we run elsewhere on the user's own index.
_HOOK_SETTINGS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_PLAIN_INDEX = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
_FETCH = "Run `git fetch`. In CI, check out the whole history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab."


def without_git_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_SETTINGS}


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
        sha = revision and self.ask("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        if not sha:
            return None
        # The raw object still names its parents in a shallow clone, where `git log` hides them.
        header = (self.ask("cat-file", "commit", sha) or "").partition("\n\n")[0]
        author = re.search(r"^author .*<(.+)>", header, re.MULTILINE)
        time = re.search(r"^committer .*> (\d{1,11}) ", header, re.MULTILINE)
        return Commit(
            sha=sha,
            parents=tuple(re.findall(r"^parent (\w+)", header, re.MULTILINE)),
            author=author[1] if author else None,
            time=datetime.fromtimestamp(int(time[1]), UTC) if time else None,
        )

    def branch(self) -> str | None:
        return self.ask("branch", "--show-current")

    def merge_base(self, sha: str, branch: str) -> str | None:
        """The local branch may lag behind the remote one, so the remote one is asked first."""
        tips = (f"refs/remotes/origin/{branch}", f"refs/heads/{branch}")
        return next(filter(None, (self.ask("merge-base", "--end-of-options", sha, tip) for tip in tips)), None)

    def tips(self, ref: str) -> list[str]:
        """The commits that a name can mean: the remote branch's, and the local one's."""
        remote = self.ask("show-ref", "--verify", "--hash", f"refs/remotes/origin/{ref}")
        local = self.commit(ref)
        return [sha for sha in (remote, local and local.sha) if sha]

    def fork_from(self, ref: str, revision: str | None = None) -> str:
        """The newest commit of `ref` that `revision` builds on. By default that is the work tree, even in mid-merge."""
        if not self.commit("HEAD"):
            raise UnusableInput(
                f"git shows no commit in {self.folder}.", "Check that `git log` works there, or give --base."
            )
        if not (tips := self.tips(ref)):
            raise UnusableInput(f"git knows no branch or commit called {ref}.", f"Check the name. {_FETCH}")
        ours = [revision] if revision else [each.sha for each in map(self.commit, ("HEAD", "MERGE_HEAD")) if each]
        forks = [fork for tip in tips if (fork := self.ask("merge-base", tip, *ours))]
        if not forks:
            raise UnusableInput(f"git finds no commit that this branch shares with {ref}.", _FETCH)
        return forks[-1] if self.ask("merge-base", forks[0], forks[-1]) == forks[0] else forks[0]

    def root(self) -> Path:
        return Path(self.ask("rev-parse", "--show-toplevel") or self.folder).resolve()

    def prefix(self) -> str:
        return self.ask("rev-parse", "--show-prefix") or ""

    def export(self, sha: str, folder: Path) -> None:
        """Through an index of its own: a worktree would be registered in .git, and an archive can leave files out."""
        top = Checkout(self.root())
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            for words in (("read-tree", sha), ("checkout-index", "--all", f"--prefix={folder}{os.sep}")):
                if top._run(*_PLAIN_INDEX, *words, seconds=None, GIT_INDEX_FILE=f"{scratch}/index") is None:
                    raise UnusableInput(
                        f"git cannot write out commit {sha[:10]} of {top.folder}.", f"Check for room. {_FETCH}"
                    )
        for entry in top.paths("ls-tree", "-r", "-d", "-z", sha):
            about, _, name = entry.partition("\t")
            if about.split()[1] == "commit" and (top.folder / name / ".git").exists():
                Checkout(top.folder / name).export(about.split()[2], folder / name)

    def paths(self, *arguments: str) -> list[str]:
        """For a command that was given -z."""
        return [os.fsdecode(name) for name in (self._run(*arguments) or b"").split(b"\0") if name]

    def ask(self, *arguments: str) -> str | None:
        return (self._run(*arguments) or b"").decode(errors="replace").strip() or None

    def _run(self, *arguments: str, seconds: float | None = 30, **variables: str) -> bytes | None:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                env=without_git_settings() | variables,
                capture_output=True,
                stdin=subprocess.DEVNULL,
                timeout=seconds,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return None
        return done.stdout if done.returncode == 0 else None
