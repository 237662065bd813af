"""Lay out the devices that store weights, and check the weights that users give them."""

import math
from collections.abc import Sequence

import numpy as np

from netsim.arrays import Array, take_with_default
from netsim.descriptions.device import DefaultBound, Device
from netsim.errors import InputError
from netsim.model.enums import EdgeType
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.synapses.device import MIN_UPDATE_FRACTION
from netsim.simulation.layout.network import Network


def lay_out_devices(
    state: State, network: Network, devices: Sequence[Device | None], device_indices: Array
) -> None:
    """Fill in the devices' parameters.

    `devices` holds the distinct objects, perhaps with None, and `device_indices` each synapse's.
    """
    state.devices = [device or Device() for device in devices]
    if not any(devices):
        return
    state.has_devices = 1
    index_or_none = [NONE if device is None else index for index, device in enumerate(devices)]
    state.device = np.array(index_or_none)[device_indices]
    _fill_parameters(state, state.devices)
    network.check_edges(
        (state.device != NONE)
        & (state.edge_type != EdgeType.VALUE)
        & (state.in_race[state.target] != 0),
        "a race's labels and inhibition have no weight for a device to store",
    )
    has_unused_period = (state.write_period != 1) & (state.is_discrete == 0)
    network.check_edges(
        take_with_default(has_unused_period, state.device, default=False),
        "Device.write_period has no effect without bits, write_noise, drift or min_update",
    )
    check_default_bounds(state, network, np.arange(len(state.weight)), state.weight)
    has_drift = take_with_default(state.drift_exponent, state.device) > 0
    state.has_continuous_weights[state.target[has_drift]] = 1


def _fill_parameters(state: State, devices: list[Device]) -> None:
    state.device_low = np.array([device.low for device in devices])
    state.device_high = np.array([device.high for device in devices])
    state.gain_spread = np.array([device.gain_spread for device in devices])
    state.write_noise = np.array([device.write_noise for device in devices])
    state.stuck_probability = np.array([device.stuck for device in devices])
    state.drift_exponent = np.array([device.drift for device in devices])
    state.write_period = np.array([device.write_period for device in devices])
    state.is_signed = np.array([device.signed for device in devices])
    state.is_discrete = np.array([device.is_discrete for device in devices])
    state.rounds_stochastically = np.array([device.rounding == "stochastic" for device in devices])
    state.level_interval_count = np.array([_count_intervals(device) for device in devices])
    state.min_update = np.array([_get_min_update(device) for device in devices])
    state.has_relative_min_update = state.min_update == math.inf


def _count_intervals(device: Device) -> float:
    if device.bits is None:
        return 0.0
    return 2.0**device.bits - (2 if device.signed else 1)


def _get_min_update(device: Device) -> float:
    if device.min_update is not None:
        return device.min_update
    if device.write_noise or device.drift:
        return MIN_UPDATE_FRACTION * (device.high - device.low)
    return 0.0


def check_default_bounds(state: State, network: Network, synapses: Array, weights: Array) -> None:
    """Raise `InputError` if a bound that the user did not give would clip one of `weights`."""
    if not state.has_devices:
        return
    lows = [_get_default_bound(device.low, -math.inf) for device in state.devices]
    highs = [_get_default_bound(device.high, math.inf) for device in state.devices]
    devices = state.device[synapses]
    is_clipped = weights < take_with_default(lows, devices, -math.inf)
    is_clipped |= weights > take_with_default(highs, devices, math.inf)
    if is_clipped.any():
        index = int(is_clipped.argmax())
        device = state.devices[devices[index]]
        raise InputError(
            f"{network.format_edge(synapses[index])}: the weight {weights[index]:g} is outside its "
            f"device's default range, {device.low:g} to {device.high:g}. Give Device(low=, high=): "
            "bounds that you give clip the weights"
        )


def _get_default_bound(bound: float, unbounded: float) -> float:
    return bound if isinstance(bound, DefaultBound) else unbounded
