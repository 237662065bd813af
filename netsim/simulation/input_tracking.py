"""Find the neurons whose input keeps changing even when no signal arrives."""

import numpy as np

from netsim.arrays import Array, take_with_default
from netsim.model.enums import EdgeType
from netsim.model.state import State


def find_noise_trackers(state: State) -> list[int]:
    """Return the neurons that track a noisy weight, once for each such weight."""
    if not np.count_nonzero(state.tracks_input):
        return []
    is_noisy = (state.weight_noise_amplitude > 0) & ~_has_discrete_device(state)
    return _find_trackers(state, is_noisy)


def find_periodic_write_trackers(state: State) -> list[int]:
    """Return the neurons that track a periodically written weight, once for each such weight."""
    if not state.has_devices:
        return []
    is_continuous = take_with_default(state.has_continuous_dynamics, state.law) != 0
    is_continuous |= state.weight_noise_amplitude > 0
    return _find_trackers(state, is_continuous & _has_discrete_device(state))


def _has_discrete_device(state: State) -> Array:
    if not state.has_devices:
        return np.zeros(len(state.weight), bool)
    return take_with_default(state.is_discrete, state.device) != 0


def _find_trackers(state: State, synapse_mask: Array) -> list[int]:
    targets = state.target[synapse_mask & (state.frozen == 0) & (state.edge_type == EdgeType.VALUE)]
    return targets[state.tracks_input[targets] != 0].tolist()
