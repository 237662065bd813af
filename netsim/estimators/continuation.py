"""Continue a learning law, and its state in each competitor, from one race in the next."""

import dataclasses

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.competitive import CompetitiveLaw, NeighbourhoodLaw
from netsim.errors import InputError
from netsim.simulation.interventions import HABIT_COLUMNS

type LawIdentity = tuple[str, float]


def get_law_identity(law: CompetitiveLaw) -> LawIdentity:
    """Return what must be unchanged for a law's memory, such as OLVQ1's rates, to stay valid."""
    return type(law).__qualname__, law.rate


def clear_law_memory(habits: Array) -> Array:
    """Return `habits` with the law's memory and update count reset. Win statistics are kept."""
    cleared = habits.copy()
    cleared[:, [HABIT_COLUMNS.index("memory"), HABIT_COLUMNS.index("update_count")]] = 0.0
    return cleared


def continue_law(
    law: CompetitiveLaw, completed_count: int, trial_count: int, cycle_length: int
) -> CompetitiveLaw:
    """Return the law for `trial_count` trials that follow `completed_count` earlier ones.

    A linear schedule decreases over `cycle_length` trials and then restarts, so learning never
    stops. A neighbourhood narrows over the first cycle, and then keeps its final width.
    """
    total_count = completed_count + trial_count
    trial_indices = np.arange(completed_count, total_count)
    if isinstance(law, NeighbourhoodLaw):
        widths = law.widths(total_count if np.ndim(law.width) else cycle_length)
        widths = widths[np.minimum(trial_indices, len(widths) - 1)]
        law = dataclasses.replace(law, width=widths.tolist())
    if not isinstance(law.schedule, str):
        if total_count > len(law.schedule):
            raise InputError(
                f"schedule has {len(law.schedule):,} rates, too few for {trial_count:,} "
                f"presentations after {completed_count:,}"
            )
        return dataclasses.replace(law, schedule=law.schedule[completed_count:total_count])
    if law.schedule == "constant":
        return law
    if law.schedule == "linear":
        rates = law.rates(cycle_length)[trial_indices % cycle_length]
    else:
        rates = law.rate / (trial_indices + 1)
    return dataclasses.replace(law, schedule=rates.tolist())
