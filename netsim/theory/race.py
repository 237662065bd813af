"""Win probabilities in a race under timing noise, and the probability of multiple winners.

Competitor j is scheduled to fire at latencies[j] plus independent noise of one of two shapes:

- "normal", with standard deviation `jitter`;
- "gumbel", which *subtracts* `jitter` times a standard Gumbel variable.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logsumexp, ndtr

from netsim.errors import InputError
from netsim.theory import domain
from netsim.theory.integrals import compute_normal_density

type Shape = Literal["normal", "gumbel"]


def win_probabilities(
    latencies: ArrayLike, *, jitter: float, shape: Shape = "normal"
) -> np.ndarray:
    """Return each competitor's probability of firing first.

    Gumbel noise gives softmax(-latencies / jitter). Normal noise gives, with d the latencies,

        P(i) = integral of pdf(u) * product over j != i of Phi((d[j] - d[i]) / jitter - u) du

    Parameters
    ----------
    latencies : array_like of shape (competitors,)
        Noiseless firing times of two or more competitors, in simulated units.
    jitter : float
        Scale of the timing noise, in simulated units. It must be above 0.
    shape : {"normal", "gumbel"}, default "normal"
        "normal" adds noise with the standard deviation `jitter`. "gumbel" subtracts `jitter` times
        a standard Gumbel variable.

    Returns
    -------
    ndarray of shape (competitors,)
        The probabilities, which sum to 1.
    """
    return _compute_margin_probabilities(latencies, jitter, shape, min_margin=0.0)


def multi_winner_probability(
    latencies: ArrayLike,
    *,
    jitter: float,
    delay: float = 0.0,
    loss: float = 0.0,
    shape: Shape = "normal",
) -> float:
    """Return the probability that more than one of K competitors fires.

        1 - (1 - loss)**(K - 1) * P(the first precedes the second by more than `delay`)

    Parameters
    ----------
    latencies : array_like of shape (competitors,)
        Noiseless firing times of two or more competitors, in simulated units.
    jitter : float
        Scale of the timing noise, in simulated units. It must be above 0.
    delay : float, default 0.0
        Inhibition delay, in simulated units.
    loss : float, default 0.0
        Probability that the inhibitory spike is lost, independently for each competitor.
    shape : {"normal", "gumbel"}, default "normal"
        "normal" adds noise with the standard deviation `jitter`. "gumbel" subtracts `jitter` times
        a standard Gumbel variable.

    Returns
    -------
    float
        The probability of two or more winners.
    """
    domain.check_non_negative(delay=delay)
    domain.check_probability(loss=loss)
    margin_probabilities = _compute_margin_probabilities(latencies, jitter, shape, min_margin=delay)
    delivery_probability = (1 - loss) ** (len(margin_probabilities) - 1)
    return max(0.0, float(1 - delivery_probability * margin_probabilities.sum()))


def _compute_margin_probabilities(
    latencies: ArrayLike, jitter: float, shape: Shape, min_margin: float
) -> np.ndarray:
    """Return each competitor's probability of preceding all others by more than `min_margin`."""
    domain.check_finite(latencies=latencies)
    domain.check_positive(jitter=jitter)
    domain.check_choice(("normal", "gumbel"), shape=shape)
    firing_times = np.asarray(latencies, dtype=float)
    if firing_times.ndim != 1 or len(firing_times) < 2:
        raise InputError(
            f"latencies must have shape (n,) for two or more competitors, not {firing_times.shape}."
        )
    compute_probability = (
        _compute_normal_win_probability if shape == "normal" else _compute_gumbel_win_probability
    )
    probabilities = np.empty(len(firing_times))
    for i, time in enumerate(firing_times):
        margins = np.delete(firing_times, i) - time - min_margin
        probabilities[i] = compute_probability(margins / jitter)
    return probabilities


def _compute_normal_win_probability(margins: np.ndarray) -> float:
    noise = np.linspace(-9, 9, 181)
    conditional_probability = ndtr(margins[:, None] - noise).prod(axis=0)
    return float(np.trapezoid(compute_normal_density(noise) * conditional_probability, noise))


def _compute_gumbel_win_probability(margins: np.ndarray) -> float:
    return float(expit(-logsumexp(-margins)))
