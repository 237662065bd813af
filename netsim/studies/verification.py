"""Choose which saved runs to repeat before a study is resumed."""

import math
from collections import Counter

import numpy as np

from netsim.arrays import Array
from netsim.studies.results import Results

FALSE_MATCH_PROBABILITY = 1e-6
"""The target for the probability that all reruns of a changed configuration match by chance."""
EXTRA_RERUN_BUDGET = 64
"""Reruns in a study beyond one for each configuration. They miss a change to a fifth of
the runs with a probability below 0.8**64 = 6e-7."""
EXTRA_RERUN_FRACTION = 0.1
"""The fraction of saved runs that is available for extra reruns if that exceeds the budget."""


class RerunSampler:
    """Samples saved runs: one for each configuration, and more where results repeat."""

    def __init__(self) -> None:
        self._budget = EXTRA_RERUN_BUDGET

    def select_reruns(self, results: Results, saved_mask: Array) -> Array:
        """Return a mask of the runs to repeat. Masks have shape (configurations, seeds)."""
        rerun_mask = np.zeros_like(saved_mask)
        candidates = []
        for row in np.flatnonzero(saved_mask.any(axis=1)).tolist():
            # Successive rows start at different seeds, so that the sample covers many seeds.
            columns = np.roll(np.flatnonzero(saved_mask[row])[::-1], -row)
            rerun_mask[row, columns[0]] = True
            rerun_count = _compute_rerun_count(results, row, columns)
            candidates += [(rank, row, columns[rank]) for rank in range(1, rerun_count)]
        limit = max(self._budget, int(EXTRA_RERUN_FRACTION * saved_mask.sum()))
        for _, row, column in sorted(candidates)[:limit]:
            rerun_mask[row, column] = True
            self._budget -= 1
        return rerun_mask


def _compute_rerun_count(results: Results, row: int, columns: Array) -> int:
    """Return k such that p**k <= FALSE_MATCH_PROBABILITY, but at most the number of `columns`.

    p is the fraction of the pairs of saved runs in `row` whose metrics are all equal.
    """
    run_count = len(columns)
    metrics = np.array([values[row, columns] for values in results.figures.values()])
    counts = np.array(list(Counter(map(np.ndarray.tobytes, metrics.T)).values()))
    equal_pair_count = (counts * (counts - 1)).sum()
    if equal_pair_count == 0:
        return 1
    if len(counts) == 1:
        return run_count
    match_probability = equal_pair_count / (run_count * (run_count - 1))
    return min(run_count, math.ceil(math.log(FALSE_MATCH_PROBABILITY, match_probability)))
