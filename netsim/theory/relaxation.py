"""The moments and vibration of one noisy weight under constant signals (Kosko, 4-92 to 4-95).

    dm = (drive - decay * m) dt + noise dB

With a = decay and E(a, t) = (1 - exp(-a t)) / a, which is t at a = 0, the weight is normal at
every time. Its drift is f = drive - decay * m.
"""

from collections.abc import Sequence

import numpy as np

from netsim.theory import domain
from netsim.theory.domain import Values
from netsim.theory.integrals import convolve_decays, integrate_decay


def weight_mean(time: Values, *, drive: Values, decay: float, start: Values = 0.0) -> Values:
    """Return E[m] = start + (drive - decay * start) E(a, time), which tends to drive / decay.

    Here a = decay and E(a, t) = (1 - exp(-a t)) / a.

    Parameters
    ----------
    time : float or ndarray
        Time since the start, in simulated units.
    drive : float or ndarray
        Constant input, such as pre * post, in weight per unit of time.
    decay : float
        Decay rate of the weight, per unit of time.
    start : float or ndarray, default 0.0
        Weight at time 0.

    Returns
    -------
    float or ndarray
        The mean weight.
    """
    domain.check_non_negative(time=time)
    domain.check_finite(drive=drive, decay=decay, start=start)
    return start + (drive - decay * start) * integrate_decay(decay, time)


def weight_variance(time: Values = np.inf, *, decay: float, noise: Values) -> Values:
    """Return Var[m] = noise**2 E(2a, time), for a known initial weight.

    Here a = decay and E(a, t) = (1 - exp(-a t)) / a. A weight with no decay, such as that of a
    competitor that never wins, has the variance noise**2 * time.

    Parameters
    ----------
    time : float or ndarray, default np.inf
        Time since the start, in simulated units. Infinity gives the stationary variance, noise**2 /
        (2 * decay).
    decay : float
        Decay rate of the weight, per unit of time.
    noise : float or ndarray
        Amplitude of the Brownian weight noise, in weight per square root of time.

    Returns
    -------
    float or ndarray
        The variance of the weight.
    """
    domain.check_non_negative(time=time, noise=noise)
    domain.check_finite(decay=decay)
    return noise**2 * integrate_decay(2 * decay, time)


def mean_square_drift(
    time: Values, *, drive: float, decay: float, noise: float, start: float = 0.0
) -> Values:
    """Return E[f**2] for the drift f = drive - decay * m.

    It relaxes at the rate 2 * decay, and tends to decay * noise**2 / 2, not to 0.

    Parameters
    ----------
    time : float or ndarray
        Time since the start, in simulated units.
    drive : float
        Constant input, such as pre * post, in weight per unit of time.
    decay : float
        Decay rate of the weight, per unit of time.
    noise : float
        Amplitude of the Brownian weight noise, in weight per square root of time.
    start : float, default 0.0
        Weight at time 0.

    Returns
    -------
    float or ndarray
        The mean squared drift, in squared weight per squared unit of time.
    """
    mean = weight_mean(time, drive=drive, decay=decay, start=start)
    return (drive - decay * mean) ** 2 + decay**2 * weight_variance(time, decay=decay, noise=noise)


def noise_floor(step: Values, *, decay: float, noise: Values) -> Values:
    """Return noise**2 E(2a, step) / step, the lower bound of E[dm**2] / step.

    Here a = decay and E(a, t) = (1 - exp(-a t)) / a. This is the lemma (4-95) at a finite step. The
    bound reaches the book's noise**2 only as `step` tends to 0: at any finite step, the vibration
    of a stationary synapse is below noise**2.

    Parameters
    ----------
    step : float or ndarray
        Interval over which the weight change dm is measured, in simulated units.
    decay : float
        Decay rate of the weight, per unit of time.
    noise : float or ndarray
        Amplitude of the Brownian weight noise, in weight per square root of time.

    Returns
    -------
    float or ndarray
        The bound, in squared weight per unit of time.
    """
    domain.check_positive(step=step)
    return weight_variance(step, decay=decay, noise=noise) / step


def vibration(step: Values, *, decay: float, noise: float, square_drift: Values) -> Values:
    """Return E[dm**2] / step = noise_floor + E[f**2] E(a, step)**2 / step, for constant signals.

    Here a = decay and E(a, t) = (1 - exp(-a t)) / a.

    Parameters
    ----------
    step : float or ndarray
        Interval over which the weight change dm is measured, in simulated units.
    decay : float
        Decay rate of the weight, per unit of time.
    noise : float
        Amplitude of the Brownian weight noise, in weight per square root of time.
    square_drift : float or ndarray
        E[f**2] at the start of the step, as returned by `mean_square_drift`.

    Returns
    -------
    float or ndarray
        The vibration, in squared weight per unit of time.
    """
    domain.check_non_negative(square_drift=square_drift)
    floor = noise_floor(step, decay=decay, noise=noise)
    return floor + square_drift * integrate_decay(decay, step) ** 2 / step


def stationary_vibration(
    step: Values, *, decay: float, noise: float, rates: Sequence[float] = ()
) -> Values:
    """Return E[dm**2] / step for a stationary weight driven by a product of telegraphs.

    With a = decay, k = 2 * sum(rates), h = step and E(a, t) = (1 - exp(-a t)) / a, the weight's
    autocovariance gives

        E[dm**2] = noise**2 E(a, h) + 2 (E(a, h) - (exp(-a h) - exp(-k h)) / (k - a)) / (a + k)

    Parameters
    ----------
    step : float or ndarray
        Interval over which the weight change dm is measured, in simulated units.
    decay : float
        Decay rate of the weight, per unit of time.
    noise : float
        Amplitude of the Brownian weight noise, in weight per square root of time.
    rates : sequence of float, default ()
        Flip rates of the independent telegraphs, per unit of time. With none, the drive is
        constant.

    Returns
    -------
    float or ndarray
        The vibration, in squared weight per unit of time.
    """
    domain.check_positive(step=step, decay=decay)
    domain.check_non_negative(noise=noise, rates=rates)
    k = 2 * sum(rates)
    decay_integral = integrate_decay(decay, step)
    return (
        noise**2 * decay_integral
        + 2 * (decay_integral - convolve_decays(decay, k, step)) / (decay + k)
    ) / step
