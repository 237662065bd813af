"""Distances that are a sum over a competitor's synapses."""

import math
from dataclasses import dataclass
from typing import Any

from netsim.descriptions.checks import Description


@dataclass(frozen=True, kw_only=True)
class Distance(Description):
    """Base class of distances. Without overrides it is the squared Euclidean distance.

        distance = finish(sum over the synapses of relevance * term(weight, pre))

    A subclass defines `term`, `finish` or both, as pure functions. A relevance is 1 unless the law
    learns it.
    """

    def term(self, weight: float, pre: float) -> float:
        """Return the contribution of a synapse with this `weight` and the held signal `pre`."""
        return (pre - weight) * (pre - weight)

    def finish(self, total: float) -> float:
        """Return the distance, given the sum `total` of the weighted terms."""
        return total

    def _sum_all(
        self, weight: Any, pre: Any, state: Any, start: int, stop: int, offset: int, stride: int
    ) -> float:
        # This loop is compiled together with `term`, so that `term` can be inlined.
        total = 0.0
        for synapse in range(start, stop):
            relevance = state[synapse * stride] if stride else 1.0
            total += relevance * float(self.term(weight[synapse], pre[synapse + offset]))
        return total


@dataclass(frozen=True, kw_only=True)
class Euclidean(Distance):
    """The Euclidean distance."""

    def finish(self, total: float) -> float:
        """Return the square root of `total`."""
        return math.sqrt(total)


def get_distance_object(distance: str | Distance) -> Distance:
    """Return the `Distance` object for `distance`, which must not be "dot"."""
    if isinstance(distance, Distance):
        return distance
    return Euclidean() if distance == "euclidean" else Distance()
