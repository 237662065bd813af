"""Validate the arguments of a tolerance study, and start its search."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from netsim.descriptions.checks import check_choice, check_float, check_instance, check_int
from netsim.errors import InputError, SimulationError
from netsim.execution.runs import SINGLE_THREAD_LIMIT, Arguments, execute_run
from netsim.studies.encoding import describe_value
from netsim.studies.experiments import Experiment, FunctionExperiment
from netsim.studies.holdout import TEST_SIZE
from netsim.studies.levels import Faults, read_faults
from netsim.studies.limits import Tolerance
from netsim.studies.refinement import SeedPolicy
from netsim.studies.search import ToleranceSearch
from netsim.studies.study import OutputOption, Study, create_experiment, run_study
from netsim.studies.values import MAX_RUNS, check_run_count, check_seeds

if TYPE_CHECKING:
    from netsim.estimators.base import RaceEstimator
    from netsim.files.tables import Table

MIN_SEEDS = 2
"""One seed gives no interval, so no level could hold."""
MAX_SEEDS_FACTOR = 8
"""The default of `max_seeds`, as a multiple of the number of `seeds`."""


def tolerance(
    model: RaceEstimator | Callable[..., Any],
    X: ArrayLike | Table | None = None,
    y: ArrayLike | None = None,
    *,
    faults: Faults = None,
    figure: str | Sequence[str] | None = None,
    drop: float = 0.02,
    lower_is_better: bool = False,
    at_most: Mapping[str, float] | None = None,
    pair: Sequence[str] | None = None,
    relative: bool = False,
    seeds: int | Iterable[int] = 20,
    max_seeds: int | None = None,
    test_size: float = TEST_SIZE,
    standardize: bool = True,
    jobs: int | None = None,
    client: Any = None,
    out: OutputOption = None,
    progress: bool = True,
) -> Tolerance:
    """Find the level up to which each fault costs at most `drop`, alone and with the others.

    A limit is a level that was run and held: the 95% interval of its mean drop is within `drop`.
    It lies before the first crossing, even if the drop falls again at later levels. Faults that an
    estimator already has stay enabled, and count towards the drop.

    Parameters
    ----------
    model : estimator or callable
        An `LVQ`, `Quantizer` or `SOM`, whose baseline is its lockstep twin. Or a function that
        takes the faults and `seed` and returns a number or a mapping of metrics. Its baseline is
        its defaults, with 0 for a fault that has none.
    X : array of shape (rows, features) or Table, optional
        An estimator's data.
    y : array of shape (rows,), optional
        The labels, unless the `Table` has them.
    faults : mapping, iterable of str or str, optional
        For each name, a list of levels or a range as a tuple ``(low, high)``. The search refines
        between them. An estimator also takes a distribution to scale, or names alone, whose levels
        are then scaled to the data. By default it gets all faults except those of devices, bursts
        and the bus.
    figure : str or sequence of str, optional
        The metrics that must hold. An estimator's default is the score of its weights and that of
        its circuit. A function's default is its only metric.
    drop : float, default 0.02
        How far a metric may fall, in its own unit, so that 0.02 is two points of accuracy. For a
        quantization error, the fraction by which it may grow.
    lower_is_better : bool, default False
        Whether a rise of the metric counts as its drop.
    at_most : mapping of str to float, optional
        Upper bounds on the means of other metrics, such as ``{"p99_latency": 50}``.
    pair : sequence of two str, optional
        Two faults, for which to find the border of the levels that hold together.
    relative : bool, default False
        Whether an estimator's levels of jitter, mismatch and delays are in median gaps.
    seeds : int or iterable of int, default 20
        The number of seeds for each given level and for both ends of each limit's interval, counted
        from the estimator's `random_state`. Or the seeds themselves. A single seed gets a second.
    max_seeds : int, default 8 times the number of `seeds`
        The most seeds for one level. Extra seeds continue after the largest of `seeds`. A saved
        study can be resumed with a larger value.
    test_size : float, default 0.25
        The fraction of each class that an estimator is tested on. The seed determines the split.
    standardize : bool, default True
        Whether to scale an estimator's features by the training rows.
    jobs : int, default one for each core
        The number of processes. No result depends on it.
    client : distributed.Client or str, optional
        A Dask client or the address of a scheduler, in place of this machine's cores.
    out : path or bool, optional
        A directory in which each run is saved, so that the same call later resumes. With True, its
        name is derived from the settings.
    progress : bool, default True
        Whether to report progress on standard error.

    Returns
    -------
    Tolerance
        The limits, the budget of all faults together, and every run.
    """
    experiment = create_experiment(model, X, y, test_size, standardize)
    _check_drop(drop, is_accuracy=figure is None and getattr(experiment, "score", "") == "accuracy")
    seeds = check_seeds(seeds, experiment.first_seed)
    base_seed_count = max(len(seeds), MIN_SEEDS)
    if max_seeds is None:
        max_seeds = MAX_SEEDS_FACTOR * len(seeds)
    else:
        max_seeds = check_int("max_seeds", max_seeds, base_seed_count, MAX_RUNS)
    parsed_faults = read_faults(faults, experiment)
    check_run_count(sum(len(fault.given) or 1 for fault in parsed_faults), len(seeds))
    names = [fault.name for fault in parsed_faults]
    feature_scale = 1.0
    defaults = {}
    if isinstance(experiment, FunctionExperiment):
        if relative:
            raise InputError("relative is for an estimator: a function has no median gap")
        defaults = {name: experiment.default(name) for name in names}
    elif figure is None and lower_is_better:
        raise InputError("lower_is_better needs figure: an estimator's scores have a direction")
    elif not standardize:
        features = pd.DataFrame(experiment.X)  # type: ignore[attr-defined]
        feature_scale = math.sqrt(features.var(ddof=0).mean())

    # max_seeds changes no run, and is left out so that a study can be resumed with another.
    settings = describe_value(
        {
            "study": "tolerance",
            "faults": {fault.name: fault.describe_levels() for fault in parsed_faults},
            "drop": drop,
            "relative": relative,
            "order": names,
        }
    )
    settings |= {"seeds": seeds, **experiment.describe_settings()}
    optional_settings = {
        "pair": _read_pair(pair, names),
        "figure": _read_metric_names(figure, experiment, defaults, seeds[0]),
        "lower_is_better": bool(lower_is_better),
        "at_most": _read_bounds(at_most, experiment, defaults, seeds[0]),
        "whole": [fault.name for fault in parsed_faults if fault.is_integer],
    }
    settings |= {name: value for name, value in optional_settings.items() if value}
    score = getattr(experiment, "score", "")
    constrained_metrics = settings.get("figure") or [score, f"race_{score}"]
    if conflicts := sorted(settings.get("at_most", {}).keys() & constrained_metrics):
        raise InputError(f"{conflicts[0]} is held to the drop, so at_most cannot bound it too")
    seed_policy = SeedPolicy(base=base_seed_count, maximum=max_seeds)

    def run_search(study: Study) -> Tolerance:
        search = ToleranceSearch(study, parsed_faults, defaults, seed_policy)
        return search.run(feature_scale, is_relative=relative)

    header = {"settings": settings, "subject": _describe_subject(experiment, X)}
    options = {"jobs": jobs, "client": client, "out": out, "progress": progress}
    return run_study(run_search, experiment, header, values=defaults.values(), **options)


def _check_drop(drop: Any, *, is_accuracy: bool) -> None:
    if not isinstance(drop, Real) or not 0 <= float(drop) < (1 if is_accuracy else math.inf):
        expected = "a fraction, such as 0.02 for 2 points" if is_accuracy else "a number, 0 or more"
        raise InputError(f"drop must be {expected}, not {drop!r}")


def _describe_subject(experiment: Experiment, X: Any) -> str:
    if isinstance(experiment, FunctionExperiment):
        return f"the function {experiment.name}"
    from netsim.files.tables import Table  # a function's study need not import the readers

    shape = "{:,} rows, {:,} features".format(*experiment.X.shape)  # type: ignore[attr-defined]
    data_name = PurePath(X.source).name if isinstance(X, Table) else "an array"
    return f"{experiment.name} on {data_name} ({shape})"


def _read_pair(pair: Sequence[str] | None, fault_names: list[str]) -> list[str]:
    if pair is None:
        return []
    if isinstance(pair, str) or len(pair) != 2 or pair[0] == pair[1]:
        raise InputError(f"pair must name two of the faults, not {pair!r}")
    return [check_choice("each of pair", name, fault_names) for name in pair]


def _read_bounds(
    at_most: Any, experiment: Experiment, defaults: Arguments, seed: int
) -> dict[str, float]:
    if not at_most:
        return {}
    check_instance("at_most", at_most, Mapping, "{'p99_latency': 50}")
    names = _read_metric_names(list(at_most), experiment, defaults, seed)
    return {
        name: check_float(f"the bound on {name}", at_most[name], 0, above=True) for name in names
    }


def _read_metric_names(
    figure: Any, experiment: Experiment, defaults: Arguments, seed: int
) -> list[str]:
    """Validate the names in `figure` against one run, before an output directory is created."""
    if figure is None and not isinstance(experiment, FunctionExperiment):
        return []
    with SINGLE_THREAD_LIMIT:
        metrics, error = execute_run(experiment, defaults, seed)
    if error:
        raise SimulationError(f"{experiment.name} fails without any fault: {error}")
    if figure is None and len(metrics) != 1:
        raise InputError(
            f"set figure to the metric that must hold. There are: {', '.join(metrics) or 'none'}"
        )
    names = [figure] if isinstance(figure, str) else figure or metrics
    return [check_choice("figure", name, metrics) for name in names]
