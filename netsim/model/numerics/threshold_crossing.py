"""The time at which the solution of a linear SDE reaches a threshold, and lower bounds on it."""

import math

from netsim.model.numerics.linear_sde import LinearSDE, compute_decay_factor, compute_mean

MAX_SEARCH_TIME_CONSTANTS = 0.1  # an arrival mostly comes before a crossing that is further away
MAX_SEARCH_STEPS = 100


def compute_time_to_displacement(displacement: float, initial_slope: float, decay: float) -> float:
    """Return the time t at which initial_slope * (1 - exp(-decay * t)) / decay is `displacement`.

    Return `math.inf` if the trajectory converges before it gets there.
    """
    if not initial_slope or abs(displacement) == math.inf:
        return math.inf
    fraction = decay * displacement / initial_slope
    if fraction >= 1:
        return math.inf
    if abs(fraction) < 1e-6:
        return displacement / initial_slope * (1 + fraction / 2)
    return -math.log(1 - fraction) / decay


def compute_time_to_distance(distance: float, speed: float, noise: float) -> float:
    """Return the time t at which speed * t + 3 * noise * sqrt(t) is `distance`."""
    if distance == math.inf or not (speed or noise):
        return math.inf
    denominator = 3 * noise + math.sqrt(9 * noise * noise + 4 * speed * distance)
    root = 2 * distance / denominator if denominator else 0.0
    return root * root


def find_crossing(
    initial_value: float, sde: LinearSDE, threshold: float, start: float
) -> tuple[float, bool]:
    """Return the time at which a noiseless path first reaches `threshold`, and whether it does.

    Each step goes only as far as the path is certain to stay below, so none passes a crossing,
    however brief. If the crossing is distant or tangential, the time is only a lower bound.
    """
    elapsed = 0.0
    for _ in range(MAX_SEARCH_STEPS):
        value = compute_mean(initial_value, sde, elapsed)
        forcing = sde.forcing * compute_decay_factor(sde.forcing_decay, elapsed)
        distance = threshold - value
        max_drive = sde.drive + max(forcing, 0.0)
        if distance > 0 and max_drive <= sde.decay * threshold:
            return math.inf, False
        step = 0.0
        if distance > 0:
            max_slope = max_drive - sde.decay * (value if sde.decay >= 0 else threshold)
            step = compute_time_to_displacement(distance, max_slope, max(sde.decay, 0.0))
            slope = sde.drive - sde.decay * value + forcing
            if slope > 0 and forcing < 0 <= sde.decay:
                curvature = -sde.forcing_decay * forcing
                root = math.sqrt(slope * slope + 2 * curvature * distance)
                step = max(step, 2 * distance / (slope + root))
        if start + (elapsed + step) == start + elapsed:
            return start + elapsed, True
        elapsed += step
        if elapsed * sde.decay > MAX_SEARCH_TIME_CONSTANTS:
            break
    return start + elapsed, False
