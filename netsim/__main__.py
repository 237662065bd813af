"""The `netsim` program, also run as `python -m netsim`."""

import atexit
import gc
import io
import sys

from netsim.cli import main


def run() -> None:
    """Run the command line."""
    # Libraries create half a million long-lived objects. Searching them for cycles, repeatedly
    # during imports and once more at exit, would take a sixth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label need not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    main(prog_name="netsim")


if __name__ == "__main__":
    run()
