import os
import resource
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from ropagate.cli.files.writing import write_whole
from ropagate.errors import UnusableInput
from tests.projects import PEOPLE, DbtProject, ropagate


@contextmanager
def files_limited_to(size):
    """The kernel then takes the first bytes of a write and refuses the rest, as a full disk does."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(("command", "earlier"), [("record", {"file": b"last year"}), ("record", {}), ("init", {})])
def test_a_write_that_fails_half_way_leaves_the_folder_as_it_was(tmp_path, command, earlier):
    target, folder = DbtProject().source("people", PEOPLE).write(tmp_path / "target"), tmp_path / "out"
    folder.mkdir()
    for name, data in earlier.items():
        (folder / name).write_bytes(data)
    with files_limited_to(20):
        result = ropagate(command, target, "-o", folder / "file")
    assert result.exit_code == 2
    assert "file cannot be written: File too large.\nMake room" in result.stderr
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == earlier


def test_a_link_is_followed_and_the_mode_is_kept(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    write_whole(link, b"new")
    assert (link.is_symlink(), file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (True, "new", 0o640)


def test_a_new_file_gets_the_usual_mode_unless_it_is_private(tmp_path):
    (tmp_path / "usual").touch()
    write_whole(tmp_path / "new", b"")
    write_whole(tmp_path / "folder/private", b"", private=True)
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode
    assert stat.S_IMODE((tmp_path / "folder/private").stat().st_mode) == 0o600


def test_standard_output_is_added_to_even_where_it_is_a_file(tmp_path):
    script = "import pathlib, ropagate.cli.files.writing as w; w.write_whole(pathlib.Path('/dev/stdout'), b'new')"
    (tmp_path / "log").write_text("old ")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "old new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_whole(tmp_path / "pipe", b"new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


@pytest.mark.parametrize("name", [".", "file/below", "loop"])
def test_a_path_that_can_hold_no_file_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to(Path("loop"))
    with pytest.raises(UnusableInput, match="cannot be written"):
        write_whole(tmp_path / name, b"new")
