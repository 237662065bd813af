"""Run configurations with many seeds, and reuse the runs that the output directory holds."""

import json
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.execution.executor import RunExecutor
from netsim.execution.runs import Arguments, RunResult
from netsim.files.text import FilePath
from netsim.simulation.progress import Progress
from netsim.studies.directory import STEPS_FILE, StudyDirectory, iterate_default_paths
from netsim.studies.encoding import to_canonical_json
from netsim.studies.experiments import Experiment, FunctionExperiment
from netsim.studies.fingerprint import Fingerprint, compute_fingerprint
from netsim.studies.results import Results, build_seed_mask, extend_seeds
from netsim.studies.values import MAX_RUNS
from netsim.studies.verification import RerunSampler
from netsim.version import VERSION

RECORDED_LIBRARIES = ("numpy", "numba", "simpy", "scikit-learn")

OutputOption = FilePath | bool | None
"""An output directory, True for a name that is derived from the settings, or None for none."""
ConfigurationKey = dict[str, Any]
"""A configuration as JSON. Configurations that give the same runs have equal keys."""


class StaleRunsError(InputError):
    """An output directory holds runs that the current code and data do not reproduce."""


def create_experiment(
    subject: Any, X: Any, y: Any, test_size: float, standardize: bool
) -> Experiment:
    """Return the experiment for `subject`: a function, or an estimator with its data."""
    if callable(subject) and not isinstance(subject, type):
        if X is not None or y is not None:
            raise InputError("a function takes no X or y. Pass the other arguments by keyword")
        return FunctionExperiment(subject)
    from netsim.studies.fits import (
        FitExperiment,  # deferred, so that a function does not load scikit-learn
    )

    return FitExperiment(subject, X, y, test_size, standardize)


def run_study[Result](
    procedure: Callable[[Study], Result],
    experiment: Experiment,
    header: dict[str, Any],
    *,
    values: Iterable[Any] = (),
    jobs: int | None,
    client: Any,
    out: OutputOption,
    progress: bool,
) -> Result:
    """Call `procedure` with a `Study` whose workers and output directory are open.

    `header` is saved as settings.json, and holds the study's "settings". `values` are the objects
    that can occur in a configuration. The other arguments are those of `sweep`.
    """
    versions = {"python": platform.python_version(), "netsim": VERSION}
    versions |= {name: version(name) for name in RECORDED_LIBRARIES}
    header = header | {"versions": versions}
    values = list(values)
    dependencies = experiment.get_dependencies(), values

    def run_in_directory(path: Path | None) -> Result:
        with ExitStack() as stack:
            executor = stack.enter_context(closing(RunExecutor(experiment, values, jobs, client)))
            directory = None
            if path:
                directory = StudyDirectory.open_or_create(path, header)
                stack.callback(directory.close)
            study = Study(header, executor, directory, dependencies, progress=progress)
            try:
                result = procedure(study)
            except KeyboardInterrupt as interrupt:
                study.record_fingerprints(is_complete=False)
                if path:
                    interrupt.add_note(f"The completed runs are saved in {path}. Repeat to resume.")
                raise
            study.record_fingerprints(is_complete=True)
            return result

    if out is not True:
        return run_in_directory(Path(out).expanduser() if out else None)
    paths = iterate_default_paths(header["settings"])
    while True:
        try:
            return run_in_directory(next(paths))
        except StaleRunsError as error:
            if progress:
                summary = error.args[0].partition(": ")[0]
                print(f"{summary}, so it is not resumed.", file=sys.stderr)


