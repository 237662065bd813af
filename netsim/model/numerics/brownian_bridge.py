"""The noise of one step at a time inside it, as a pure function of that time.

So all traces sample the same path, whatever their spacing and whatever else is recorded. The path
is fixed at round times first: at multiples of 1, then of 0.5, 0.1, 0.05 and so on, each given its
neighbours. Sample times are mostly round, and so need few random numbers.
"""

import math
from typing import NamedTuple

from netsim.model.numerics.linear_sde import (
    LinearSDE,
    compute_covariances,
    compute_decay_factor,
    compute_joint_noise,
    convolve_two_decays,
    integrate_decay,
)
from netsim.model.rng import draw_normal, hash64

type JointNoise = tuple[float, float]
"""What unit noise has added to m and to c, in the notation of `linear_sde`."""


class Step(NamedTuple):
    """One step of a weight or an activation, with all that determines the path inside it."""

    start: float
    end: float
    sde: LinearSDE
    final_noise: JointNoise
    has_contribution: bool
    contribution_decay: float
    key: int


def compute_noise_at(step: Step, time: float) -> JointNoise:
    """Return the noise at `time`, given that it is 0 at the start of `step`."""
    start, end = step.start, step.end
    start_noise, end_noise = (0.0, 0.0), step.final_noise
    key = step.key
    resolution = 1e-15 * max(abs(start), abs(end))
    if time >= end - resolution:
        return end_noise
    numerator = denominator = 1.0  # powers of ten, whose ratio is the spacing of the points
    while numerator < end - start:
        numerator *= 10
    while numerator / denominator > 10 * (end - start):
        denominator *= 10
    stride = 10  # in tenths of the spacing
    draw_count = 0
    while time > start + resolution:
        index = math.floor(start * denominator / numerator * 10 / stride) * stride
        while True:
            point = index * numerator / (10 * denominator)
            index += stride
            if point >= end - resolution:
                break
            if point > start + resolution:
                draw_count += 1
                point_key = hash64(key, index + 1_000_003 * draw_count)
                noise = _draw_bridge_point(
                    step, start_noise, end_noise, point - start, end - point, point_key
                )
                if point > time + resolution:
                    end = point
                    end_noise = noise
                    break
                start = point
                start_noise = noise
                key = point_key
                draw_count = 0
                if time <= start + resolution:
                    return start_noise
        if stride == 10:
            stride = 5
        else:
            stride = 10
            denominator *= 10
        if end - start < 4 * resolution:
            break
    return start_noise


def _draw_bridge_point(
    step: Step, start: JointNoise, end: JointNoise, elapsed: float, remaining: float, key: int
) -> JointNoise:
    """Return the noise `elapsed` after the noise `start`, and `remaining` before `end`."""
    if step.has_contribution:
        return _draw_joint_bridge_point(step, start, end, elapsed, remaining, key)
    decay = step.sde.decay
    before = integrate_decay(2 * decay, elapsed)
    after = integrate_decay(2 * decay, remaining)
    total = integrate_decay(2 * decay, elapsed + remaining)
    weighted_sum = (
        compute_decay_factor(decay, elapsed) * after * start[0]
        + compute_decay_factor(decay, remaining) * before * end[0]
    )
    return weighted_sum / total + math.sqrt(before / total * after) * draw_normal(key, 0), 0.0


def _draw_joint_bridge_point(
    step: Step, start: JointNoise, end: JointNoise, elapsed: float, remaining: float, key: int
) -> JointNoise:
    """Draw an unconditioned path from `start`, and correct it by its residual at `end`."""
    decay, contribution_decay = step.sde.decay, step.contribution_decay
    middle = _draw_unconditioned(step, start, elapsed, key, 0)
    last = _draw_unconditioned(step, middle, remaining, key, 2)
    residual, contribution_residual = end[0] - last[0], end[1] - last[1]
    a, b, c = compute_covariances(decay, contribution_decay, elapsed + remaining)
    determinant = a * c - b * b
    if not determinant > 0:
        return middle
    # (u, v) solves [[a, b], [b, c]] (u, v) = residuals, and is then propagated back to the point.
    u = (c * residual - b * contribution_residual) / determinant
    v = (a * contribution_residual - b * residual) / determinant
    coupling = convolve_two_decays(contribution_decay, decay, remaining)
    u = compute_decay_factor(decay, remaining) * u + coupling * v
    v = compute_decay_factor(contribution_decay, remaining) * v
    a, b, c = compute_covariances(decay, contribution_decay, elapsed)
    return middle[0] + a * u + b * v, middle[1] + b * u + c * v


def _draw_unconditioned(
    step: Step, start: JointNoise, duration: float, key: int, index: int
) -> JointNoise:
    decay, contribution_decay = step.sde.decay, step.contribution_decay
    noise, contribution_noise = compute_joint_noise(
        decay, contribution_decay, duration, draw_normal(key, index), draw_normal(key, index + 1)
    )
    contribution = (
        compute_decay_factor(contribution_decay, duration) * start[1]
        + convolve_two_decays(contribution_decay, decay, duration) * start[0]
    )
    mean = compute_decay_factor(decay, duration) * start[0]
    return mean + noise, contribution + contribution_noise
