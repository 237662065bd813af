"""Progress bars are drawn on terminals and in notebooks, and never into logs."""

import io
import sys

import pytest
from ipykernel.iostream import OutStream

from netsim.simulation import progress
from netsim.terminal import is_interactive


class TerminalStream(io.StringIO):
    def isatty(self):
        return True


def test_only_terminals_and_notebooks_are_interactive():
    notebook_stream = OutStream.__new__(OutStream)  # the constructor requires a running kernel
    notebook_stream._isatty = False
    assert is_interactive(notebook_stream)
    assert is_interactive(TerminalStream())
    assert not is_interactive(io.StringIO())
    assert not is_interactive(None)


@pytest.mark.parametrize(
    ("stream_class", "expects_bar"), [(TerminalStream, True), (io.StringIO, False)]
)
def test_progress_bar_is_drawn_only_on_an_interactive_stream(
    stream_class, expects_bar, monkeypatch
):
    stream = stream_class()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    bar = progress.Progress(lambda: 1.0, total=2.0, unit="time", hint="")
    bar.update()
    bar.close()
    assert ("\r" in stream.getvalue()) == expects_bar
