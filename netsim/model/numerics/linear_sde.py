"""The exact Gaussian step of a linear SDE for m, alone and with a leaky integrator c behind it.

    dm = (drive - decay * m + forcing * exp(-forcing_decay * t)) dt + noise dB
    dc = (m - contribution_decay * c) dt

For a synapse, m is its weight, and c times the held value is its contribution to an activation.
"""

import math
from typing import NamedTuple

from netsim.model.inlining import inline

MAX_PADE_EXPONENT = 3.0
MAX_EXPONENT = 709.0  # beyond it Python's exp raises, where compiled code returns infinity


class LinearSDE(NamedTuple):
    """The coefficients of the equation for m."""

    decay: float
    drive: float
    noise: float
    forcing: float
    forcing_decay: float


CONSTANT_SDE = LinearSDE(0.0, 0.0, 0.0, 0.0, 0.0)


def compute_decay_factor(rate: float, duration: float) -> float:
    """Return exp(-rate * duration), without overflow."""
    return math.exp(min(-rate * duration, MAX_EXPONENT))


@inline
def integrate_decay(decay: float, duration: float) -> float:
    """Return (1 - exp(-decay * duration)) / decay, which is `duration` if `decay` is 0."""
    if not decay:
        return duration
    exponent = -decay * duration
    if abs(exponent) < MAX_PADE_EXPONENT:
        return integrate_decay_pade(decay, duration)
    return (1 - math.exp(exponent)) / decay if exponent < MAX_EXPONENT else math.inf


@inline
def integrate_decay_pade(decay: float, duration: float) -> float:
    """Return `integrate_decay` for |decay * duration| < 3, in arithmetic that vectorizes.

    The [10/10] Pade approximant of exp(-x), (even - x * odd) / (even + x * odd), is exact to
    rounding error there.
    """
    x = decay * duration
    y = x * x
    even = 670442572800.0 + y * (
        79394515200.0 + y * (1210809600.0 + y * (5045040.0 + y * (5940.0 + y)))
    )
    odd = 335221286400.0 + y * (11762150400.0 + y * (90810720.0 + y * (205920.0 + y * 110.0)))
    return duration * (2.0 * odd / (even + x * odd))


@inline
def compute_step_coefficients(
    decay: float, drive: float, noise: float, decay_integral: float, normal: float
) -> tuple[float, float]:
    """Return (factor, offset) such that a step takes m to factor * m + offset.

    `decay_integral` is `integrate_decay` over the step, and `normal` a standard normal variate.
    The mean is m + (drive - decay * m) * decay_integral, and the variance is
    noise**2 * integrate_decay(2 * decay, duration).
    """
    unit_variance = decay_integral * (1.0 - 0.5 * decay * decay_integral)
    deviation = noise * math.sqrt(unit_variance) * normal if noise else 0.0
    return 1.0 - decay * decay_integral, drive * decay_integral + deviation


@inline
def step_unforced(
    value: float, decay: float, drive: float, noise: float, duration: float, normal: float
) -> float:
    """Return m after `duration`, from `value` and without forcing."""
    decay_integral = integrate_decay(decay, duration)
    factor, offset = compute_step_coefficients(decay, drive, noise, decay_integral, normal)
    return factor * value + offset


@inline
def convolve_two_decays(first_rate: float, second_rate: float, duration: float) -> float:
    """Return the convolution of exp(-first_rate * t) and exp(-second_rate * t) at `duration`."""
    # The integral is symmetric in the two rates, and this order cannot overflow needlessly.
    slower, faster = min(first_rate, second_rate), max(first_rate, second_rate)
    factor = math.exp(min(-slower * duration, MAX_EXPONENT))
    return factor * integrate_decay(faster - slower, duration)


@inline
def step_sde(value: float, sde: LinearSDE, duration: float, normal: float) -> float:
    """Return m after `duration`, from `value`, given the standard normal variate `normal`."""
    value = step_unforced(value, sde.decay, sde.drive, sde.noise, duration, normal)
    if sde.forcing:
        return value + sde.forcing * convolve_two_decays(sde.decay, sde.forcing_decay, duration)
    return value


