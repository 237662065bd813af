"""Atomic file replacement: a file has either its complete new content or its old content."""

import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from netsim.errors import InputError

if sys.platform != "win32":
    import fcntl

_LOCK_FILE_NAME = re.compile(r"(\.netsim-draft-[0-9a-f]{32}(?:\.[^.]*)?)\.lock")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `path` if the block raises no exception.

    An `OSError` is re-raised as an `InputError` that names `path`.
    """
    destination = Path(path).expanduser()
    try:
        if destination.exists() and not destination.is_file():
            yield destination  # A pipe or device must be written in place.
            return
        resolved_path = destination.resolve()
        with _create_temporary_path(resolved_path) as temporary_path:
            yield temporary_path
            with temporary_path.open("rb+") as stream:
                os.fsync(stream.fileno())
            temporary_path.replace(resolved_path)
    except OSError as error:
        raise InputError(f"cannot write {destination}: {error.strerror or error}.") from None


@contextmanager
def _create_temporary_path(destination: Path) -> Iterator[Path]:
    """Yield a sibling of `destination`, under a lock that is released if the process is killed."""
    temporary_path = destination.with_name(f".netsim-draft-{uuid.uuid4().hex}{destination.suffix}")
    # The lock is a separate file, because a nested write replaces the temporary file.
    lock_path = Path(f"{temporary_path}.lock")
    try:
        with lock_path.open("xb") as lock_file:
            if sys.platform != "win32":
                with suppress(OSError):  # Without file locks, stale files cannot be identified.
                    fcntl.flock(lock_file, fcntl.LOCK_EX)
                    _remove_stale_files(destination.parent)
            yield temporary_path
    finally:
        temporary_path.unlink(missing_ok=True)
        lock_path.unlink(missing_ok=True)


def _remove_stale_files(directory: Path) -> None:
    """Delete the temporary files in `directory` whose lock no process holds."""
    for match in filter(None, map(_LOCK_FILE_NAME.fullmatch, os.listdir(directory))):
        lock_path = directory / match[0]
        with suppress(OSError), lock_path.open("rb+") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            (directory / match[1]).unlink(missing_ok=True)
            lock_path.unlink()
