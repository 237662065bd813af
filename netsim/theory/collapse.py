"""Prototype collapse: double winners attract two prototypes, which merge at a critical fault.

Two competitors are at -w and +w from the center of a symmetric source: "uniform" on [0, 1] or the
standard "normal". Their latency is the "squared" or "euclidean" distance to the sample, the gain is
small, and every competitor that fires takes a full step. If the right-hand one fires with
probability F(x), its fixed point satisfies

    E[(x - w) F(x)] = 0
"""

from typing import Literal

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr

from netsim.theory import domain
from netsim.theory.integrals import Source, SourceName

type Distance = Literal["squared", "euclidean"]
DISTANCES = ("squared", "euclidean")


def prototype_offset(
    source: SourceName,
    *,
    delay: float = 0.0,
    jitter: float = 0.0,
    loss: float = 0.0,
    distance: Distance = "squared",
) -> float:
    """Return the offset w to which two initially well separated prototypes converge.

    With `margin` the other competitor's distance to x minus this one's, a competitor fires with
    probability

        F(x) = loss + (1 - loss) Phi((margin + delay) / (jitter * sqrt(2)))

    With no faults w is E|x|. With a delay, prototypes that start close can merge although w > 0.

    Parameters
    ----------
    source : {"uniform", "normal"}
        The input distribution: uniform on [0, 1], or standard normal.
    delay : float, default 0.0
        Inhibition delay, in simulated units.
    jitter : float, default 0.0
        Standard deviation of the normal timing noise, in simulated units.
    loss : float, default 0.0
        Probability that an inhibitory spike is lost.
    distance : {"squared", "euclidean"}, default "squared"
        The distance that sets a competitor's latency.

    Returns
    -------
    float
        Each prototype's distance from the center in data units, or 0 if they merge.
    """
    domain.check_non_negative(delay=delay, jitter=jitter)
    domain.check_probability(loss=loss)
    domain.check_choice(DISTANCES, distance=distance)
    distribution = Source.from_name(source)
    margin_sd = jitter * np.sqrt(2)

    def compute_mean_update(offsets: np.ndarray) -> np.ndarray:
        w = offsets[:, None]
        slope = 4 * w if distance == "squared" else np.full_like(w, 2.0)
        # Split the integral at the kinks and the step of F, so that each piece is smooth.
        boundaries = np.hstack([-w, w, (margin_sd * np.array([-8, 0, 8]) - delay) / slope])
        x, mass = distribution.build_quadrature(boundaries)
        w = w[..., None]
        slope = slope[..., None]
        margin = slope * (x if distance == "squared" else x.clip(-w, w)) + delay
        fires_before_inhibition = ndtr(margin / margin_sd) if margin_sd else margin > 0
        return (mass * (x - w) * (loss + (1 - loss) * fires_before_inhibition)).sum(axis=(1, 2))

    offsets = np.linspace(1e-6, 1.01, 256) * distribution.compute_tail_mean(0.0)
    (outward_indices,) = np.nonzero(compute_mean_update(offsets) > 0)
    if not outward_indices.size:
        return 0.0
    return brentq(
        lambda w: compute_mean_update(np.array([w]))[0], *offsets[outward_indices[-1] :][:2]
    )


def critical_delay(source: SourceName, *, distance: Distance = "squared") -> float:
    """Return the inhibition delay above which two prototypes merge, with no other fault.

    The transition is discontinuous. A competitor fires for all x > -y, so its fixed point is w(y) =
    E[x | x > -y]. Squared distance has delay = 4 y w(y), which has a maximum. Euclidean distance
    has delay = 2 y, and needs y < w(y).

        | source  | squared | euclidean |
        | uniform | 1/8     | 1/3       |
        | normal  | 1.178   | 1.012     |

    Parameters
    ----------
    source : {"uniform", "normal"}
        The input distribution: uniform on [0, 1], or standard normal.
    distance : {"squared", "euclidean"}, default "squared"
        The distance that sets a competitor's latency.

    Returns
    -------
    float
        The critical delay, in simulated units.
    """
    domain.check_choice(DISTANCES, distance=distance)
    distribution = Source.from_name(source)
    if distance == "euclidean":
        return 2 * brentq(
            lambda y: distribution.compute_tail_mean(-y) - y, 0, distribution.half_width
        )
    bounds = (0, 2 * distribution.compute_tail_mean(0.0))
    return -float(
        minimize_scalar(lambda y: -4 * y * distribution.compute_tail_mean(-y), bounds=bounds).fun
    )


def critical_jitter(source: SourceName) -> float:
    """Return the normal jitter at which the prototypes' offset w falls continuously to 0.

    This holds for squared distance and no other fault. Near w = 0, F(x) = 1/2 + 2 w x / (jitter *
    sqrt(pi)), so the prototypes separate only while jitter < 4 Var[x] / sqrt(pi).

    Parameters
    ----------
    source : {"uniform", "normal"}
        The input distribution: uniform on [0, 1], or standard normal.

    Returns
    -------
    float
        The critical standard deviation of the timing noise, in simulated units.
    """
    return float(4 * Source.from_name(source).variance / np.sqrt(np.pi))