def compute_mean(value: float, sde: LinearSDE, duration: float) -> float:
    """Return the mean of m after `duration`, from `value`."""
    noiseless = LinearSDE(sde.decay, sde.drive, 0.0, sde.forcing, sde.forcing_decay)
    return step_sde(value, noiseless, duration, 0.0)


def compute_mean_contribution(
    weight: float, sde: LinearSDE, contribution_decay: float, duration: float
) -> float:
    """Return the mean of c after `duration`, from c = 0 and m = `weight`."""
    total = weight * convolve_two_decays(contribution_decay, sde.decay, duration)
    if sde.drive:
        total += sde.drive * _convolve_three_decays(contribution_decay, sde.decay, 0.0, duration)
    if sde.forcing:
        total += sde.forcing * _convolve_three_decays(
            contribution_decay, sde.decay, sde.forcing_decay, duration
        )
    return total


def compute_covariances(
    decay: float, contribution_decay: float, duration: float
) -> tuple[float, float, float]:
    """Return the variance of m, its covariance with c, and the variance of c, under unit noise."""
    a, b, c = _sort_three(2 * contribution_decay, contribution_decay + decay, 2 * decay)
    lowest = min(a, 0.0)
    x, y, z = _sort_three(max(a, 0.0) - lowest, b - lowest, c - lowest)
    scale = 2 * compute_decay_factor(lowest, duration) * duration * duration * duration
    return (
        integrate_decay(2 * decay, duration),
        _convolve_three_decays(contribution_decay + decay, 2 * decay, 0.0, duration),
        scale * _compute_third_difference(x * duration, y * duration, z * duration),
    )


def compute_joint_noise(
    decay: float, contribution_decay: float, duration: float, normal: float, other_normal: float
) -> tuple[float, float]:
    """Return what unit noise adds to m and to c, given two independent normal variates."""
    variance, covariance, contribution_variance = compute_covariances(
        decay, contribution_decay, duration
    )
    correlated_sd = covariance / math.sqrt(variance)
    independent_sd = math.sqrt(max(contribution_variance - correlated_sd * correlated_sd, 0.0))
    return math.sqrt(variance) * normal, correlated_sd * normal + independent_sd * other_normal


def _convolve_three_decays(first: float, second: float, third: float, duration: float) -> float:
    """Return the convolution of three exponentials with these decay rates, which may be equal."""
    a, b, c = _sort_three(first, second, third)
    difference = _compute_second_difference((b - a) * duration, (c - a) * duration)
    return compute_decay_factor(a, duration) * duration * duration * difference


def _sort_three(a: float, b: float, c: float) -> tuple[float, float, float]:
    low, high = min(a, b), max(a, b)
    return min(low, c), max(low, min(high, c)), max(high, c)


def _compute_second_difference(x: float, y: float) -> float:
    """Return the divided difference of exp(-t) at 0 <= x <= y. Small rates would cancel."""
    if y < 1:
        return _sum_difference_series(0.0, x, y, 2)
    return (integrate_decay(x, 1.0) - math.exp(-x) * integrate_decay(y - x, 1.0)) / y


def _compute_third_difference(x: float, y: float, z: float) -> float:
    if z < 1:
        return _sum_difference_series(x, y, z, 3)
    shifted = math.exp(-x) * _compute_second_difference(y - x, z - x)
    return (_compute_second_difference(x, y) - shifted) / z


def _sum_difference_series(x: float, y: float, z: float, order: int) -> float:
    """Return the sum over k of (-1)**k / (k + order)! times all products of k of the rates."""
    products_x = products_xy = products_xyz = 1.0
    total = factor = 0.5 if order == 2 else 1 / 6
    while abs(factor * products_xyz) > 1e-17:
        order += 1
        products_x *= x
        products_xy = products_xy * y + products_x
        products_xyz = products_xyz * z + products_xy
        factor /= -order
        total += factor * products_xyz
    return total
