import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.projects import ropagate


def test_help_lists_a_command_under_those_who_use_it():
    sections = {block.partition(":")[0]: block for block in ropagate("--help").stdout.split("\n\n")}
    assert "\n  check " in sections["For the engineer"]
    assert "\n  record " in sections["For the privacy officer"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("che", ["check"]), ("check --base-p", ["--base-policy"]), ("check --format m", ["markdown"]), ("nosuch --z", [])],
)
def test_bash_completes_commands_flags_and_choices(typed, offered):
    script = f"""
        eval "$(_ROPAGATE_COMPLETE=bash_source ropagate)"
        COMP_WORDS=(ropagate {shlex.join(typed.split())}) COMP_CWORD={len(typed.split())}
        _ropagate_completion ropagate
        echo "${{COMPREPLY[@]}}"
    """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    assert (done.stdout.split(), "Traceback" in done.stderr) == (offered, False)
