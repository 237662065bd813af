"""Hebbian learning of telegraph signals, over faulty links, and of pattern pairs.

    dm = (pre * post - decay * m) dt + noise dB

The stationary mean is E[pre * post] / decay. A telegraph that flips at `rate` has the
autocorrelation exp(-2 * rate * lag).
"""

from collections.abc import Sequence

import numpy as np
from scipy.integrate import quad
from scipy.special import ndtr

from netsim.theory import domain
from netsim.theory.domain import Values
from netsim.theory.integrals import convolve_decays, integrate_decay
from netsim.theory.relaxation import weight_variance


def telegraph_variance(rates: Sequence[float], *, decay: float, noise: float) -> float:
    """Return the stationary variance of a weight driven by a product of independent telegraphs.

        noise**2 / (2 decay) + 1 / (decay * (decay + 2 * sum(rates)))

    The mean is 0. Fixed delays have no effect, since the signals are independent.

    Parameters
    ----------
    rates : sequence of float
        Flip rates of the telegraphs, per unit of time. Pass one rate if the other signal is a
        constant +1 or -1.
    decay : float
        Decay rate of the weight, per unit of time.
    noise : float
        Amplitude of the Brownian weight noise, in weight per square root of time.

    Returns
    -------
    float
        The variance of the weight.
    """
    total_rate = float(np.sum(rates))
    domain.check_non_negative(rates=rates)
    domain.check_positive(decay=decay, **{"the sum of rates": total_rate})
    return float(weight_variance(decay=decay, noise=noise) + 1 / (decay * (decay + 2 * total_rate)))


def link_correlation(*, rate: float, delay: Values = 0.0, loss: Values = 0.0) -> Values:
    """Return the correlation between a telegraph and its value as received over a link.

        exp(-2 * rate * delay) * (1 - loss) / (1 + loss)

    The second factor is E[(-1)**n], where the geometric variable n counts the flips lost since the
    last delivered one.

    Parameters
    ----------
    rate : float
        Flip rate of the telegraph, per unit of time.
    delay : float or ndarray, default 0.0
        Fixed delay of the link, in simulated units.
    loss : float or ndarray, default 0.0
        Probability that the link loses a signal.

    Returns
    -------
    float or ndarray
        The correlation coefficient.
    """
    domain.check_positive(rate=rate)
    domain.check_non_negative(delay=delay)
    domain.check_probability(loss=loss)
    return np.exp(-2 * rate * delay) * (1 - loss) / (1 + loss)


def exponential_link_correlation(*, rate: float, mean_delay: Values, loss: Values = 0.0) -> Values:
    """Return `link_correlation` for exponential delays, when overtaken values are dropped.

    A flip of age u has arrived with probability F(u) = (1 - loss) (1 - exp(-u / mean_delay)). The
    newest delivered flip sets the received value, and each later flip inverts the source:

        integral of rate F(u) exp(-2 rate u + rate G(u)) du,  G(u) = integral of F from 0 to u

    Parameters
    ----------
    rate : float
        Flip rate of the telegraph, per unit of time.
    mean_delay : float or ndarray
        Mean of the exponential delay, in simulated units.
    loss : float or ndarray, default 0.0
        Probability that the link loses a signal.

    Returns
    -------
    float or ndarray
        The correlation coefficient.
    """
    domain.check_positive(rate=rate)
    domain.check_non_negative(mean_delay=mean_delay)
    domain.check_probability(loss=loss)

    def compute_correlation(scaled_delay: float, delivery_probability: float) -> float:
        # Integrated by parts, in units of 1 / rate, so that the integrand stays smooth for short
        # delays.
        def integrand(age: float) -> Values:
            return np.exp(
                -2 * age
                + delivery_probability
                * (age - (integrate_decay(1 / scaled_delay, age) if scaled_delay else 0.0))
            )

        return 2 * quad(integrand, 0, np.inf)[0] - 1

    return np.vectorize(compute_correlation, otypes=[float])(rate * mean_delay, 1 - loss)[()]


def velocity_correlation(*, rate: float, delay: Values = 0.0) -> Values:
    """Return the mean drive of a pulse-coded differential Hebbian synapse on a delayed telegraph.

    Each end computes the velocity S' = x - S of the signal x that it receives. With k = 2 * rate,

        E[S'(t) S'(t - delay)] = (k**2 exp(-k delay) - k exp(-delay)) / (k**2 - 1)

    Unlike `link_correlation`, it is negative for delays above log(k) / (k - 1).

    Parameters
    ----------
    rate : float
        Flip rate of the telegraph, per unit of time.
    delay : float or ndarray, default 0.0
        Fixed delay of the link, in simulated units.

    Returns
    -------
    float or ndarray
        The mean product of the two velocities.
    """
    domain.check_positive(rate=rate)
    domain.check_non_negative(delay=delay)
    k = 2 * rate
    return k / (k + 1) * (np.exp(-k * delay) - convolve_decays(1.0, k, delay))


def recency_weights(pairs: int, *, hold: float, decay: float) -> np.ndarray:
    """Return each pair's coefficient in the weights after sequential presentation (Kosko, 4-133).

        w[k] = exp(-decay * hold * k) * (1 - exp(-decay * hold)) / decay

    Parameters
    ----------
    pairs : int
        Number of pattern pairs presented.
    hold : float
        Duration of each presentation, in simulated units.
    decay : float
        Decay rate of the weight, per unit of time.

    Returns
    -------
    ndarray of shape (pairs,)
        The coefficients. Index 0 is the most recent pair.
    """
    domain.check_integer(1, pairs=pairs)
    domain.check_positive(hold=hold)
    domain.check_non_negative(decay=decay)
    return integrate_decay(decay, hold) * np.exp(-decay * hold * np.arange(pairs))


def recall_error(
    pairs: int, *, inputs: int, hold: float, decay: float, noise: float = 0.0, flipped: float = 0.0
) -> np.ndarray:
    """Return each pair's bit error rate in one pass of recall.

    The pairs are random and bipolar, and the initial weights are 0. With w the `recency_weights`
    and V the `weight_variance`,

        Phi(-(1 - 2 flipped) w[k] sqrt(inputs / (sum of the other w**2 + V)))

    This treats crosstalk as normal, which needs a few dozen inputs.

    Parameters
    ----------
    pairs : int
        Number of pattern pairs presented.
    inputs : int
        Number of bits in a cue.
    hold : float
        Duration of each presentation, in simulated units.
    decay : float
        Decay rate of the weight, per unit of time.
    noise : float, default 0.0
        Amplitude of the Brownian weight noise, in weight per square root of time.
    flipped : float, default 0.0
        Fraction of the cue's bits that are inverted.

    Returns
    -------
    ndarray of shape (pairs,)
        The probability that a recalled bit is wrong. Index 0 is the most recent pair.
    """
    domain.check_integer(1, inputs=inputs)
    domain.check_probability(flipped=flipped)
    w = recency_weights(pairs, hold=hold, decay=decay)
    crosstalk = w @ w - w * w + weight_variance(pairs * hold, decay=decay, noise=noise)
    crosstalk_sd = np.sqrt(np.maximum(crosstalk, np.finfo(float).tiny))
    return ndtr(-(1 - 2 * flipped) * w * np.sqrt(inputs) / crosstalk_sd)
