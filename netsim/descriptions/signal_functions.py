"""Signal functions S, which map a neuron's activation to its signal."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from netsim.descriptions.checks import Description


class SignalFunction(Description):
    """Base class of signal functions.

    A subclass defines `of`. Calling an instance applies `of` to each element of an array.
    """

    def of(self, activation: float) -> float:
        """Return the signal S(activation)."""
        raise NotImplementedError

    def __call__(self, activations: ArrayLike) -> NDArray[np.float64]:
        """Return the signal of each element of `activations`, as an array of the same shape."""
        return np.vectorize(self.of, otypes=[float])(activations)


@dataclass(frozen=True)
class Logistic(SignalFunction):
    """The signal function S(x) = 1 / (1 + exp(-gain * x)), with values from 0 to 1.

    Parameters
    ----------
    gain : float, default 1
        Factor on the activation x.
    """

    gain: float = 1.0

    def of(self, activation: float) -> float:
        """Return the logistic function of ``gain * activation``."""
        # The clamp avoids an OverflowError, and acts only where S is below 1e-300.
        return 1.0 / (1.0 + math.exp(min(-self.gain * activation, 700.0)))


@dataclass(frozen=True)
class Bipolar(SignalFunction):
    """The signal function S(x) = tanh(gain * x), with values from -1 to 1.

    Parameters
    ----------
    gain : float, default 1
        Factor on the activation x.
    """

    gain: float = 1.0

    def of(self, activation: float) -> float:
        """Return ``tanh(gain * activation)``."""
        return math.tanh(self.gain * activation)


@dataclass(frozen=True)
class Threshold(SignalFunction):
    """The signal function S(x) = 1 if x > level, else 0.

    Parameters
    ----------
    level : float, default 0
        The activation above which the signal is 1.
    """

    level: float = 0.0

    def of(self, activation: float) -> float:
        """Return 1 if `activation` is above `level`, else 0."""
        return 1.0 if activation > self.level else 0.0


@dataclass(frozen=True)
class Linear(SignalFunction):
    """The signal function S(x) = gain * x.

    Parameters
    ----------
    gain : float, default 1
        Factor on the activation x.
    """

    gain: float = 1.0

    def of(self, activation: float) -> float:
        """Return ``gain * activation``."""
        return self.gain * activation


@dataclass(frozen=True)
class ThresholdLinear(SignalFunction):
    """The signal function S(x) = gain * x, clipped to [0, 1].

    Parameters
    ----------
    gain : float, default 1
        Factor on the activation x.
    """

    gain: float = 1.0

    def of(self, activation: float) -> float:
        """Return ``gain * activation``, clipped to [0, 1]."""
        return min(max(self.gain * activation, 0.0), 1.0)
