"""Exact distances to the prototypes, computed without a race and without faults."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from netsim.arrays import Array
from netsim.descriptions.distances import Distance
from netsim.measures import nearest_prototypes

BLOCK_SIZE = 2**22
"""Number of distances that are computed at a time."""
MIN_TERMS_FOR_MATRIX_PRODUCT = 100_000
"""For fewer terms, the input checks of `nearest_prototypes` take longer than it saves."""


class Codebook(NamedTuple):
    """Prototypes, and the distance that compares them with samples.

    Attributes
    ----------
    prototypes : ndarray of shape (prototypes, features)
        The prototypes.
    relevances : ndarray of shape (prototypes, features), or None
        The factor on each term of each prototype's distance.
    distance : {"squared", "euclidean", "dot"} or Distance
        The distance. That of "dot" is minus the dot product.
    engine : {"fused", "agents"}
        With "fused", a user-defined distance is compiled.
    """

    prototypes: Array
    relevances: Array | None
    distance: str | Distance
    engine: str

    def compute_distances(self, samples: Array) -> Array:
        """Return the distance from each row to each prototype, with shape (rows, prototypes)."""
        if self.distance == "dot":
            return -(samples @ self.prototypes.T)
        if isinstance(self.distance, Distance):
            return self._compute_user_defined_distances(self.distance, samples)
        metric = "euclidean" if self.distance == "euclidean" else "sqeuclidean"
        if self.relevances is None:
            return cdist(samples, self.prototypes, metric)
        columns = [
            cdist(samples, [prototype], metric, w=relevances)
            for prototype, relevances in zip(self.prototypes, self.relevances, strict=True)
        ]
        return np.hstack(columns)

    def find_nearest(self, samples: Array) -> Array:
        """Return the index of each row's nearest prototype; the lowest index wins a tie."""
        if self.relevances is None and self.distance in ("squared", "euclidean"):
            if len(samples) * self.prototypes.size < MIN_TERMS_FOR_MATRIX_PRODUCT:
                return cdist(samples, self.prototypes, "sqeuclidean").argmin(axis=1)
            return nearest_prototypes(self.prototypes, samples)
        blocks = self.split_into_blocks(samples)
        return np.concatenate([self.compute_distances(block).argmin(axis=1) for block in blocks])

    def split_into_blocks(self, samples: Array) -> list[Array]:
        """Split the rows of `samples` into blocks of about `BLOCK_SIZE` distances."""
        block_count = len(samples) * len(self.prototypes) // BLOCK_SIZE + 1
        return np.array_split(samples, min(block_count, len(samples)))

    def _compute_user_defined_distances(self, distance: Distance, samples: Array) -> Array:
        import numba  # slow to import

        factors = np.ones_like(self.prototypes) if self.relevances is None else self.relevances
        if self.engine == "fused" and not numba.config.DISABLE_JIT:
            from netsim.engines.fused.distance_table import compute_distance_table

            return compute_distance_table(distance, self.prototypes, factors, samples)
        term = np.vectorize(distance.term, [float])
        finish = np.vectorize(distance.finish, [float])
        sums = [
            term(prototype, samples) @ relevances
            for prototype, relevances in zip(self.prototypes, factors, strict=True)
        ]
        return finish(np.column_stack(sums))