class Study:
    """The runs of a study so far, with a row for each configuration and a column for each seed.

    `dependencies` holds the user-defined objects that the runs depend on. If its fingerprint
    differs from the recorded ones, every saved run is verified instead of a sample.
    """

    def __init__(
        self,
        header: dict[str, Any],
        executor: RunExecutor,
        directory: StudyDirectory | None,
        dependencies: Any,
        *,
        progress: bool,
    ) -> None:
        if directory:  # the keys of its saved runs can hold code digests from another Python
            header = header | {"settings": directory.settings}
        self.header = header
        self.directory = directory
        self._seeds = header["settings"]["seeds"]
        self._executor = executor
        self._show_progress = progress
        self._configurations: list[Arguments] = []
        self._rows_by_key: dict[str, int] = {}
        self._results = Results(0, len(self._seeds))
        self._completed_mask = np.zeros((0, 0), bool)
        self._unverified_keys: set[str] = set()
        self._has_resumed = False
        self._sampler = RerunSampler()
        self._dependencies = dependencies
        self._fingerprints: list[Fingerprint] = []
        self._verify_all = False
        if directory:
            last_seed = max(self._seeds)
            extra_seed_count = 0
            for run in directory.iterate_runs():
                self._unverified_keys.add(to_canonical_json(run["cell"]))
                extra_seed_count = max(extra_seed_count, min(run["seed"] - last_seed, MAX_RUNS))
            if header["settings"]["study"] == "tolerance":
                # A search adds seeds, and loads and verifies all runs of a configuration at once.
                self._seeds = extend_seeds(self._seeds, len(self._seeds) + extra_seed_count)
            fingerprint = compute_fingerprint(dependencies)
            recorded = directory.read_fingerprints() if self._unverified_keys else None
            self._verify_all = recorded is not None and not fingerprint.matches(recorded)
            self._fingerprints = [fingerprint]
            if recorded and not self._verify_all:
                self._fingerprints += recorded

    @property
    def path(self) -> Path | None:
        """The path of the output directory, if there is one."""
        return self.directory.path if self.directory else None

    def run(
        self,
        configurations: Iterable[Arguments],
        keys: Iterable[ConfigurationKey],
        steps: Any = None,
        *,
        seed_counts: Sequence[int] | None = None,
    ) -> Results:
        """Return the results of `configurations` in order. Each distinct key is run only once.

        `steps` records the purpose of each configuration if the settings do not determine it.
        It is saved before any new run. `seed_counts` is the number of seeds for each
        configuration, by default that of the settings.
        """
        first_new_row = len(self._configurations)
        rows = self._add_configurations(configurations, keys)
        row_count = len(self._configurations)
        required_counts = np.zeros(row_count, int)
        np.maximum.at(required_counts, rows, seed_counts or len(self.header["settings"]["seeds"]))
        self._seeds = extend_seeds(self._seeds, max(len(self._seeds), required_counts.max()))
        self._results = self._results.pad_to_shape(row_count, len(self._seeds))
        self._load_saved_runs(first_new_row)
        # Failed runs are retried, because the cause of the failure may be fixed.
        saved_mask = self._results.ended & ~self._results.failed
        saved_mask[:first_new_row] = False
        self._verify_saved_runs(saved_mask)
        self._unverified_keys.difference_update(self._rows_by_key)
        saved_mask[:first_new_row, : self._completed_mask.shape[1]] = self._completed_mask
        missing_mask = build_seed_mask(required_counts, len(self._seeds)) & ~saved_mask
        self._completed_mask = saved_mask | missing_mask
        if missing_mask.any():
            if self.directory:
                if steps:
                    self.directory.write(STEPS_FILE, steps)
                valid_fingerprints = [] if self._has_suspect_runs() else self._fingerprints
                self.directory.write_fingerprints(valid_fingerprints)
            self._execute_missing_runs(missing_mask)
        return self._results.select(rows)

    def print_status(self, message: str) -> None:
        """Print `message` to standard error, unless `progress` is False."""
        if self._show_progress:
            print(message, file=sys.stderr)

    def record_fingerprints(self, *, is_complete: bool) -> None:
        """Record the state of the dependencies from before and after the runs.

        Runs can modify a cache or a log, which a later call in this process then finds.
        """
        if self.directory and (is_complete or not self._has_suspect_runs()):
            final_fingerprint = compute_fingerprint(self._dependencies)
            self.directory.write_fingerprints([*self._fingerprints, final_fingerprint])

    def _has_suspect_runs(self) -> bool:
        """Return whether runs that were saved with other dependencies are still unverified."""
        return self._verify_all and bool(self._unverified_keys)

    def _add_configurations(
        self, configurations: Iterable[Arguments], keys: Iterable[ConfigurationKey]
    ) -> list[int]:
        """Allocate a row for each new key, and return the row of every key."""
        rows = []
        for configuration, key in zip(configurations, keys, strict=True):
            row = self._rows_by_key.setdefault(to_canonical_json(key), len(self._rows_by_key))
            if row == len(self._configurations):
                self._configurations.append(configuration)
            rows.append(row)
        return rows

    def _load_saved_runs(self, first_row: int) -> None:
        if self.directory and self._unverified_keys:
            rows_by_key = {key: row for key, row in self._rows_by_key.items() if row >= first_row}
            self.directory.load_saved_runs(rows_by_key, self._results)

    def _verify_saved_runs(self, saved_mask: Array) -> None:
        """Repeat a sample of the saved runs, or all if a dependency changed, and compare."""
        if not self.directory or not saved_mask.any():
            return
        if self._verify_all and not self._has_resumed:
            self.print_status(
                "Code or values that the study refers to have changed, so every saved run in "
                f"{self.path} is verified."
            )
        run_mask = (
            saved_mask
            if self._verify_all
            else self._sampler.select_reruns(self._results, saved_mask)
        )
        for row, column, (metrics, error) in self._execute_runs(run_mask, "checks"):
            change = (
                f"now fails: {error}"
                if error
                else self._results.describe_difference(row, column, metrics)
            )
            if change:
                key = list(self._rows_by_key)[row]
                release_note = self.directory.format_release_note()
                origin = "another release of netsim, or of " if release_note else ""
                raise StaleRunsError(
                    f"{self.path} holds runs of {origin}other code or data: with seed "
                    f"{self._seeds[column]}, the configuration {key:.80} {change}. "
                    f"{release_note}Choose another output directory. "
                    "To be resumed, a run must depend only on its parameters and its seed"
                )
        if not self._has_resumed:
            self._has_resumed = True
            self.print_status(f"Resuming from the runs in {self.path}.")

    def _execute_missing_runs(self, missing_mask: Array) -> None:
        keys = list(self._rows_by_key)  # encoded before any run could mutate a value
        for row, column, (metrics, error) in self._execute_runs(missing_mask, "runs"):
            self._results.store_run(row, column, metrics, error)
            if self.directory:
                run = {
                    "cell": json.loads(keys[row]),
                    "seed": self._seeds[column],
                    "figures": metrics,
                    "error": error,
                }
                self.directory.append_run(run)

    def _execute_runs(
        self, run_mask: Array, progress_unit: str
    ) -> Iterator[tuple[int, int, RunResult]]:
        """Yield the row, column and result of each run in `run_mask` as it completes."""
        row_count = len(run_mask)
        rows, columns = run_mask.nonzero()
        # Ordered by batch of seeds, and by configuration within a batch.
        order = np.argsort(columns // self._executor.task.seed_batch_size, kind="stable")
        run_ids = (columns * row_count + rows)[order]
        if len(run_ids) == 0:
            return

        def get_run(run_id: int) -> tuple[Arguments, int]:
            column, row = divmod(run_id, row_count)
            return self._configurations[row], self._seeds[column]

        completed_count = 0
        with closing(Progress(lambda: completed_count, len(run_ids), progress_unit, "")) as bar:
            for completed_runs in self._executor.execute_runs(run_ids, get_run):
                for run_id, result in completed_runs:
                    column, row = divmod(run_id, row_count)
                    yield row, column, result
                completed_count += len(completed_runs)
                if self._show_progress:
                    bar.update()
