"""Closed-form predictions to compare simulations with. Nothing here imports the simulator.

Throughout, `noise` is the amplitude of a Brownian motion (its variance is noise**2 per unit of
time), `gain` is the fraction of the error that one win removes, and a telegraph is a signal that
flips between +1 and -1 at Poisson times. Times are in simulated units, and any consistent unit may
be used. An argument outside a formula's domain raises `InputError`.
"""

from netsim.theory.collapse import critical_delay, critical_jitter, prototype_offset
from netsim.theory.competitive import (
    LloydMax,
    competitive_variance,
    covariance_bias,
    gated_variance,
    lloyd_max,
    lvq1_offset,
)
from netsim.theory.hebbian import (
    exponential_link_correlation,
    link_correlation,
    recall_error,
    recency_weights,
    telegraph_variance,
    velocity_correlation,
)
from netsim.theory.race import multi_winner_probability, win_probabilities
from netsim.theory.relaxation import (
    mean_square_drift,
    noise_floor,
    stationary_vibration,
    vibration,
    weight_mean,
    weight_variance,
)
from netsim.theory.stale import critical_gain, stale_variance

__all__ = [name for name, value in globals().items() if callable(value)]  # for `help`
