"""Metrics computed from the arrays of a run. A trace has shape (samples, edges)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import stdtr

from netsim.errors import InputError

MAX_BLOCK_ELEMENTS = 2**18
"""The maximum number of distances or coordinates that are processed in one block."""

ROUNDING_TOLERANCE = 1e-12
"""A change below this fraction of a weight's magnitude is rounding error, not drift."""

CONVERGENCE_RELATIVE_TOLERANCE = 0.01
"""The total change that a converged weight may still show, as a fraction of its magnitude."""

CONVERGENCE_ABSOLUTE_TOLERANCE = 1e-4
"""The absolute change that is allowed in addition, for weights that converge to 0."""


def vibration(times: ArrayLike, values: ArrayLike, *, stride: int = 1) -> np.ndarray:
    """Return each edge's mean of dm**2 / step, the quantity that the lemma (Kosko, 4-95) bounds.

    Compare the result with `netsim.theory.noise_floor`, not with noise**2, which a stationary
    synapse stays below. The book's E[(dm / step)**2] diverges as the step tends to 0.

    Parameters
    ----------
    times : array_like of shape (samples,)
        Evenly spaced sample times, in simulated units.
    values : array_like of shape (samples, edges)
        The weights at those times.
    stride : int, default 1
        Number of sampling intervals in one step.

    Returns
    -------
    ndarray of shape (edges,)
        The vibration, in squared weight per unit of time.
    """
    times = _check_array("times", times, "samples")
    values = _check_array("values", values, "samples", "edges")
    if len(times) != len(values):
        raise InputError(f"there are {len(times)} times, but values has {len(values)} rows.")
    if not isinstance(stride, int | np.integer) or not 1 <= stride < len(times):
        raise InputError(
            f"stride must be an integer, at least 1 and less than the {len(times)} samples, "
            f"not {stride!r}."
        )
    intervals = np.diff(times)
    if intervals.min() <= 0 or np.ptp(intervals) > 1e-4 * intervals.mean():
        raise InputError(
            "times must increase in even steps, "
            f"but the steps range from {intervals.min():g} to {intervals.max():g}."
        )
    changes = values[stride:] - values[:-stride]
    return np.square(changes, out=changes).mean(axis=0) / (stride * intervals.mean())


@dataclass(frozen=True, kw_only=True, eq=False)
class Equilibrium:
    """The result of `stochastic_equilibrium`. Its truth value is `settled`.

    Attributes
    ----------
    settled : bool
        Whether no change was detected.
    p_value : float
        The smallest p-value times the number of tests (Bonferroni correction), and at most 1.
    mean_p_values : ndarray of shape (edges,)
        Uncorrected p-values of the test for a change in the mean.
    spread_p_values : ndarray of shape (edges,)
        Uncorrected p-values of the test for a change in the variance.
    target_p_values : ndarray of shape (edges,) or None
        Uncorrected p-values of the test against `target`, if one was given.
    """

    settled: bool
    p_value: float
    mean_p_values: np.ndarray
    spread_p_values: np.ndarray
    target_p_values: np.ndarray | None

    def __bool__(self) -> bool:
        return self.settled


