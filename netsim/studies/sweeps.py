"""Run every combination of some parameters' values with many seeds, and summarize the runs."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.studies import baselines
from netsim.studies.encoding import describe_value, format_label, to_canonical_json
from netsim.studies.experiments import Experiment
from netsim.studies.holdout import TEST_SIZE
from netsim.studies.results import (
    CONFIDENCE,
    Results,
    build_run_table,
    compute_mean_interval,
    get_metric_column_name,
    list_run_problems,
    repeat_rows,
    save_tables,
)
from netsim.studies.study import ConfigurationKey, OutputOption, Study, create_experiment, run_study
from netsim.studies.values import check_run_count, check_seeds, check_value_list, normalize_values

if TYPE_CHECKING:
    from netsim.estimators.base import RaceEstimator
    from netsim.files.tables import Table

STATISTIC_COLUMNS = (
    "runs",
    "mean",
    "low",
    "high",
    "difference",
    "difference_low",
    "difference_high",
)
RESERVED_COLUMNS = ("seed", "status", "error", "figure", *STATISTIC_COLUMNS)
MAX_OVERVIEW_ROWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The result of `sweep`. Printing it shows the main metrics of each configuration.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each run: its parameters, `seed`, its metrics, `status` and `error`.
    summary : pandas.DataFrame
        A row for each configuration and metric (`figure`): the number of `runs`, the `mean` with
        its confidence interval from `low` to `high`, and the paired `difference` from
        `reference` with its interval from `difference_low` to `difference_high`.
    parameters : tuple of str
        The names in `vary`, in order.
    main_figures : tuple of str
        The metrics that are printed and plotted.
    has_twin : bool
        Whether each run has a fault-free baseline, its lockstep twin. True for an estimator.
    settings : dict
        The study's settings as JSON, with arrays and code as digests.
    versions : dict of str to str
        The versions of Python, netsim and its numerical libraries.
    folder : pathlib.Path or None
        The output directory, if the study was saved.
    """

    table: pd.DataFrame
    summary: pd.DataFrame
    parameters: tuple[str, ...]
    main_figures: tuple[str, ...]
    has_twin: bool
    settings: dict[str, Any]
    versions: dict[str, str]
    folder: Path | None

    @property
    def reference(self) -> str:
        """The name of the baseline from which paired differences are computed."""
        return "the lockstep twin" if self.has_twin else "the first cell"

    @property
    def varied(self) -> list[str]:
        """The parameters that have more than one value."""
        return [name for name in self.parameters if len(self.settings["vary"][name]) > 1]

    @property
    def is_finished(self) -> bool:
        """Whether no run has the status "missing"."""
        return bool((self.table["status"] != "missing").all())

    def runs(self) -> pd.DataFrame:
        """Return the `status` and `error` of every run."""
        return self.table[["status", "error"]]

    def problems(self) -> list[str]:
        """Return a warning message for each of missing, failed and diverged runs, if any."""
        return list_run_problems(self.table)

    def overview(self) -> pd.DataFrame:
        """Return the main metrics and their paired differences as text, for up to 200 rows."""
        overview = self.table[list(self.parameters)][:: len(self.settings["seeds"])]
        overview = overview[:MAX_OVERVIEW_ROWS].astype(str).reset_index(drop=True)
        for name in self.main_figures:
            rows = list(self.summary[self.summary["figure"] == name][: len(overview)].itertuples())
            overview[name] = [f"{row.mean:#.4g}" for row in rows]
            differences = [_format_interval(row.difference, row.difference_high) for row in rows]
            overview.insert(overview.shape[1], "difference", differences, allow_duplicates=True)
        if self.has_twin:
            for name in baselines.HEADLINE_COST_METRICS:
                means = self.summary["mean"][self.summary["figure"] == name]
                if not means.empty:
                    overview[name] = [f"{mean:.4g}" for mean in means[: len(overview)]]
        return overview

    def explanation(self) -> str:
        """Return the caption of `overview`."""
        seed_count = len(self.settings["seeds"])
        configuration_count = len(self.table) // seed_count
        seed_noun = "seeds" if seed_count > 1 else "seed"
        text = (
            f"Means over {seed_count:,} {seed_noun}. Differences are from {self.reference} "
            f"of the same seed, with {CONFIDENCE:.0%} intervals."
        )
        if configuration_count > MAX_OVERVIEW_ROWS:
            text += f" The first {MAX_OVERVIEW_ROWS} of {configuration_count:,} cells."
        return text

    def __repr__(self) -> str:
        return f"{self.overview().to_string(index=False)}\n\n{self.explanation()}"


