"""The descriptions that the fast paths were written for. Any other runs by the model alone."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.distances import Distance
from netsim.descriptions.link import Link
from netsim.descriptions.race import USER_DEFINED, Competitor
from netsim.model.state import State

SUPPORTED_LINK_FIELDS = {"delay", "loss", "noise", "drop_overtaken", "bus"}
SUPPORTED_COMPETITOR_FIELDS = {
    *("label", "distance", "jitter", "mismatch", "base", "weight_noise", "pulse"),
    *("conscience", "conscience_rate", "covariance_rate", "position", "clock_mismatch"),
}


def find_supported_links(state: State) -> Array:
    """Return a mask of the synapses whose link the fast paths support."""
    is_supported = _find_supported(state.links, Link, SUPPORTED_LINK_FIELDS)
    return (
        np.ones(len(state.weight), bool) if is_supported.all() else is_supported[state.link_index]
    )


def find_supported_competitors(state: State) -> Array:
    """Return a mask of the neurons that are competitors which the fast paths support."""
    return _find_supported(state.neurons, Competitor, SUPPORTED_COMPETITOR_FIELDS)


def find_monotonic_distances(state: State) -> Array:
    """Return a mask of the neurons whose distance is certain to rise with each of its terms."""
    is_plain_sum = [
        isinstance(component, Distance) and type(component).finish is Distance.finish
        for component in state.components
    ]
    return (state.distance_kind != USER_DEFINED) | np.array([*is_plain_sum, False])[
        state.distance_component
    ]


def _find_supported(descriptions: list[Any], cls: type, supported_fields: Collection[str]) -> Array:
    """Return a mask of those of exactly `cls` that leave all other fields at their defaults."""
    mask = np.array([type(description) is cls for description in descriptions], bool)
    for field in fields(cls):
        if field.name not in supported_fields:
            mask &= [getattr(item, field.name, None) == field.default for item in descriptions]
    return mask
