"""Compute a `RaceResult` from the state."""

import functools
from collections.abc import Iterable
from typing import NamedTuple, SupportsInt
from weakref import WeakKeyDictionary

import numpy as np

from netsim.arrays import Array, counts_to_offsets
from netsim.descriptions.competitive import ALL_COMPETITORS, FIRST
from netsim.descriptions.race import Trials
from netsim.errors import InputError
from netsim.model.enums import NeuronKind
from netsim.model.race.statistics import MARGIN_SAMPLE_COUNT
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.topology import get_spike_port, get_value_port
from netsim.simulation.layout.initial_state import Layout
from netsim.simulation.layout.race.pools import get_pool_races
from netsim.simulation.prototype_geometry import (
    SampleExtent,
    compute_median,
    compute_sample_extent,
    compute_squared_norms,
    find_merged_points,
)
from netsim.simulation.race_result import RaceResult, get_true_indices

MERGED_DISTANCE_RATIO = 0.01  # to the samples' median distance from their center
DIVERGING_DISTANCE_RATIO = 3.0  # to their largest

# A study runs each of its configurations on the same Trials.
_sample_extents: WeakKeyDictionary[Trials, SampleExtent] = WeakKeyDictionary()


class RaceStatistics:
    """Summarize the race with index `race`. What depends only on `layout` is computed once."""

    def __init__(self, layout: Layout, race: int) -> None:
        state = layout.state
        pools = np.flatnonzero(get_pool_races(state) == race).tolist()
        self._race = race
        self._pools = [_PoolStatistics(layout, race, pool) for pool in pools]
        start, stop = state.competitor_indptr[race : race + 2]
        self._member_indices = _index_members(state, state.competitors[start:stop])

    def get_first_spikes(self, state: State) -> Array:
        """Return `RaceResult.first`."""
        rows = [
            self._member_indices[state.first_spike[pool.get_score_slice(state)]]
            for pool in self._pools
        ]
        return rows[0] if len(rows) == 1 else np.array(rows)

    def compute_result(self, state: State, trials: Trials) -> RaceResult:
        """Return the result of the race, which presents `trials`."""
        extent = self._get_sample_extent(state, trials)
        results = [pool.compute_result(state, extent) for pool in self._pools]
        if not results:
            raise InputError("the race has no Competitor")
        if len(results) == 1:
            return results[0]
        return _combine_pools(results, self.get_first_spikes(state))

    def _get_sample_extent(self, state: State, trials: Trials) -> SampleExtent:
        race = self._race
        if state.is_live[race] or trials not in _sample_extents:
            samples = state.samples[state.sample_indptr[race] : state.sample_indptr[race + 1]]
            samples = samples.reshape(-1, state.feature_count[race])
            if state.is_live[race]:  # the later rows are not filled yet
                samples = samples[: max(state.next_trial[race], 1)]
            extent = compute_sample_extent(samples)
            _sample_extents[trials] = extent
            return extent
        return _sample_extents[trials]