def sweep(
    subject: RaceEstimator | Callable[..., Any],
    X: ArrayLike | Table | None = None,
    y: ArrayLike | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 20,
    test_size: float = TEST_SIZE,
    standardize: bool = True,
    jobs: int | None = None,
    client: Any = None,
    out: OutputOption = None,
    progress: bool = True,
) -> Sweep:
    """Run every combination of the values in `vary`, once with each seed.

    A run that raises an exception or diverges is flagged in the table's `status` column, and the
    other runs continue.

    Parameters
    ----------
    subject : estimator or callable
        An estimator, which is fitted to a training split of `X` and `y` and evaluated on the test
        split. Or a function that takes the varied parameters and `seed` as keyword arguments, and
        returns a number or a mapping from names to numbers.
    X : array-like of shape (n_samples, n_features) or Table, default=None
        An estimator's data. Missing values are imputed from the training split alone.
    y : array-like of shape (n_samples,), default=None
        A classifier's labels. If None, those of the `Table`.
    vary : mapping of str to iterable, default=None
        The values of each parameter. A value can itself be a list or a distribution.
    seeds : int or iterable of int, default=20
        The seeds, or their number. A number counts from the estimator's `random_state`, or from 0.
        A seed also determines the split.
    test_size : float, default=0.25
        The fraction of each class in the test split.
    standardize : bool, default=True
        Whether to standardize the features with the statistics of the training split.
    jobs : int, default=None
        The number of processes. If None, up to one for each core. No result depends on it.
    client : distributed.Client or str, default=None
        A Dask client or a scheduler's address, to use instead of this machine's cores.
    out : str, path-like or bool, default=None
        An output directory in which each run is saved as it completes, so that the same call
        later resumes the sweep. If True, its name is derived from the settings.
    progress : bool, default=True
        Whether to print status messages, and to show a progress bar for a long sweep on a
        terminal or in a notebook.

    Returns
    -------
    Sweep
        The table of runs and its summary.

    Raises
    ------
    InputError
        If an argument is invalid, or if `out` holds a study with other settings, code or data.
    """
    experiment = create_experiment(subject, X, y, test_size, standardize)
    seeds = check_seeds(seeds, experiment.first_seed)
    grid = _check_grid(vary or {}, experiment, len(seeds))
    experiment.check(grid)
    descriptions = {
        name: _number_duplicates(describe_value(values)) for name, values in grid.items()
    }
    settings = {"study": "sweep", "vary": descriptions, "order": list(grid), "seeds": seeds}
    settings |= experiment.describe_settings()
    labels = {
        name: _number_duplicates([*map(format_label, values)]) for name, values in grid.items()
    }

    def run_grid(study: Study) -> Sweep:
        keys = get_configuration_keys(study.header["settings"])
        results = study.run(_expand_grid(grid, settings), keys)
        result = build_sweep(study.header, results, study.path)
        save_tables(study.path, results=result.table, summary=result.summary)
        return result

    return run_study(
        run_grid,
        experiment,
        {"settings": settings, "labels": labels},
        values=itertools.chain(*grid.values()),
        jobs=jobs,
        client=client,
        out=out,
        progress=progress,
    )


def get_configuration_keys(settings: dict[str, Any]) -> list[ConfigurationKey]:
    """Return the key of each configuration of a sweep, followed by those of their baselines."""
    grid = {name: settings["vary"][name] for name in settings["order"]}
    return [
        baselines.get_configuration_key(configuration, settings)
        for configuration in _expand_grid(grid, settings)
    ]