def stochastic_equilibrium(
    runs: ArrayLike, *, target: ArrayLike | None = None, level: float = 0.05
) -> Equilibrium:
    """Test whether the distribution of the weights is stationary (Kosko, 4-103).

    Each run contributes one value per edge to each t-test, so the autocorrelation of a trace does
    not matter:

    - mean: the average of the second half, minus that of the first;
    - spread: the same for squared deviations from the mean of all runs, to detect a random walk;
    - target, if one is given: the last sample, minus the target.

    Passing means only that no change was detected: use about 30 runs, each several relaxation times
    long. Synapses that share a signal are not independent runs. Those that share nothing are, and
    can be passed as `values.T[:, :, None]`.

    Without noise (4-101), an exponential approach never reaches its limit. A weight therefore
    counts as converged if its speed never increases, falls to half or less, and it moves by less
    than 1% of its magnitude plus 1e-4.

    Parameters
    ----------
    runs : array_like of shape (runs, samples, edges)
        The same time interval from the weight traces of two or more independent runs.
    target : float or array_like of shape (edges,), optional
        The expected mean weight, for all edges or for each. By default it is not tested.
    level : float, default 0.05
        Significance level: the approximate upper bound of the false positive probability, over all
        tests and edges together.

    Returns
    -------
    Equilibrium
        The p-values. The object is true if no change was detected.
    """
    runs = _check_array("runs", runs, "runs", "samples", "edges")
    if min(runs.shape[:2]) < 2:
        raise InputError(f"runs must hold 2 or more runs and samples, not shape {runs.shape}.")
    if not 0 < level < 1:
        raise InputError(f"level must be above 0 and below 1, not {level!r}.")
    resolution = _compute_resolution(runs)
    squared_deviations = (runs - runs.mean(axis=(0, 1))) ** 2
    mean_p_values = _run_t_test(_subtract_half_means(runs), resolution)
    spread_resolution = resolution * np.sqrt(squared_deviations.max(axis=(0, 1)))
    spread_p_values = _run_t_test(_subtract_half_means(squared_deviations), spread_resolution)
    p_values = np.concatenate([mean_p_values, spread_p_values])
    target_p_values = None
    if target is not None:
        target_p_values = _run_t_test(_subtract_target(runs[:, -1], target), resolution)
        p_values = np.concatenate([p_values, target_p_values])
    p_value = min(1.0, float(p_values.min() * p_values.size))
    return Equilibrium(
        settled=p_value > level,
        p_value=p_value,
        mean_p_values=mean_p_values,
        spread_p_values=spread_p_values,
        target_p_values=target_p_values,
    )


def nearest_prototypes(prototypes: ArrayLike, data: ArrayLike) -> np.ndarray:
    """Return the index of the prototype nearest to each row of `data`, by Euclidean distance.

    Parameters
    ----------
    prototypes : array_like of shape (prototypes, features)
        The prototypes, in data units.
    data : array_like of shape (rows, features)
        The samples, in data units.

    Returns
    -------
    ndarray of shape (rows,)
        The indices. A tie goes to the lowest index.
    """
    prototypes, data = _check_prototypes_and_data(prototypes, data)
    return np.concatenate([winners for winners, _ in _assign_blocks(prototypes, data)])


