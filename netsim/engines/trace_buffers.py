"""Allocate the probes and the sample arrays of traces."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from netsim.arrays import Array, concatenate_ranges
from netsim.errors import InputError
from netsim.model.schema import NONE
from netsim.model.state import State

MAX_SAMPLES = 500_000_000


@dataclass
class Sampling:
    """The times at which the trace with this `index` samples `width` agents."""

    index: int
    width: int
    start: float
    every: Fraction  # so that 3 * 0.1 is 0.3
    capacity: int = 2

    def get_times(self, rows: Any) -> Any:
        """Return the time of a row, or of each in an array."""
        return self.start + rows * float(self.every.numerator) / float(self.every.denominator)

    def count_rows_until(self, time: float) -> float:
        """Return an upper bound on the number of samples up to `time`."""
        every = float(self.every)
        # Otherwise rounding would give several samples one time, and exceed this bound.
        if every < 4 * math.ulp(max(abs(self.start), abs(time), 1e-100)):
            raise InputError(f"every={every:g} is too fine for the clock at {time:g}")
        return (time - self.start) / every + 2


class TraceBuffers:
    """Hold every sample up to `horizon`. Adding a trace costs only what that trace samples."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._probe_count = 0
        self._samplings: list[Sampling] = []
        self.horizon = math.inf
        state.trace_samples = []
        self.addresses = np.zeros(0, np.int64)  # of `trace_samples`, for compiled code

    def add_trace(self, agents: Array, start: float, every: float, of_neurons: bool) -> Sampling:
        """Sample the activations of neurons, or the weights of synapses, from `start` on."""
        state = self._state
        trace = len(self._samplings)
        sampling = Sampling(trace, len(agents), start, Fraction(repr(every)))
        sampling.count_rows_until(start)  # which checks `every`
        state.trace_start = _write_with_growth(state.trace_start, trace, [start])
        numerator, denominator = map(float, sampling.every.as_integer_ratio())
        state.trace_numerator = _write_with_growth(state.trace_numerator, trace, [numerator])
        state.trace_denominator = _write_with_growth(state.trace_denominator, trace, [denominator])
        state.trace_width = _write_with_growth(state.trace_width, trace, [len(agents)])
        state.trace_is_input = _write_with_growth(state.trace_is_input, trace, [0])
        self._add_probes(trace, agents, of_neurons)
        state.trace_samples.append(np.zeros(sampling.capacity * sampling.width))
        self.addresses = np.append(self.addresses, state.trace_samples[-1].ctypes.data)
        self._samplings.append(sampling)
        self.horizon = min(self.horizon, sampling.get_times(1))
        first_row = (
            self._get_activation_parts(agents, start) if of_neurons else state.weight[agents]
        )
        self.get_samples(sampling)[0] = first_row
        return sampling

    def _add_probes(self, trace: int, agents: Array, of_neurons: bool) -> None:
        state = self._state
        if not trace:
            state.first_synapse_probe = np.full(len(state.weight), NONE)
            state.first_neuron_probe = np.full(len(state.kind), NONE)
        first_probe = state.first_neuron_probe if of_neurons else state.first_synapse_probe
        offset = self._probe_count
        columns = np.arange(len(agents))
        state.next_probe = _write_with_growth(state.next_probe, offset, first_probe[agents])
        state.probe_trace = _write_with_growth(
            state.probe_trace, offset, np.full(len(agents), trace)
        )
        state.probe_column = _write_with_growth(state.probe_column, offset, columns)
        first_probe[agents] = offset + columns
        state.is_probed[agents if of_neurons else state.target[agents]] = 1
        self._probe_count += len(agents)

    def multiply_by_held_value(self, sampling: Sampling, synapses: Array) -> None:
        """Make a new trace of the weights of `synapses` sample weight * held value."""
        self._state.trace_is_input[sampling.index] = 1
        self.get_samples(sampling)[0] *= self._state.held_value[synapses]

    def _get_activation_parts(self, neurons: Array, time: float) -> Array:
        """Return the parts that are up to date at `time`. Steps across it will add the others."""
        state = self._state
        parts = state.activation[neurons] * (state.activation_time[neurons] == time)
        if len(state.activation_contribution):
            counts = np.diff(state.in_indptr)[neurons]
            synapses = concatenate_ranges(state.in_indptr[neurons], counts)
            is_current = state.weight_time[synapses] == time
            contributions = state.activation_contribution[synapses] * is_current
            columns = np.repeat(np.arange(len(neurons)), counts)
            parts += np.bincount(columns, contributions, len(neurons))
        return parts

    def get_samples(self, sampling: Sampling) -> Array:
        """Return a view of a trace's samples, of shape (capacity, width)."""
        return self._state.trace_samples[sampling.index].reshape(sampling.capacity, sampling.width)

    def reserve(self, time: float) -> None:
        """Ensure capacity for the samples up to `time`."""
        row_counts = [(sampling, sampling.count_rows_until(time)) for sampling in self._samplings]
        sample_count = sum(sampling.width * row_count for sampling, row_count in row_counts)
        if sample_count > MAX_SAMPLES:
            raise InputError(
                f"recording until time {time:g} takes {sample_count:.3g} samples, and the limit is "
                f"{MAX_SAMPLES:,}. Record fewer, or with a larger `every`"
            )
        for sampling, row_count in row_counts:
            if sampling.capacity < 1.2 * row_count:  # with a margin, so that all grow together
                old_samples = self._state.trace_samples[sampling.index]
                sampling.capacity = int(1.5 * row_count)
                samples = np.zeros(sampling.capacity * sampling.width)
                samples[: len(old_samples)] = old_samples
                self._state.trace_samples[sampling.index] = samples
                self.addresses[sampling.index] = samples.ctypes.data
        self.horizon = min(
            sampling.get_times(sampling.capacity - 1) for sampling in self._samplings
        )


def _write_with_growth(array: Array, offset: int, values: Any) -> Array:
    """Return `array`, grown geometrically if necessary, with `values` from `offset` on."""
    stop = offset + len(values)
    if stop > len(array):
        array = np.resize(array, 2 * stop)
    array[offset:stop] = values
    return array
