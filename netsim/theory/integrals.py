"""Integrals that several closed forms use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import exprel, roots_legendre

from netsim.theory import domain
from netsim.theory.domain import Values

type SourceName = Literal["uniform", "normal"]


def integrate_decay(rate: float, time: Values) -> Values:
    """Integrate exp(-rate * u) from 0 to `time`, which may be infinite."""
    return -np.expm1(-rate * time) / rate if rate else time * 1.0


def convolve_decays(first_rate: float, second_rate: float, time: Values) -> Values:
    """Return (exp(-a t) - exp(-b t)) / (b - a), or its limit, for the two rates a and b."""
    return (
        np.exp(-min(first_rate, second_rate) * time)
        * time
        * exprel(-abs(first_rate - second_rate) * time)
    )


def compute_normal_density(x: np.ndarray) -> np.ndarray:
    """Return the standard normal probability density at `x`."""
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


@dataclass(frozen=True, kw_only=True)
class Source:
    """A symmetric one-dimensional input distribution, in coordinates relative to its center.

    Attributes
    ----------
    center : float
        The center of symmetry, in the original coordinates.
    half_width : float
        Half the width of the support, or of the range to which it is truncated.
    variance : float
        The variance of the distribution.
    density : callable
        The probability density, as a function of the offset from `center`.
    """

    center: float
    half_width: float
    variance: float
    density: Callable[[np.ndarray], np.ndarray]

    @staticmethod
    def from_name(name: SourceName) -> Source:
        """Return the distribution `name`: "uniform" on [0, 1], or the standard "normal"."""
        domain.check_choice(("uniform", "normal"), source=name)
        if name == "uniform":
            return Source(center=0.5, half_width=0.5, variance=1 / 12, density=np.ones_like)
        return Source(center=0.0, half_width=9.0, variance=1.0, density=compute_normal_density)

    def build_quadrature(self, boundaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return quadrature nodes and their probability masses in the cells between `boundaries`.

        `boundaries` has shape (..., n), and both results have shape (..., n + 1, nodes).
        """
        inner = np.sort(boundaries.clip(-self.half_width, self.half_width))
        end = np.full((*inner.shape[:-1], 1), self.half_width)
        edges = np.concatenate([-end, inner, end], axis=-1)
        half_widths = np.diff(edges)[..., None] / 2
        nodes, weights = roots_legendre(48)
        x = edges[..., :-1, None] + half_widths * (nodes + 1)
        return x, half_widths * weights * self.density(x)

    def compute_tail_mean(self, boundary: float) -> float:
        """Return E[x | x > boundary]."""
        x, mass = self.build_quadrature(np.array([boundary]))
        return float(np.average(x[1], weights=mass[1]))
