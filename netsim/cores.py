"""Count the CPU cores that are available to this process."""

import functools


@functools.cache
def get_usable_core_count() -> int:
    """Return the number of cores within this process's CPU affinity and container quota."""
    import joblib

    return int(joblib.cpu_count())
