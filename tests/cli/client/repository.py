"""Real git repositories for tests."""

import os
import subprocess


class Repository:
    def __init__(self, folder):
        self.folder = folder

    @classmethod
    def new(cls, folder):
        folder.mkdir(parents=True, exist_ok=True)
        repository = cls(folder)
        repository.git("init", "--initial-branch=main")
        return repository

    def git(self, *arguments, author="engineer@example.com", day=1):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        for role, email in (("AUTHOR", author), ("COMMITTER", "bot@example.com")):
            env |= {f"GIT_{role}_NAME": "Someone", f"GIT_{role}_EMAIL": email}
        env |= {"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE": f"2026-03-{day:02}T12:00:00+02:00"}
        done = subprocess.run(["git", *arguments], cwd=self.folder, env=env, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, **who_and_when):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Work", **who_and_when)
        return self.git("rev-parse", "HEAD")

    def shallow_clone(self, folder, ref):
        """As CI systems check out: one commit, and no branch."""
        clone = Repository.new(folder)
        clone.git("fetch", "--depth=1", self.folder.as_uri(), ref)
        clone.git("checkout", "--detach", "FETCH_HEAD")
        return clone
