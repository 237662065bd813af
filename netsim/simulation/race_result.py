"""The statistics of a race."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import check_float

IDLE_WIN_FRACTION = 0.1  # of the mean number of wins


@dataclass(frozen=True, eq=False)
class RaceResult:
    """The statistics of the trials that have begun, as `Simulation.race` returns them.

    A competitor's index is its position in `competitors`.

    Attributes
    ----------
    trials : int
        The number of trials that have begun.
    mean_winners : float
        Spikes per trial.
    multi_winner_rate : float
        The fraction of trials with more spikes than the law needs.
    wrong_winner_rate : float
        The fraction whose first spike did not come from a competitor nearest to the true sample.
    silent_rate : float
        The fraction with no spike. A trial that is still open does not count as silent.
    median_gap : float
        The median time between the first and the second competitor, were there no faults. NaN if
        there is no second.
    signals_per_trial : float
        The signals sent to or by the competitors, counted once for each edge.
    writes_per_trial : float
        The weight updates by a competitive law, counted once for each weight.
    late_spikes : int
        Spikes whose level had already been passed when it was computed.
    stale_spikes : int
        Spikes fired while a synapse still held a component of another trial's sample.
    dead : tuple of int
        The competitors that never fired.
    merged : tuple of int
        Those nearer to another than 1% of the samples' median distance from their center.
    diverging : tuple of int
        Those three times as far from that center as any sample, unless they started there.
    competitors : tuple
        The competitors' nodes.
    wins : ndarray of shape (competitors,)
        The spikes of each competitor. In a neural gas, where all fire, only first spikes count.
    first : ndarray of shape (trials,)
        The competitor that fired first, or -1.
    winners : ndarray of shape (trials,)
        The number of competitors that fired.
    wrong : ndarray of shape (trials,)
        Whether the trial counts towards `wrong_winner_rate`.
    latencies : ndarray of shape (trials,)
        The time from the trial's start to its first spike, or NaN.
    start_times : ndarray of shape (trials,)
        The time at which the trial began.
    slowness : ndarray of shape (competitors,)
        The factor by which `clock_mismatch` multiplies the duration of the competitor's ramp.
    pools : tuple of RaceResult
        If the race consists of separate circuits that each select a winner, the result of each.
        The rates are then their means, and `first`, `winners`, `wrong` and `latencies` have a row
        for each. Otherwise empty.
    """

    trials: int
    mean_winners: float
    multi_winner_rate: float
    wrong_winner_rate: float
    silent_rate: float
    median_gap: float
    signals_per_trial: float
    writes_per_trial: float
    late_spikes: int
    stale_spikes: int
    dead: tuple[int, ...]
    merged: tuple[int, ...]
    diverging: tuple[int, ...]
    competitors: tuple[Hashable, ...] = field(repr=False)
    wins: Array = field(repr=False)
    first: Array = field(repr=False)
    winners: Array = field(repr=False)
    wrong: Array = field(repr=False)
    latencies: Array = field(repr=False)
    start_times: Array = field(repr=False)
    slowness: Array = field(repr=False)
    pools: tuple[RaceResult, ...] = field(default=(), repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "latencies" not in state:  # pickled by release 0.1.0, which did not measure these
            state["signals_per_trial"] = math.nan
            state["writes_per_trial"] = math.nan
            state["latencies"] = np.full(state["trials"], math.nan)
            state["slowness"] = np.ones(len(state["competitors"]))
            state["pools"] = ()
        vars(self).update(state)

    @property
    def idle(self) -> tuple[int, ...]:
        """The competitors that are dead, or fired less than a tenth as often as the average."""
        mean_wins = self.wins.sum() / len(self.wins)
        return get_true_indices(self.wins < max(1, IDLE_WIN_FRACTION * mean_wins))

    @property
    def median_latency(self) -> float:
        """The median time to the first spike, over the trials that had one."""
        return self.latency(0.5)

    @property
    def p99_latency(self) -> float:
        """The 99th percentile of the time to the first spike, over the trials that had one."""
        return self.latency(0.99)

    def latency(self, share: float) -> float:
        """Return a quantile of the time to the first spike, over the trials that had one.

        Parameters
        ----------
        share : float
            The fraction of those trials, from 0 to 1.

        Returns
        -------
        float
            The least time within which that fraction had a spike. NaN if no trial had one.
        """
        sorted_latencies = np.sort(self.latencies, axis=None)
        answered_count = int(sorted_latencies.searchsorted(math.nan))  # NaN sorts last
        index = max(math.ceil(check_float("share", share, 0, 1) * answered_count) - 1, 0)
        return float(sorted_latencies[index]) if answered_count else math.nan

    def miss_rate(self, deadline: float) -> float:
        """Return the fraction of trials that had no spike by a deadline.

        Parameters
        ----------
        deadline : float
            The time allowed from the start of each trial, in units of time.

        Returns
        -------
        float
        """
        is_in_time = self.latencies <= check_float("deadline", deadline, 0)
        if math.isnan(self.signals_per_trial):  # from release 0.1.0, with no latencies
            return math.nan
        return np.count_nonzero(~is_in_time) / max(is_in_time.size, 1)


def get_true_indices(mask: Array) -> tuple[int, ...]:
    """Return the indices at which the vector `mask` is true."""
    return tuple(mask.nonzero()[0].tolist())
