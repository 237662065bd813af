"""Neurons that send values. Those of a race are in `race`, and spiking ones in `spiking`."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from netsim.descriptions.checks import (
    Description,
    NonNegative,
    Positive,
    check_finite_array,
    check_instance,
    check_time_array,
    copy_read_only,
)
from netsim.descriptions.signal_functions import Logistic, SignalFunction
from netsim.errors import InputError


class Cell:
    """The context that `Neuron.tick` and `Neuron.react` receive.

    A hook may assign `activation`, the attributes listed after it, and each variable in the
    neuron's `state`. The rest is read-only.

    Attributes
    ----------
    time : float
        The simulation time.
    input : float
        The sum of weight * held signal over the neuron's synapses. It is 0 for a `Source`.
    spikes : float
        The summed weights of the spikes that have arrived since the last call of a hook.
    signal : float
        The last signal that was sent, or 0.
    ticks : int
        The number of earlier ticks.
    uniform : float
        In `tick`, a seeded draw from (0, 1).
    exponential : float
        In `tick`, an independent exponential draw with mean 1.
    activation : float
        The variable that `Neuron.flow` integrates.
    memory : float
        A state variable that persists between calls, starting at 0.
    next_tick : float
        The time of the next tick, which `react` may change.
    threshold : float
        The neuron ticks as soon as its activation reaches this value, which starts at infinity.
    current : float
        Adds to the activation's drive, and decays with the neuron's field `tau_synapse`.
    rest_until : float
        The activation is held constant until this time.
    """

    time: float
    input: float
    spikes: float
    signal: float
    ticks: int
    uniform: float
    exponential: float
    activation: float
    memory: float
    next_tick: float
    threshold: float
    current: float
    rest_until: float
    slots: Any  # internal: the storage of the `state` variables


class Neuron(Description):
    """Base class of all neurons. A subclass defines `tick`, `react` or both, and may add `flow`.

    While its weights change continuously, a neuron tracks its input to the relative error in its
    field `tolerance`, or to 0.001 if it has no such field.
    """

    endless: ClassVar[bool] = False
    """Whether the neuron is known to tick forever, so that `Simulation.run` requires `until`."""
    spiking: ClassVar[bool] = False
    """Whether a nonzero signal is sent as a spike of that size, and 0 is not sent."""
    state: ClassVar[tuple[str, ...]] = ()
    """The names of up to eight additional state variables in its `Cell`, which start at 0."""
    time_state: ClassVar[tuple[str, ...] | None] = None
    """The variables that hold points in time, which `Simulation.graph` makes relative.

    None infers them: those that a hook assigns `time`, or `time` plus an offset.
    """
    reads_spikes: ClassVar[bool | None] = None
    """Whether its hooks handle `cell.spikes`. If not, spikes add to the activation.

    None infers it from the accesses on the hooks' `cell` argument.
    """

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Handle the start of the run, the expiry of the neuron's timer, or a threshold crossing.

        Parameters
        ----------
        cell : Cell
            The neuron's context.

        Returns
        -------
        signal : float
            The value to send.
        interval : float
            The time until the next tick, or `math.inf` for none.
        """
        raise NotImplementedError

    def react(self, cell: Cell) -> float:
        """Return the signal after an arrival, given `cell`. It is sent if it has changed."""
        raise NotImplementedError

    def flow(self, total: float, signal: float) -> tuple[float, float]:
        """Return the coefficients of the equation of the activation x, which is integrated exactly.

            dx = (drive - decay * x) dt + noise dB

        `noise` and the initial `activation` are the neuron's fields of those names, or 0.

        Parameters
        ----------
        total : float
            The sum of weight * held signal.
        signal : float
            The neuron's own last signal.

        Returns
        -------
        decay : float
            The decay rate, per unit of time.
        drive : float
            The constant term, in activation per unit of time.
        """
        raise NotImplementedError


class Source(Neuron):
    """Base class of neurons that ignore their inputs. Synapses onto a source still learn."""


@dataclass(frozen=True)
class Constant(Source):
    """A source that sends one value, at the start of the run.

    Parameters
    ----------
    value : float, default 1
        The value to send.
    """

    value: float = 1.0

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Send `value`, and schedule no further tick."""
        return self.value, math.inf


@dataclass(frozen=True)
class Telegraph(Source):
    """A source that switches between two values at Poisson times.

    It starts at either value with equal probability, so the process is stationary from the start.

    Parameters
    ----------
    rate : float, default 1
        Mean number of switches per unit of time.
    low, high : float, default -1 and 1
        The two values.
    """

    rate: NonNegative = 1.0
    low: float = -1.0
    high: float = 1.0
    endless = True

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Send the other value, and draw the interval until the next switch."""
        goes_high = cell.signal != self.high if cell.ticks else cell.uniform < 0.5
        interval = cell.exponential / self.rate if self.rate else math.inf
        return self.high if goes_high else self.low, interval