def quantization_error(
    prototypes: ArrayLike, data: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """Return the mean squared distance from a row of `data` to its nearest prototype.

    Parameters
    ----------
    prototypes : array_like of shape (prototypes, features)
        The prototypes, in data units.
    data : array_like of shape (rows, features)
        The samples, in data units.
    weights : array_like of shape (rows,), optional
        Non-negative weights for a weighted mean. By default all rows count equally.

    Returns
    -------
    float
        The error, in squared data units.
    """
    prototypes, data = _check_prototypes_and_data(prototypes, data)
    blocks = _assign_blocks(prototypes, data)
    errors = [np.square(rows - prototypes[winners]).sum(axis=1) for winners, rows in blocks]
    if weights is not None:
        weights = _check_array("weights", weights, "rows")
        if len(weights) != len(data) or weights.min() < 0 or not weights.any():
            raise InputError(f"the {len(data):,} rows each need a weight of 0 or more, not all 0.")
    return float(np.average(np.concatenate(errors), weights=weights))


def centroid_error(prototypes: ArrayLike, data: ArrayLike) -> np.ndarray:
    """Return each prototype's distance from the centroid of the rows that are nearest to it.

    Competitive learning drives this to 0.

    Parameters
    ----------
    prototypes : array_like of shape (prototypes, features)
        The prototypes, in data units.
    data : array_like of shape (rows, features)
        The samples, in data units.

    Returns
    -------
    ndarray of shape (prototypes,)
        The distances in data units, with NaN for a prototype that is nearest to no row.
    """
    prototypes, data = _check_prototypes_and_data(prototypes, data)
    residual_sums = np.zeros(prototypes.shape)
    win_counts = np.zeros(len(prototypes))
    for winners, rows in _assign_blocks(prototypes, data):
        np.add.at(residual_sums, winners, rows - prototypes[winners])
        win_counts += np.bincount(winners, minlength=len(prototypes))
    return np.linalg.norm(residual_sums, axis=1) / np.where(win_counts > 0, win_counts, np.nan)


def _compute_resolution(runs: np.ndarray) -> np.ndarray:
    """Return each edge's negligible change: rounding error, or a noiseless convergence's tail."""
    magnitude = np.abs(runs).max(axis=(0, 1))
    speeds = np.abs(np.diff(runs, axis=1))
    rounding_error = ROUNDING_TOLERANCE * magnitude
    path_length = speeds.sum(axis=1).max(axis=0)
    is_decelerating = (np.diff(speeds, axis=1) <= rounding_error).all(axis=(0, 1))
    has_speed_halved = (speeds[:, -1] <= speeds[:, 0] / 2 + rounding_error).all(axis=0)
    tolerance = CONVERGENCE_RELATIVE_TOLERANCE * magnitude + CONVERGENCE_ABSOLUTE_TOLERANCE
    has_converged = is_decelerating & has_speed_halved & (path_length <= tolerance)
    return np.maximum(rounding_error, path_length * has_converged)


def _subtract_half_means(runs: np.ndarray) -> np.ndarray:
    """Return the mean of each run's second half minus the mean of its first half."""
    half = runs.shape[1] // 2
    return (runs[:, -half:] - runs[:, :half]).mean(axis=1)


def _subtract_target(weights: np.ndarray, target: ArrayLike) -> np.ndarray:
    target = _check_array("target", np.atleast_1d(target), "edges")
    edge_count = weights.shape[1]
    if len(target) not in (1, edge_count):
        raise InputError(
            f"target must be one number or {edge_count}, one per edge, not {len(target)}."
        )
    return weights - target


def _run_t_test(differences: np.ndarray, resolution: np.ndarray) -> np.ndarray:
    """Return each column's two-sided p-value for a mean of 0.

    `resolution` is a lower bound for the standard error, which is 0 for noiseless runs.
    """
    run_count = len(differences)
    standard_error = np.maximum(differences.std(axis=0, ddof=1) / np.sqrt(run_count), resolution)
    absolute_mean = np.abs(differences.mean(axis=0))
    with np.errstate(divide="ignore"):
        t = np.divide(
            absolute_mean, standard_error, out=np.zeros_like(absolute_mean), where=absolute_mean > 0
        )
    return 2 * stdtr(run_count - 1, -t)


def _assign_blocks(
    prototypes: np.ndarray, data: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield (indices of the nearest prototypes, rows) for each block of `data`.

    A matrix product ranks the prototypes quickly, but loses precision. Rows for which rounding
    could change the result are recomputed from coordinate differences.
    """
    center = prototypes.mean(axis=0)
    centered_prototypes = prototypes - center
    half_norms = np.square(centered_prototypes).sum(axis=1) / 2
    relative_error = 4 * (data.shape[1] + 4) * np.finfo(float).eps
    block_size = max(1, MAX_BLOCK_ELEMENTS // max(prototypes.shape))
    for start in range(0, len(data), block_size):
        rows = data[start : start + block_size]
        centered_rows = rows - center
        scores = half_norms - centered_rows @ centered_prototypes.T
        winners = scores.argmin(axis=1)
        squared_norms = np.einsum("ij,ij->i", centered_rows, centered_rows)
        error_bound = relative_error * (squared_norms + 2 * half_norms.max())
        is_ambiguous = (scores <= (scores.min(axis=1) + error_bound)[:, None]).sum(axis=1) != 1
        if is_ambiguous.any():
            distances = cdist(rows[is_ambiguous], prototypes, "sqeuclidean")
            winners[is_ambiguous] = distances.argmin(axis=1)
        yield winners, rows


def _check_prototypes_and_data(
    prototypes: ArrayLike, data: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    prototypes = _check_array("prototypes", prototypes, "prototypes", "features")
    data = _check_array("data", data, "rows", "features")
    if prototypes.shape[1] != data.shape[1]:
        raise InputError(
            f"the prototypes have {prototypes.shape[1]} features, but data has {data.shape[1]}."
        )
    return prototypes, data


def _check_array(name: str, value: ArrayLike, *axes: str) -> np.ndarray:
    """Return `value` as a finite float array with one non-empty dimension for each of `axes`."""
    requirement = f"{name} must be an array of numbers with shape ({', '.join(axes)})"
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{requirement}: {error}") from error
    if array.ndim != len(axes) or not array.size:
        raise InputError(f"{requirement}, not {array.shape}.")
    if not np.isfinite([array.min(), array.max()]).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name} must be finite, but {name}{index} is {array[tuple(index)]}.")
    return array
