"""Compute one drift factor for neighbouring synapses that were written at the same time."""

from typing import Any, override

from netsim.arrays import Array
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths.interface import FastPath
from netsim.model.inlining import inline
from netsim.model.schema import NONE
from netsim.model.synapses.device import apply_drift_factor, compute_drift_factor, is_drifting
from netsim.model.synapses.integration import step_weight


class SharedDrift(FastPath):
    """It applies to the value synapses on devices with drift."""

    name = "shared_drift"
    requirement = (
        "it needs drifting weights of values, unrecorded and with no law in continuous time"
    )

    @override
    @staticmethod
    def get_use_count(view: Any) -> int:
        return view.shared_drift_count

    @override
    def find_obstacle(self, signals: Array) -> str | None:
        return None if self.state.drift_exponent.any() else "no device has drift"

    @override
    def enable(self, signals: Array) -> Array:
        self.view.shares_drift_factors = True
        return signals

    @override
    def disable(self, signals: Array) -> Array:
        self.view.shares_drift_factors = False
        return signals


@inline
def step_input_weights(state: CompiledState, neuron: int) -> None:
    """Replace the model's function of this name in compiled code, with identical results."""
    if state.has_continuous_weights[neuron] or state.is_probed[neuron]:
        if state.shares_drift_factors and not (
            state.is_probed[neuron] or state.window_half_width[neuron]
        ):
            step_drifting_weights(state, neuron)
        for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
            step_weight(state, synapse, state.now)


def step_drifting_weights(state: CompiledState, neuron: int) -> None:
    """Step those value synapses of `neuron` on which nothing but drift acts."""
    exponent = age = 0.0
    factor = 1.0
    for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
        device = state.device[synapse]
        if (
            state.weight_time[synapse] < state.now
            and device != NONE
            and _only_drifts(state, synapse)
        ):
            own_age = state.now - state.write_time[synapse]
            if state.drift_exponent[device] != exponent or own_age != age:
                exponent = state.drift_exponent[device]
                age = own_age
                factor = compute_drift_factor(exponent, age)
                state.shared_drift_count += 1
            state.weight[synapse] = apply_drift_factor(state, synapse, factor)
            state.weight_time[synapse] = state.now


@inline
def _only_drifts(state: CompiledState, synapse: int) -> bool:
    law = state.law[synapse]
    has_law_dynamics = law != NONE and (
        state.has_continuous_dynamics[law] != 0 or state.weight_noise_amplitude[synapse] != 0
    )
    return is_drifting(state, synapse) and not has_law_dynamics