@dataclass(frozen=True)
class PoissonPulses(Source):
    """A source that sends a pulse of height 1 at Poisson times. Overlapping pulses merge.

    A pulse travels as one signal, so it is lost or delayed as a whole.

    Parameters
    ----------
    rate : float, default 1
        Mean number of pulses per unit of time.
    width : float, default 0.1
        Duration of a pulse, in units of time.
    """

    rate: Positive = 1.0
    width: Positive = 0.1
    endless = True

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Start, extend or end a pulse."""
        interval = cell.exponential / self.rate
        if cell.ticks == 0 or cell.memory:  # a Poisson process is memoryless, so redraw
            cell.memory = 0.0
            return 0.0, interval
        cell.memory = 1.0 if interval > self.width else 0.0  # whether the next tick ends the pulse
        return 1.0, min(interval, self.width)


@dataclass(frozen=True, eq=False)
class Replay(Source):
    """A source that sends ``values[k]`` at ``times[k]``.

    Parameters
    ----------
    times : array_like of shape (n,)
        Non-negative, non-decreasing simulation times.
    values : array_like of shape (n,)
        The values to send.
    """

    times: ArrayLike
    values: ArrayLike

    def __post_init__(self) -> None:
        times = copy_read_only(check_time_array("Replay.times", self.times))
        values = copy_read_only(check_finite_array("Replay.values", self.values, 1))
        if len(times) != len(values):
            raise InputError(f"Replay has {len(times)} times but {len(values)} values")
        if (np.diff(times, prepend=0.0) < 0).any():
            raise InputError("Replay.times must not be negative or decrease")
        self._set_field("times", times)
        self._set_field("values", values)


@dataclass(frozen=True)
class Relay(Neuron):
    """A neuron that sends the sum of weight * held signal whenever that sum changes.

    Parameters
    ----------
    tolerance : float, default 0.001
        While weights change continuously, the relay sends again before the sum has changed by this
        fraction of its magnitude. Under weight noise the bound applies to the variance, and reading
        the signal recomputes the sum.
    """

    tolerance: float = 1e-3

    def react(self, cell: Cell) -> float:
        """Return the summed input."""
        return cell.input


@dataclass(frozen=True, kw_only=True)
class Leaky(Neuron):
    """A leaky additive neuron, which sends signal(x) at Poisson times.

        dx = (input + bias - decay * x) dt + noise dB

    Parameters
    ----------
    decay : float, default 1
        Decay rate of the activation x, per unit of time.
    bias : float, default 0
        Constant input, in activation per unit of time.
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the variance of x per unit of time.
    rate : float, default 1
        Mean number of signals sent per unit of time.
    signal : SignalFunction, default Logistic()
        Maps the activation to the value that is sent.
    activation : float, default 0
        Initial value of x.
    """

    decay: NonNegative = 1.0
    bias: float = 0.0
    noise: NonNegative = 0.0
    rate: Positive = 1.0
    signal: SignalFunction = field(default_factory=Logistic)
    activation: float = 0.0
    endless = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_instance("Leaky.signal", self.signal, SignalFunction, "Logistic()")

    def flow(self, total: float, signal: float) -> tuple[float, float]:
        """Return `decay` and the drive ``total + bias``."""
        return self.decay, total + self.bias

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Send the signal of the present activation, and draw the next interval."""
        return self.signal.of(cell.activation), cell.exponential / self.rate


@dataclass(frozen=True, kw_only=True)
class ThresholdNeuron(Neuron):
    """A neuron that, at Poisson times, sends +1 if its input is above a threshold and -1 if below.

    Parameters
    ----------
    rate : float, default 1
        Mean number of updates per unit of time.
    threshold : float, default 0
        The input at which the signal changes sign. At exactly this input the signal is unchanged.
    initial : float, default 0
        The signal sent at the start: the cue for recall.
    """

    rate: Positive = 1.0
    threshold: float = 0.0
    initial: float = 0.0
    endless = True

    def tick(self, cell: Cell) -> tuple[float, float]:
        """Send the sign of ``input - threshold``, and draw the next interval."""
        signal = cell.signal if cell.ticks or cell.signal else self.initial
        if cell.ticks and cell.input != self.threshold:
            signal = 1.0 if cell.input > self.threshold else -1.0
        return signal, cell.exponential / self.rate


@dataclass(frozen=True)
class Scripted(Neuron):
    """A neuron that is implemented as a SimPy generator. It requires ``engine="agents"``.

    Parameters
    ----------
    script : callable
        A generator function that takes a `netsim.Port`.
    """

    script: Callable[[Any], Generator[Any, Any, Any]]

    def __post_init__(self) -> None:
        if not callable(self.script):
            raise InputError(f"Scripted needs a generator function, not {self.script!r}")
