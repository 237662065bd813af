"""Neurons that send spikes: events that are never held, and never dropped as overtaken."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netsim.descriptions.checks import NonNegative, Positive, check_time_array
from netsim.descriptions.neurons import Cell, Neuron, Replay, Source
from netsim.errors import InputError


@dataclass(frozen=True)
class PoissonSpikes(Source):
    """A source that spikes at Poisson times.

    Parameters
    ----------
    rate : float, default 1
        Mean number of spikes per unit of time.
    """

    rate: NonNegative = 1.0
    endless = True
    spiking = True

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Spike, except at the start of the run, and draw the next interval."""
        interval = cell.exponential / self.rate if self.rate else math.inf
        return 1.0 if cell.ticks else 0.0, interval


class SpikeTimes(Replay):
    """A source that spikes at given times.

    Parameters
    ----------
    times : array_like of shape (n,)
        Non-negative simulation times, in any order. A Neo spike train must be in milliseconds.
    """

    spiking = True

    def __init__(self, times: ArrayLike) -> None:
        times = np.sort(check_time_array("SpikeTimes.times", times))
        if len(times) and times[0] < 0:
            raise InputError(f"SpikeTimes.times must not be negative, as {times[0]:g} is")
        super().__init__(times, np.ones(len(times)))


@dataclass(frozen=True, kw_only=True)
class LIF(Neuron):
    """A leaky integrate-and-fire neuron, whose spike times are solved for exactly.

        tau v' = bias + held input + I - v,    tau_synapse I' = -I

    Parameters
    ----------
    tau : float, default 10
        Membrane time constant, in units of time.
    tau_synapse : float, default 0
        Time constant of the synaptic current I, in units of time. An arriving spike adds its weight
        to I, or directly to v if this is 0.
    threshold : float, default 1
        The potential v at which the neuron fires.
    reset : float, default 0
        The potential after a spike. It must be below `threshold`.
    refractory : float, default 0
        How long v stays at `reset` after a spike, in units of time. I keeps evolving meanwhile.
    bias : float, default 0
        Constant input, in units of potential.
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the variance of v per unit of time.
    potential : float, default 0
        Initial value of v. It must be below `threshold`.
    tolerance : float, default 0.001
        Sets the step size near the threshold under `noise`, where each step accounts for the
        probability of a crossing within it, and the relative error with which the neuron tracks
        continuously changing weights.
    """

    tau: Positive = 10.0
    tau_synapse: NonNegative = 0.0
    threshold: float = 1.0
    reset: float = 0.0
    refractory: NonNegative = 0.0
    bias: float = 0.0
    noise: NonNegative = 0.0
    potential: float = 0.0
    tolerance: float = 1e-3
    spiking = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("reset", "potential"):
            if getattr(self, name) >= self.threshold:
                raise InputError(
                    f"LIF.{name} must be below the threshold, {self.threshold:g}, "
                    f"not {getattr(self, name):g}"
                )

    @property
    def activation(self) -> float:
        """The initial activation, which is `potential`."""
        return self.potential

    @property
    def endless(self) -> bool:  # type: ignore[override]
        """Whether the neuron keeps firing without input."""
        return self.noise > 0 or self.bias > self.threshold

    def flow(self, total: float, signal: float) -> tuple[float, float]:
        """Return the decay ``1 / tau`` and the drive ``(bias + total) / tau``."""
        return 1 / self.tau, (self.bias + total) / self.tau

    def react(self, cell: Cell) -> float:
        """Add the arriving spikes to the synaptic current, or to the potential."""
        if self.tau_synapse:
            cell.current += cell.spikes / self.tau
        elif cell.time >= cell.rest_until:
            cell.activation += cell.spikes
        return 0.0

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Fire and reset if the potential has reached the threshold."""
        cell.threshold = self.threshold
        if cell.activation < self.threshold:
            return 0.0, math.inf
        cell.activation = self.reset
        cell.rest_until = cell.time + self.refractory
        return 1.0, math.inf
