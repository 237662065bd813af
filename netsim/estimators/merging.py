"""Detect prototypes that have merged."""

import dataclasses
import math

import numpy as np
from scipy.spatial import KDTree

from netsim.arrays import Array
from netsim.measures import quantization_error
from netsim.simulation.race_result import RaceResult

# As fractions of the RMS distance from a sample to its nearest prototype.
RADIUS_WITH_EXTRA_WINNERS = 0.1
RADIUS_WITHOUT_EXTRA_WINNERS = 0.001


def confirm_merged(race: RaceResult, prototypes: Array, samples: Array) -> RaceResult:
    """Return `race` without the merged prototypes that are merely close on the scale of all data.

    Within a tight cluster, all prototypes are that close. So their separation is compared with the
    RMS distance from a sample to its prototype. Prototypes merge by winning together: if no trial
    had extra winners, only almost identical ones count.
    """
    fraction = RADIUS_WITH_EXTRA_WINNERS if race.multi_winner_rate else RADIUS_WITHOUT_EXTRA_WINNERS
    subsample = samples[:: len(samples) // 128 + 1]
    radius = fraction * math.sqrt(quantization_error(prototypes, subsample))
    candidates = prototypes[list(race.merged)]
    separations = KDTree(candidates).query(candidates, [2])[0].ravel()
    return dataclasses.replace(
        race, merged=tuple(np.compress(separations <= radius, race.merged).tolist())
    )
