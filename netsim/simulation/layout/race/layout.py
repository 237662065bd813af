"""The steps that lay out all races of a network, and the parts that depend on the seed."""

import math

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.distributions import encode_distribution
from netsim.model.enums import RACE_KINDS, SENDER_KINDS
from netsim.model.race.inhibition import MAX_STORED_SPIKES
from netsim.model.rng import (
    BATCH_STREAM,
    CLOCK_STREAM,
    MISMATCH_STREAM,
    draw_normal,
    draw_sample,
    hash64,
)
from netsim.model.state import State
from netsim.simulation.layout.components import ComponentList
from netsim.simulation.layout.network import Network
from netsim.simulation.layout.race.bases import lay_out_bases
from netsim.simulation.layout.race.competitors import Distances, lay_out_competitors
from netsim.simulation.layout.race.edges import (
    check_edge_parameters,
    check_endpoints,
    check_no_feedback,
)
from netsim.simulation.layout.race.laws import has_competitive_law, lay_out_competitive_laws
from netsim.simulation.layout.race.pools import lay_out_pools
from netsim.simulation.layout.race.trials import lay_out_membership, lay_out_trials


class RaceLayout:
    """The races of `network`. Creating it adds the competitors' distances to `components`.

    `law_indices` holds each synapse's index in `components`, or NONE.

    Attributes
    ----------
    trials : list of Trials
        One for each race, in the order of their first senders' names.
    sizes : dict
        The lengths of the state's dimensions for races. `fill_state` needs a state with these.
    mismatched_competitors : list of int
        The competitors with a `mismatch` or a `clock_mismatch`.
    """

    def __init__(self, network: Network, components: ComponentList, law_indices: Array) -> None:
        self._network = network
        self._senders = np.flatnonzero(np.isin(network.kind, SENDER_KINDS))
        descriptions = network.neurons
        self.trials = list(
            dict.fromkeys(descriptions[sender].trials for sender in self._senders.tolist())
        )
        self.mismatched_competitors = [
            competitor
            for competitor in network.competitors.tolist()
            if descriptions[competitor].mismatch or descriptions[competitor].clock_mismatch
        ]
        self._distances = Distances(network, components, law_indices)
        check_endpoints(network, has_competitive_law(components, law_indices))
        self._has_race_neurons = bool(np.isin(network.kind, RACE_KINDS).any())
        neuron_count = len(network.nodes) if self._has_race_neurons else 0
        self.sizes = {
            "race neuron": neuron_count,
            "race synapse": len(law_indices) if self._has_race_neurons else 0,
            "stored spike": neuron_count * MAX_STORED_SPIKES,
            "race": len(self.trials),
            "trial": sum(map(len, self.trials)),
        }

    def fill_state(self, state: State) -> None:
        """Fill in the races' variables. The rest of `state` must have been laid out."""
        if not self._has_race_neurons:
            return
        network = self._network
        check_edge_parameters(state, network)
        max_fan_in = np.diff(state.in_indptr).max()
        state.ideal_inputs = np.zeros(max_fan_in)
        state.new_weights = np.zeros(max_fan_in)
        lay_out_membership(state, network, self._senders, self.trials)
        lay_out_trials(state, network, self._senders, self.trials)
        lay_out_pools(state, network)
        check_no_feedback(state, network)
        lay_out_competitors(state, network, self._distances)
        lay_out_competitive_laws(state, network, self.trials)
        lay_out_bases(state, network)

    def apply_seed(self, state: State) -> None:
        """Draw each competitor's mismatches, and mix each race's `batch` into its agents' keys."""
        for competitor in self.mismatched_competitors:
            description = self._network.neurons[competitor]
            key = int(state.neuron_key[competitor])
            if description.mismatch:
                family, a, b = encode_distribution(description.mismatch)
                state.ramp_bias[competitor] += draw_sample(family, a, b, key ^ MISMATCH_STREAM, 0)
            if description.clock_mismatch:
                deviation = draw_normal(key ^ CLOCK_STREAM, 0)
                state.clock_factor[competitor] = math.exp(description.clock_mismatch * deviation)
        for race, trials in enumerate(self.trials):
            if trials.batch:
                is_member = state.race == race
                is_race_synapse = is_member[state.source] | is_member[state.target]
                _mix_batch(state.neuron_key, is_member, trials.batch)
                _mix_batch(state.synapse_key, is_race_synapse, trials.batch)


def _mix_batch(keys: Array, mask: Array, batch: int) -> None:
    keys[mask] = hash64(keys[mask] ^ BATCH_STREAM, np.full(mask.sum(), batch))
