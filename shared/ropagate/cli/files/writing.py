"""Writes a file whole or not at all, so that a full disk or an interruption costs nothing that was there."""

import contextlib
import errno
import os
import secrets
import stat
from pathlib import Path

from ropagate.errors import UnusableInput

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# These stand for a descriptor that is open already, even where it leads to an ordinary file.
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")


def write_whole(path: Path, data: bytes, *, private: bool = False) -> None:
    """Makes missing folders, follows a link, and keeps an existing file's mode. Only its owner reads a private file."""
    try:
        if str(path).startswith(_STREAMS) or (path.exists() and not path.is_file()):
            with path.open("ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data, private=private)
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "Make room" if error.errno in _NO_ROOM else "Check the path, close the file if it is open"
        raise UnusableInput(f"{path} cannot be written: {error.strerror}.", f"{remedy}, and try again.") from None


def _replace(path: Path, data: bytes, *, private: bool) -> None:
    path.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    earlier = path.stat() if os.path.lexists(path) else None
    if earlier and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    # No reader of the folder takes this name for one of its files, should a kill leave it behind.
    draft = path.with_name(f".ropagate-{secrets.token_hex(8)}.tmp")
    mode = 0o600 if private or earlier else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if earlier and not private:
            _take_access(draft, earlier)
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _take_access(draft: Path, earlier: os.stat_result) -> None:
    # Anyone may keep a group that they are in, only root may keep the owner, and Windows has neither.
    with contextlib.suppress(OSError, AttributeError):
        os.chown(draft, -1, earlier.st_gid)
        os.chown(draft, earlier.st_uid, -1)
    draft.chmod(stat.S_IMODE(earlier.st_mode))