def build_sweep(header: dict[str, Any], results: Results, output_directory: Path | None) -> Sweep:
    """Build the tables of a sweep. `results` has a row for each of `get_configuration_keys`."""
    settings = header["settings"]
    parameters = tuple(settings["order"])
    has_baseline = baselines.has_baseline(settings)
    combinations = list(itertools.product(*(header["labels"][name] for name in parameters)))
    labels = dict(zip(parameters, map(list, zip(*combinations, strict=True)), strict=True))
    configuration_count = len(combinations)
    if has_baseline:
        baseline_results = results.select(slice(configuration_count, None))
        results = results.select(slice(configuration_count))
        metrics, references = baselines.get_metrics_and_references(results, baseline_results)
        main_metrics = tuple(metrics)[:2]
        diverged_mask = results["diverging"] > 0
    else:
        metrics = {
            get_metric_column_name(name, parameters): values
            for name, values in results.figures.items()
        }
        references = {name: values[:1] for name, values in metrics.items()}
        main_metrics = tuple(metrics)[:4]
        diverged_mask = results.not_finite
    summary_labels = repeat_rows(labels, len(metrics), configuration_count)
    return Sweep(
        table=build_run_table(labels, settings["seeds"], results, metrics, diverged_mask),
        summary=_build_summary(summary_labels, metrics, references),
        parameters=parameters,
        main_figures=main_metrics,
        has_twin=has_baseline,
        settings=settings,
        versions=header["versions"],
        folder=output_directory,
    )


def _expand_grid(grid: dict[str, list[Any]], settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Return every combination in `grid`, followed for an estimator by the baseline of each."""
    configurations = [
        dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())
    ]
    if baselines.has_baseline(settings):
        fault_free_parameters = baselines.get_baseline_parameters(settings)
        configurations += [each | fault_free_parameters for each in configurations]
    return configurations


def _check_grid(vary: Any, experiment: Experiment, seed_count: int) -> dict[str, list[Any]]:
    if not isinstance(vary, Mapping):
        raise InputError(f"vary must map names to lists of values, not {vary!r}")
    for name in vary:
        if name in ("seed", "random_state"):
            raise InputError(f"{name} cannot be varied like a parameter: give seeds")
        if name in RESERVED_COLUMNS:
            raise InputError(f"{name!r} is a reserved column of a sweep: rename that parameter")
    grid = {name: check_value_list(name, values) for name, values in vary.items()}
    check_run_count(math.prod(map(len, grid.values())), seed_count)
    return {
        name: normalize_values(name, grid[name], experiment.is_integer_parameter(name))
        for name in grid
    }


def _number_duplicates(values: list[Any]) -> list[Any]:
    """Append its 1-based index to each value that equals another, as two graphs' labels do."""
    texts = list(map(to_canonical_json, values))
    counts = Counter(texts)
    return [
        f"{value} {index + 1}" if counts[texts[index]] > 1 else value
        for index, value in enumerate(values)
    ]


def _build_summary(
    labels: pd.DataFrame, metrics: dict[str, Array], references: dict[str, Array]
) -> pd.DataFrame:
    """Append `STATISTIC_COLUMNS` to `labels`, which has a row for each configuration and metric."""
    with np.errstate(invalid="ignore"):
        statistics_by_metric = [
            (
                (~np.isnan(values)).sum(axis=1),
                *compute_mean_interval(values),
                *compute_mean_interval(values - references[name]),
            )
            for name, values in metrics.items()
        ]
    configuration_count = len(labels) // max(len(metrics), 1)
    summary = labels.assign(figure=list(metrics) * configuration_count)
    for index, column in enumerate(STATISTIC_COLUMNS):
        summary[column] = np.array([each[index] for each in statistics_by_metric]).T.ravel()
    return summary


def _format_interval(mean: float, upper_bound: float) -> str:
    """Format `mean` and its interval's half-width, to two significant digits of the latter."""
    half_width = upper_bound - mean
    if mean == half_width == 0:
        return "0"
    if not math.isfinite(half_width):
        return f"{mean:+.3g}"
    if not 1e-6 < half_width < 1e6:
        return f"{mean:+.3g} +- {half_width:.2g}"
    decimals = max(0, 1 - math.floor(math.log10(half_width)))
    return f"{mean:+z.{decimals}f} +- {half_width:.{decimals}f}"
