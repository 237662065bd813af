"""Detect whether an output stream can display content that is redrawn, such as a progress bar."""

from typing import TextIO


def is_interactive(stream: TextIO | None) -> bool:
    """Return whether `stream` is a terminal or the output of a Jupyter notebook cell.

    Parameters
    ----------
    stream : text stream or None
        Usually `sys.stderr`, which is None in a process without a console.
    """
    if stream is None:
        return False
    # A notebook renders carriage returns, but its streams report that they are not terminals.
    return stream.isatty() or type(stream).__module__.startswith("ipykernel.")
