"""The fixed points of competitive learning, and the prototypes' variance about them.

The winner moves by m += gain * (x - m), on independent samples x.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_continuous_lyapunov
from scipy.optimize import root
from scipy.special import erf, ndtri

from netsim.theory import domain
from netsim.theory.domain import Values
from netsim.theory.integrals import Source, SourceName
from netsim.theory.relaxation import weight_variance


def competitive_variance(
    gain: Values,
    *,
    cell_variance: Values,
    win_probability: Values = 1.0,
    noise: float = 0.0,
    period: float = 1.0,
) -> Values:
    """Return a prototype's variance per coordinate, about the centroid of a fixed cell.

        (gain**2 cell_variance + noise**2 period / win_probability) / (gain (2 - gain))

    The prototype is read just before a sample. Adjacent cells move with their prototypes, which
    increases the variance: see `LloydMax.variances`.

    Parameters
    ----------
    gain : float or ndarray
        Fraction of the error that one win removes, above 0 and below 2.
    cell_variance : float or ndarray
        Variance of the samples in the prototype's cell, in squared data units.
    win_probability : float or ndarray, default 1.0
        Probability that the prototype wins a trial.
    noise : float, default 0.0
        Amplitude of the Brownian weight noise, in weight per square root of time.
    period : float, default 1.0
        Interval between samples, in simulated units: exact, or the mean of a Poisson process.

    Returns
    -------
    float or ndarray
        The variance, in squared data units.
    """
    domain.check_non_negative(noise=noise, period=period)
    return _solve_stationary_variance(
        gain, cell_variance, win_probability, noise**2 * period, noise**2 * period
    )


def gated_variance(
    rate: float,
    *,
    hold: float,
    period: float,
    cell_variance: Values,
    win_probability: Values = 1.0,
    noise: float = 0.0,
) -> Values:
    """Return `competitive_variance` for the random linear competitive law in continuous time.

        dm = rate * S * (x - m) dt + noise dB

    The winner's signal S is 1 for the last `hold` of each `period`, so one win has the gain 1 -
    exp(-rate * hold), and damps the noise of that period. The prototype is read at the end of a
    period.

    Parameters
    ----------
    rate : float
        Learning rate, per unit of time.
    hold : float
        Duration of the winner's pulse, in simulated units. At most `period`.
    period : float
        Interval between samples, in simulated units.
    cell_variance : float or ndarray
        Variance of the samples in the prototype's cell, in squared data units.
    win_probability : float or ndarray, default 1.0
        Probability that the prototype wins a trial.
    noise : float, default 0.0
        Amplitude of the Brownian weight noise, in weight per square root of time.

    Returns
    -------
    float or ndarray
        The variance, in squared data units.
    """
    domain.check_positive(rate=rate, hold=hold, period=period)
    domain.check_condition(f"at most the period, {period}", lambda x: x <= period, hold=hold)
    retention = np.exp(-rate * hold)
    noise_variance_on_win = (retention * noise) ** 2 * (period - hold) + weight_variance(
        hold, decay=rate, noise=noise
    )
    return _solve_stationary_variance(
        1 - retention, cell_variance, win_probability, noise_variance_on_win, noise**2 * period
    )


def covariance_bias(gain: Values, *, after_update: bool = False) -> Values:
    """Return the ratio of the winner's mean of (x - m)(x - m)' to the covariance of its cell.

    The ratio is 2 / (2 - gain), because m fluctuates too. It assumes a fixed cell and no weight
    noise.

    Parameters
    ----------
    gain : float or ndarray
        Fraction of the error that one win removes, above 0 and below 2.
    after_update : bool, default False
        Whether m has already moved towards x, which multiplies the ratio by (1 - gain)**2.

    Returns
    -------
    float or ndarray
        The dimensionless ratio.
    """
    bias_before_update = 1 + competitive_variance(gain, cell_variance=1.0)
    return bias_before_update * (1 - gain) ** 2 if after_update else bias_before_update


def lvq1_offset(mean: Values, *, spread: float = 1.0) -> Values:
    """Return w such that LVQ1's two prototypes converge to -w and +w, outside the class means.

        w = mean / erf(mean / (spread * sqrt(2)))

    The two classes are normal and equally likely. The gain is small, and each prototype starts on
    the side of its own class.

    Parameters
    ----------
    mean : float or ndarray
        The class means are -mean and +mean, in data units.
    spread : float, default 1.0
        Standard deviation of each class, in data units.

    Returns
    -------
    float or ndarray
        The offset w, in data units.
    """
    domain.check_positive(mean=mean, spread=spread)
    return mean / erf(mean / (spread * np.sqrt(2)))


@dataclass(frozen=True, kw_only=True, eq=False)
class LloydMax:
    """The optimal quantizer of a one-dimensional source: each point is its own cell's centroid.

    Attributes
    ----------
    points : ndarray of shape (count,)
        The quantization points in ascending order, in data units.
    win_probabilities : ndarray of shape (count,)
        Probability that a sample falls in each cell.
    cell_variances : ndarray of shape (count,)
        Variance of the samples in each cell, in squared data units.
    stiffness : ndarray of shape (count, count)
        The matrix A for which one sample moves displaced points by -gain * A @ displacement.
    """

    points: np.ndarray
    win_probabilities: np.ndarray
    cell_variances: np.ndarray
    stiffness: np.ndarray

    @property
    def distortion(self) -> float:
        """The mean squared distance from a sample to its nearest point."""
        return float(self.win_probabilities @ self.cell_variances)

    def variances(self, gain: float) -> np.ndarray:
        """Return each point's variance during learning, including the effect of moving boundaries.

        This is the diagonal of V in A V + V A = gain * diag(win_probabilities * cell_variances),
        where A is `stiffness`.

        Parameters
        ----------
        gain : float
            Fraction of the error that one win removes. It must be small.

        Returns
        -------
        ndarray of shape (count,)
            The variances, in squared data units.
        """
        domain.check_positive(gain=gain)
        noise_covariance = np.diag(gain * self.win_probabilities * self.cell_variances)
        return solve_continuous_lyapunov(self.stiffness, noise_covariance).diagonal()

    def relaxation_samples(self, gain: float) -> float:
        """Return the time constant of the slowest mode of displacement.

        Parameters
        ----------
        gain : float
            Fraction of the error that one win removes. It must be small.

        Returns
        -------
        float
            The number of samples in which that mode shrinks by a factor e.
        """
        domain.check_positive(gain=gain)
        return float(1 / (gain * np.linalg.eigvalsh(self.stiffness)[0]))


def lloyd_max(count: int, source: SourceName) -> LloydMax:
    """Return the Lloyd-Max quantizer of a one-dimensional source.

    Parameters
    ----------
    count : int
        Number of quantization points, from 1 to 256.
    source : {"uniform", "normal"}
        The input distribution: uniform on [0, 1], or standard normal.

    Returns
    -------
    LloydMax
        The points and the statistics of their cells.
    """
    domain.check_integer(1, count=count)
    domain.check_condition("at most 256", lambda x: x <= 256, count=count)
    distribution = Source.from_name(source)

    def compute_centroids(points: np.ndarray) -> np.ndarray:
        x, mass = distribution.build_quadrature(_compute_boundaries(points))
        return np.average(x, weights=mass, axis=1)

    # Asymptotically, the density of points is the cube root of the source's density.
    quantiles = (np.arange(count) + 0.5) / count
    initial_points = quantiles - 0.5 if source == "uniform" else np.sqrt(3) * ndtri(quantiles)
    points = root(lambda points: compute_centroids(points) - points, initial_points, tol=1e-12).x
    x, mass = distribution.build_quadrature(_compute_boundaries(points))
    win_probabilities = mass.sum(axis=1)
    # Moving a point shifts its two boundaries by half as much, and with them the centroids of the
    # adjacent cells.
    boundary_coupling = distribution.density(_compute_boundaries(points)) * np.diff(points) / 4
    coupling = np.diag(boundary_coupling, 1) + np.diag(boundary_coupling, -1)
    return LloydMax(
        points=points + distribution.center,
        win_probabilities=win_probabilities,
        cell_variances=np.average((x - points[:, None]) ** 2, weights=mass, axis=1),
        stiffness=np.diag(win_probabilities - coupling.sum(axis=1)) - coupling,
    )


def _compute_boundaries(points: np.ndarray) -> np.ndarray:
    return (points[:-1] + points[1:]) / 2


def _solve_stationary_variance(
    gain: Values,
    cell_variance: Values,
    win_probability: Values,
    noise_variance_on_win: Values,
    noise_variance_on_loss: Values,
) -> Values:
    """Solve for the variance V that one trial leaves unchanged, with p = `win_probability`.

    V = p ((1 - gain)**2 V + gain**2 cell_variance + noise_variance_on_win)
        + (1 - p) (V + noise_variance_on_loss)
    """
    domain.check_condition("above 0 and below 2", lambda x: (x > 0) & (x < 2), gain=gain)
    domain.check_non_negative(cell_variance=cell_variance)
    domain.check_positive(win_probability=win_probability)
    domain.check_probability(win_probability=win_probability)
    losses_per_win = 1 / win_probability - 1
    return (
        gain**2 * cell_variance + noise_variance_on_win + losses_per_win * noise_variance_on_loss
    ) / (gain * (2 - gain))
