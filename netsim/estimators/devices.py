"""The devices that store an estimator's weights, between one race and the next."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import check_finite_array, check_int
from netsim.descriptions.device import Device
from netsim.errors import InputError
from netsim.estimators.batch import TrainingBatch
from netsim.estimators.faults import IDEAL_PARAMETERS
from netsim.estimators.sampling import RowSampler
from netsim.model.synapses.device import MIN_UPDATE_FRACTION
from netsim.simulation.device_state import DeviceContents, get_device_contents, set_device_contents
from netsim.simulation.simulation import Simulation

BITS_WITHOUT_HEADROOM = 8
ANALOG_FAULTS = "gain_spread", "write_noise", "stuck", "drift"


class DeviceParameters(NamedTuple):
    """The estimator parameters that describe the `Device` of each weight."""

    bits: int | None
    rounding: str
    weight_range: tuple[float, ...] | None
    gain_spread: float
    write_noise: float
    stuck: float
    drift: float

    @classmethod
    def from_estimator(cls, estimator: Any) -> DeviceParameters:
        """Return the current parameters of `estimator`, in a form that can be compared."""
        parameters = cls(*(getattr(estimator, name) for name in cls._fields))
        if estimator.weight_range is None:
            return parameters
        bounds = check_finite_array("weight_range", estimator.weight_range, 1)
        if len(bounds) != 2:
            raise InputError(f"weight_range must be (low, high), not {estimator.weight_range!r}")
        return parameters._replace(weight_range=tuple(bounds.tolist()))

    def build_device(self, data_range: tuple[float, ...]) -> Device | None:
        """Return the device, or None if it is ideal.

        With `bits` and no `weight_range`, the levels cover `data_range`. Half of the bits beyond
        `BITS_WITHOUT_HEADROOM` widen that range, so that the effects of clipping and of rounding
        both vanish as `bits` grows.
        """
        low = -math.inf
        high = math.inf
        min_update = None
        if self.weight_range is not None:
            low, high = self.weight_range
        elif self.bits is not None:
            low, high = data_range
            if high <= low:
                high = low + max(abs(low), 1)
            if self.write_noise or self.drift:  # the headroom must not raise the write threshold
                min_update = MIN_UPDATE_FRACTION * (high - low)
            extra_bits = max(check_int("bits", self.bits, 1, 52) - BITS_WITHOUT_HEADROOM, 0)
            headroom = (high - low) * (2 ** (extra_bits / 2) - 1) / 2
            low -= headroom
            high += headroom
        faults = {name: getattr(self, name) for name in ANALOG_FAULTS}
        device = Device(low, high, self.bits, self.rounding, **faults, min_update=min_update)
        return device if math.isfinite(low) or any(faults.values()) else None


IDEAL_DEVICE = DeviceParameters(*(IDEAL_PARAMETERS[name] for name in DeviceParameters._fields))


def compute_data_range(
    batch: TrainingBatch, prototypes: Array, previous_range: tuple[float, ...]
) -> tuple[float, float]:
    """Return the range that covers `prototypes`, `previous_range`, and the bulk of `batch`.

    The bulk is the middle 98% of each feature and the middle half of each class. Covering an
    outlier too would leave few levels for the other rows.
    """
    sampler = RowSampler.from_weights(len(batch.samples), batch.weights)
    bulk = np.quantile(batch.samples[sampler.rows], [0.01, 0.99], axis=0)
    parts: list[Any] = [bulk, prototypes, previous_range]
    if batch.class_indices is not None:
        for rows, _ in sampler.split_by_class(batch.class_indices, batch.class_indices.max() + 1):
            if len(rows):
                parts.append(np.quantile(batch.samples[rows], [0.25, 0.75], axis=0))
    values = np.concatenate([np.ravel(part) for part in parts])
    return float(values.min()), float(values.max())


def build_inference_device(
    current: DeviceParameters, trained: DeviceParameters, data_range: tuple[float, ...]
) -> Device | None:
    """Return the device into which trained weights are written for inference, if one is needed.

    Noise and drift that are unchanged since training are omitted, as the weights include them.
    """
    if current == trained:
        return None
    if current.gain_spread not in (0, trained.gain_spread):
        raise InputError(
            f"gain_spread={current.gain_spread!r} was set after training. It scales learning "
            "updates, so it cannot act on inference: call fit or partial_fit first"
        )
    already_applied: dict[str, Any] = {
        name: 0.0 for name in ANALOG_FAULTS if getattr(current, name) == getattr(trained, name)
    }
    device = current._replace(**already_applied).build_device(data_range)
    return None if device is None else replace(device, min_update=0.0)


def program_weights(simulation: Simulation, prototypes: Array, device: Device) -> None:
    """Write `prototypes` into the devices of a race that has not begun, once each."""
    weights = simulation.weights()
    # Writing the value that a device already holds is skipped, and would have no write noise.
    if device.write_noise:
        weights[: prototypes.size] = (device.low + device.high) / 2 if device.low > -math.inf else 0
        simulation.set_weights(weights)
    weights[: prototypes.size] = prototypes.T.ravel()
    simulation.set_weights(weights)


def read_device_state(simulation: Simulation, shape: tuple[int, ...]) -> Array:
    """Return what a race's devices hold besides the weights that a read gives.

    The result has shape ``(3, *shape)``, where `shape` is that of the prototypes: the programmed
    value minus the read value, the time since the last write, and the sum of unwritten updates.
    """
    edge_indices = _get_edge_indices(shape)
    reads = simulation.weights()[edge_indices]
    contents = get_device_contents(simulation, edge_indices)
    return np.array([contents.programmed - reads, contents.age, contents.pending_update])


def restore_device_state(simulation: Simulation, prototypes: Array, device_state: Array) -> None:
    """Continue the devices of a race that has not begun from `read_device_state`.

    Otherwise each batch would program the drifted weights anew, which compounds drift, and would
    discard the updates that are still below `Device.min_update`.
    """
    drift_loss, age, pending_update = device_state
    count = len(age)  # prototypes that this batch adds come last
    weights = prototypes[:count]
    contents = DeviceContents(weights + drift_loss, age, pending_update)
    set_device_contents(simulation, _get_edge_indices(prototypes.shape)[:count], weights, contents)


def _get_edge_indices(shape: tuple[int, ...]) -> Array:
    """Return the index of the graph's edge that holds each entry of prototypes of `shape`."""
    return np.arange(math.prod(shape)).reshape(shape[::-1]).T