def _combine_pools(pools: list[RaceResult], first_spikes: Array) -> RaceResult:
    """Return the result of a race from the results of its `pools`."""
    offsets = counts_to_offsets([len(pool.competitors) for pool in pools])[:-1].tolist()

    def concatenate_indices(indices_by_pool: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
        pairs = zip(offsets, indices_by_pool, strict=True)
        return tuple(offset + index for offset, pool_indices in pairs for index in pool_indices)

    return RaceResult(
        trials=pools[0].trials,
        mean_winners=float(np.mean([pool.mean_winners for pool in pools])),
        multi_winner_rate=float(np.mean([pool.multi_winner_rate for pool in pools])),
        wrong_winner_rate=float(np.mean([pool.wrong_winner_rate for pool in pools])),
        silent_rate=float(np.mean([pool.silent_rate for pool in pools])),
        median_gap=float(np.mean([pool.median_gap for pool in pools])),
        signals_per_trial=sum(pool.signals_per_trial for pool in pools),
        writes_per_trial=sum(pool.writes_per_trial for pool in pools),
        late_spikes=sum(pool.late_spikes for pool in pools),
        stale_spikes=sum(pool.stale_spikes for pool in pools),
        dead=concatenate_indices(pool.dead for pool in pools),
        merged=concatenate_indices(pool.merged for pool in pools),
        diverging=concatenate_indices(pool.diverging for pool in pools),
        competitors=tuple(node for pool in pools for node in pool.competitors),
        wins=np.concatenate([pool.wins for pool in pools]),
        first=first_spikes,
        winners=np.array([pool.winners for pool in pools]),
        wrong=np.array([pool.wrong for pool in pools]),
        latencies=np.array([pool.latencies for pool in pools]),
        start_times=pools[0].start_times,
        slowness=np.concatenate([pool.slowness for pool in pools]),
        pools=tuple(pools),
    )


class _InputSynapses(NamedTuple):
    """The synapses from inputs to a pool, with the prototype matrix entry that each holds."""

    synapses: Array
    rows: Array
    columns: Array


class _PoolStatistics:
    """Summarize one pool of a race. Its competitors are its members."""

    def __init__(self, layout: Layout, race: int, pool: int) -> None:
        state = layout.state
        self._layout = layout
        self._race = race
        self._pool = pool
        self._members = state.competitors[state.pool_indptr[pool] : state.pool_indptr[pool + 1]]
        self._member_indices = _index_members(state, self._members)
        self._winner_rules = set(state.winner_rule[self._members].tolist())
        self._nodes = tuple(layout.network.nodes[member] for member in self._members.tolist())

    def get_score_slice(self, state: State) -> slice:
        """Return the slice of the per-trial score arrays for the trials that have begun."""
        start = state.score_indptr[self._pool]
        return slice(start, start + state.next_trial[self._race])

    def compute_result(self, state: State, extent: SampleExtent) -> RaceResult:
        """Return the result of this pool. `extent` is that of the race's samples."""
        members = self._members
        race = self._race
        scores = self.get_score_slice(state)
        trial_count = int(state.next_trial[race])
        ended_count = trial_count - int(state.pending_event_count[race] > 0)
        spike_counts = state.spike_count[scores].copy()
        is_wrong = state.wrong_winner[scores] != 0
        first_spikes = self._member_indices[state.first_spike[scores]]
        if ALL_COMPETITORS in self._winner_rules:
            required_spike_count = len(members)
            wins = np.bincount(first_spikes[first_spikes != NONE], minlength=len(members))
        else:
            required_spike_count = 2 if max(self._winner_rules) > FIRST else 1
            wins = state.win_count[members]
        merged, diverging = self._find_merged_and_diverging(state, extent)

        def per_trial(count: SupportsInt) -> float:
            return int(count) / max(trial_count, 1)

        return RaceResult(
            trials=trial_count,
            mean_winners=per_trial(spike_counts.sum()),
            multi_winner_rate=per_trial(np.count_nonzero(spike_counts > required_spike_count)),
            wrong_winner_rate=per_trial(np.count_nonzero(is_wrong)),
            silent_rate=per_trial(np.count_nonzero(spike_counts[:ended_count] == 0)),
            median_gap=self._compute_median_margin(state),
            signals_per_trial=per_trial(self._count_signals(state)),
            writes_per_trial=per_trial(sum(state.weight_write_count[members].tolist())),
            late_spikes=sum(state.late_spike_count[members].tolist()),
            stale_spikes=sum(state.stale_spike_count[members].tolist()),
            dead=get_true_indices(wins == 0),
            merged=merged,
            diverging=diverging,
            competitors=self._nodes,
            wins=wins,
            first=first_spikes,
            winners=spike_counts,
            wrong=is_wrong,
            latencies=state.latency[scores].copy(),
            slowness=state.clock_factor[members],
            start_times=state.trial_time[state.trial_indptr[race] :][:trial_count].copy(),
        )

    def _compute_median_margin(self, state: State) -> float:
        start = self._pool * MARGIN_SAMPLE_COUNT
        margins = state.winner_margin[start : start + MARGIN_SAMPLE_COUNT]
        margins = margins[~np.isnan(margins)]
        return float(compute_median(margins)) if len(margins) else np.nan

    def _count_signals(self, state: State) -> int:
        edges_per_emission, extra_edges_per_spike = self._edge_counts
        spike_counts = state.win_count[self._members]
        return int(edges_per_emission @ state.emission_count + extra_edges_per_spike @ spike_counts)

    @functools.cached_property
    def _edge_counts(self) -> tuple[Array, Array]:
        """The pool's edges that each neuron's emission crosses, and a member's spike's excess."""
        state = self._layout.state
        members = self._members
        sources = state.source[self._member_indices[state.target] != NONE]
        edge_counts = np.bincount(sources, minlength=len(state.kind))
        edge_counts[state.kind == NeuronKind.COMPETITOR] = 0
        fan_out = np.diff(state.out_indptr)
        edge_counts[members] = fan_out[get_value_port(members)]
        return edge_counts, fan_out[get_spike_port(members)] - edge_counts[members]

    @functools.cached_property
    def _input_synapses(self) -> _InputSynapses:
        state = self._layout.state
        rows = self._member_indices[state.target]
        synapses = np.flatnonzero((rows != NONE) & (state.kind[state.source] == NeuronKind.INPUT))
        return _InputSynapses(synapses, rows[synapses], state.feature[state.source[synapses]])

    def _get_centered_prototypes(self, state: State, center: Array) -> Array:
        """Return each member's prototype minus `center`, with 0 for a feature that it lacks."""
        synapses, rows, columns = self._input_synapses
        prototypes = np.zeros((len(self._members), len(center)))
        prototypes[rows, columns] = state.weight[synapses] - center[columns]
        return prototypes

    def _find_merged_and_diverging(
        self, state: State, extent: SampleExtent
    ) -> tuple[tuple[int, ...], tuple[int, ...]]:
        center, median_squared_distance, max_squared_distance = extent
        prototypes = self._get_centered_prototypes(state, center)
        with np.errstate(over="ignore", invalid="ignore"):
            squared_scale = median_squared_distance or max_squared_distance
            merged = find_merged_points(prototypes, MERGED_DISTANCE_RATIO**2 * squared_scale)
            if not max_squared_distance:  # identical samples give no scale
                return merged, ()
            squared_norms = compute_squared_norms(prototypes)
            is_diverging = squared_norms > DIVERGING_DISTANCE_RATIO**2 * max_squared_distance
            if np.count_nonzero(is_diverging):
                initial_prototypes = self._get_centered_prototypes(self._layout.state, center)
                initial_norms = compute_squared_norms(initial_prototypes) ** 0.5
                is_diverging &= squared_norms**0.5 > initial_norms + max_squared_distance**0.5
        return merged, get_true_indices(is_diverging)


def _index_members(state: State, members: Array) -> Array:
    """Return each neuron's index in `members`, or NONE. A last entry maps NONE to itself."""
    member_indices = np.full(len(state.kind) + 1, NONE, np.int32)
    member_indices[members] = np.arange(len(members))
    return member_indices
