"""Import and configure NEST, without its console output."""

import os
from types import ModuleType

NEST_TICK = 0.1


def start_nest(threads: int) -> ModuleType:
    """Return the module `nest`, configured for `threads` threads."""
    os.environ["PYNEST_QUIET"] = "1"  # Read on import: keeps the banner off standard output.
    import nest

    nest.verbosity = nest.VerbosityLevel.ERROR
    nest.set(resolution=NEST_TICK, local_num_threads=threads, rng_seed=1)
    return nest
