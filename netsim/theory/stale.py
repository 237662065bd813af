"""Stability of learning from an error that was computed with stale weights.

    m[k + 1] = m[k] + gain * (x[k] - m[k - staleness])

Staleness is counted in the prototype's own updates. The limit holds only when the error term is
stale: if just the choice of winner is, any gain up to 1 keeps m among the data.
"""

import numpy as np

from netsim.theory import domain
from netsim.theory.domain import Values


def critical_gain(staleness: Values) -> Values:
    """Return 2 sin(pi / (4 staleness + 2)), the gain at and above which the weights diverge.

    At that gain, a root of z**(staleness + 1) - z**staleness + gain reaches the unit circle.

    Parameters
    ----------
    staleness : int or ndarray
        Age of the weight in the error term, in updates of that prototype.

    Returns
    -------
    float or ndarray
        The dimensionless critical gain.
    """
    domain.check_integer(0, staleness=staleness)
    return 2 * np.sin(np.pi / (4 * staleness + 2))


def stale_variance(gain: Values, *, staleness: Values, cell_variance: float = 1.0) -> Values:
    """Return the stationary variance of a weight m that learns from stale errors.

        cell_variance * tan(a) (1 + sin(b)) / cos(b),  a = asin(gain / 2),  b = (2 staleness + 1) a

    Parameters
    ----------
    gain : float or ndarray
        Fraction of the error that one update removes.
    staleness : int or ndarray
        Age of the weight in the error term, in updates of that prototype.
    cell_variance : float, default 1.0
        Variance of the independent samples x, in squared data units.

    Returns
    -------
    float or ndarray
        The variance in squared data units, or infinity at and above the `critical_gain`.
    """
    domain.check_positive(gain=gain)
    domain.check_non_negative(cell_variance=cell_variance)
    is_stable = gain < critical_gain(staleness)
    a = np.arcsin(np.where(is_stable, gain / 2, 0.0))
    b = (2 * staleness + 1) * a
    return np.where(is_stable, cell_variance * np.tan(a) * (1 + np.sin(b)) / np.cos(b), np.inf)[()]
