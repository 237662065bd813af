"""Cleanup of the temporary files of atomic writes."""

import subprocess
import sys

import pytest

from netsim.atomic import atomic_write

WRITER_SCRIPT = """
import sys
from netsim.atomic import atomic_write
with atomic_write(sys.argv[1]) as outer, atomic_write(outer) as inner:
    inner.write_text("partial")
    outer.write_text("partial")
    print(flush=True)
    input()
"""

pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="stale files are not removed on Windows"
)


def write_text_atomically(path, text):
    with atomic_write(path) as temporary_path:
        temporary_path.write_text(text)


def test_write_removes_only_the_temporary_files_of_killed_writers(tmp_path):
    user_files = {".notes.json", ".netsim-draft-mine.json", f".{'a' * 32}.json", "b.json.lock"}
    for name in user_files:
        (tmp_path / name).write_text("user data")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(
            [sys.executable, "-c", WRITER_SCRIPT, tmp_path / "a.json"], **pipes
        ) as killed_writer,
        subprocess.Popen(
            [sys.executable, "-c", WRITER_SCRIPT, tmp_path / "b.json"], **pipes
        ) as running_writer,
    ):
        assert killed_writer.stdout.readline() and running_writer.stdout.readline()
        killed_writer.kill()
        killed_writer.wait()
        assert len(list(tmp_path.glob(".netsim-draft-*.lock"))) == 4
        write_text_atomically(tmp_path / "c", "complete")
        assert len(list(tmp_path.glob(".netsim-draft-*.lock"))) == 2
        running_writer.communicate(b"\n")
    assert running_writer.returncode == 0
    assert {path.name for path in tmp_path.iterdir()} == user_files | {"b.json", "c"}


def test_write_preserves_open_temporary_files_of_the_same_process(tmp_path):
    with atomic_write(tmp_path / "a.txt") as temporary_path:
        write_text_atomically(temporary_path, "first")
        write_text_atomically(tmp_path / "b.txt", "second")
    contents = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert contents == {"a.txt": "first", "b.txt": "second"}
