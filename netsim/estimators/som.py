"""A self-organizing map, trained by a race."""

import math
from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from netsim.arrays import Array
from netsim.builders.race import MAX_SYNAPSES
from netsim.descriptions.checks import check_choice, check_int
from netsim.descriptions.competitive import CompetitiveLaw, Kohonen
from netsim.errors import InputError
from netsim.estimators.batch import TrainingBatch
from netsim.estimators.initialization import choose_distinct_rows
from netsim.estimators.quantizer import Quantizer
from netsim.estimators.sampling import RowSampler

NEIGHBOUR_RADIUS = 1.5
"""In grid steps. It includes eight neighbours on a rectangular grid, and six on a hexagonal one."""


@dataclass(eq=False, repr=False)
class SOM(Quantizer):
    """Prototypes on a grid. Each learns when it receives the winner's spike, more if it is near.

    A fitted map has the attributes of a `Quantizer`, and `positions_` and `u_matrix_`.

    Parameters
    ----------
    shape : (int, int), default (10, 10)
        Rows and columns of the grid. Prototypes are indexed row by row. (1, n) is a chain.
    grid : {"rectangular", "hexagonal"}, default "rectangular"
        In a hexagonal grid, odd rows are shifted by half a step.
    prototypes : array-like of shape (rows * columns, features), optional
        Their initial values. By default, random rows of X.
    rule : "som" or Kohonen, default "som"
        The learning rule.
    width, final_width : float or "auto", default "auto"
        Initial and final width of the Gaussian neighbourhood, in grid steps: see `Kohonen`. "auto"
        is 0.3 times the grid's longer side, and 0.9.
    learning_rate : float or "auto", default "auto"
        The initial step, as a fraction of the distance to the sample. "auto" is 0.3.
    {shared_parameters}
    """

    shape: tuple[int, int] = (10, 10)
    _: KW_ONLY
    grid: str = "rectangular"
    prototypes: Any = None
    rule: str | CompetitiveLaw = "som"

    RULES = MappingProxyType({"som": Kohonen})

    @property
    def positions_(self) -> Array:
        """Each prototype's position (x, y) on the grid. Neighbours in a row are 1 apart."""
        return self.get_grid_positions()

    @property
    def u_matrix_(self) -> Array:
        """Each prototype's mean Euclidean distance to its neighbours, in the grid's `shape`."""
        count = len(self.prototypes_)
        pairs = KDTree(self.positions_).query_pairs(NEIGHBOUR_RADIUS, output_type="ndarray").T
        distances = np.linalg.norm(np.subtract(*self.prototypes_[pairs]), axis=1)
        sums = np.bincount(pairs.ravel(), np.tile(distances, 2), count)
        degrees = np.bincount(pairs.ravel(), minlength=count)
        return (sums / np.maximum(degrees, 1)).reshape(self._validate_shape())

    def topographic_error(self, X: ArrayLike) -> float:
        """Return the fraction of rows whose two nearest prototypes are not grid neighbours.

        Diagonal neighbours count as neighbours.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.
        """
        samples = self._validate_inference_samples(X)
        codebook = self.get_codebook()
        nearest_two = [
            codebook.compute_distances(block)
            .argsort(kind="stable")[:, :2]
            .copy()  # frees the other ranks
            for block in codebook.split_into_blocks(samples)
        ]
        positions = self.positions_[np.vstack(nearest_two)]
        grid_distances = np.linalg.norm(positions[:, 0] - positions[:, -1], axis=1)
        return float(np.mean(grid_distances > NEIGHBOUR_RADIUS))

    def get_grid_positions(self) -> Array:
        """Return `positions_`. Raise `InputError` if `shape` does not match the prototypes."""
        row_count, column_count = self._validate_shape()
        if row_count * column_count != len(self.prototypes_):
            raise InputError(f"{len(self.prototypes_):,} prototypes do not fit shape {self.shape}")
        y, x = np.indices((row_count, column_count), float).reshape(2, -1)
        if check_choice("grid", self.grid, ("rectangular", "hexagonal")) == "hexagonal":
            x = x + y % 2 / 2
            y = y * math.sqrt(3) / 2
        return np.c_[x, y]

    def _validate_shape(self) -> list[int]:
        if np.shape(self.shape) != (2,):
            raise InputError(f"shape must be (rows, columns), like (8, 12), not {self.shape!r}")
        sides = [check_int("each side of shape", side, 1) for side in self.shape]
        check_int("rows * columns", math.prod(sides), 1, MAX_SYNAPSES)
        return sides

    def _choose_initial_width(self) -> float:
        return max(0.3 * max(self._validate_shape()), Kohonen.final_width)

    def _create_prototypes(
        self, batch: TrainingBatch, sampler: RowSampler, rng: np.random.Generator
    ) -> Array:
        if self._has_given_prototypes():
            return self._get_new_given_prototypes()
        if self.prototypes is not None:
            raise InputError(
                "a map's size is its shape: prototypes must be None or an array of initial values, "
                f"not {self.prototypes!r}"
            )
        count = 0 if len(self.prototypes_) else math.prod(self._validate_shape())
        check_int("the map's number of weights", count * batch.samples.shape[1], 0, MAX_SYNAPSES)
        (rows,) = choose_distinct_rows(
            batch.samples, [sampler.rows], [count], rng, self.prototypes_
        )
        # Rows may repeat, since different neighbours separate equal prototypes.
        return batch.samples[np.resize(rows, count).astype(int)]
