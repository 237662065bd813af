"""Load a finished or unfinished study from the settings and journal in its output directory."""

from pathlib import Path
from typing import Any

from netsim.errors import InputError
from netsim.files.text import FilePath
from netsim.studies import baselines
from netsim.studies.directory import STEPS_FILE, StudyDirectory
from netsim.studies.drops import Drops, Step
from netsim.studies.encoding import decode_distribution, format_label, to_canonical_json
from netsim.studies.levels import Fault
from netsim.studies.limits import Tolerance, build_tolerance
from netsim.studies.results import Results
from netsim.studies.sweeps import Sweep, build_sweep, get_configuration_keys


def load_study(folder: FilePath) -> Sweep | Tolerance:
    """Load a sweep or a tolerance study that any release of netsim wrote.

    Nothing is run or written.

    Parameters
    ----------
    folder : str or path-like
        The study's output directory.

    Returns
    -------
    Sweep or Tolerance
        The result. Runs that have not completed have the status "missing".

    Raises
    ------
    InputError
        If the directory is not a study, or if its settings are damaged.
    """
    directory = StudyDirectory(Path(folder).expanduser())
    try:
        if directory.settings["study"] == "sweep":
            return _load_sweep(directory)
        return _load_tolerance(directory)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"the settings in {directory.path} are damaged: {error!r}") from error


def _load_sweep(directory: StudyDirectory) -> Sweep:
    default_labels = {  # release 0.1.0 saved no labels
        name: [format_label(decode_distribution(value)) for value in values]
        for name, values in directory.settings["vary"].items()
    }
    keys = get_configuration_keys(directory.settings)
    results = _load_results(directory, keys, len(directory.settings["seeds"]))
    return build_sweep({"labels": default_labels} | directory.header, results, directory.path)


def _load_tolerance(directory: StudyDirectory) -> Tolerance:
    if (directory.path / STEPS_FILE).exists():
        steps = [Step(**fields) for fields in directory.read(STEPS_FILE)]
    else:
        steps = _reconstruct_steps(directory)
    max_seed_count = steps[0].seed_count or len(directory.settings["seeds"])  # the baseline's
    results = _load_results(directory, [step.cell for step in steps], max_seed_count)
    is_finished = (directory.path / "limits.csv").exists()
    drops = Drops(directory.settings, steps, results)
    return build_tolerance(directory.header, drops, directory.path, is_finished=is_finished)


def _reconstruct_steps(directory: StudyDirectory) -> list[Step]:
    """Derive steps from the journal. In release 0.1.0, each configuration changed one fault."""
    settings = directory.settings
    baseline_key = (
        baselines.get_configuration_key(baselines.get_baseline_parameters(settings), settings)
        if baselines.has_baseline(settings)
        else {}
    )
    steps = [Step("reference", "", 0.0, {}, baseline_key)]
    keys = {
        to_canonical_json(run["cell"]): run["cell"] for run in directory.iterate_runs()
    }.values()
    for name in settings["order"]:
        values = [0, *(key[name] for key in keys if list(key) == [name] and key[name] != 0)]
        # A key omits a value that equals the estimator's own.
        requested_values = settings["faults"][name]
        estimator_value = settings.get("parameters", {}).get(name)
        is_requested = isinstance(requested_values, list) and estimator_value in requested_values
        if is_requested and estimator_value != 0:
            values.append(estimator_value)
        for value in values:
            level = Fault(name).get_level(decode_distribution(value))
            key = baselines.get_configuration_key({name: value}, settings)
            steps.append(Step("alone", name, level, {name: level}, key))
    return steps


def _load_results(
    directory: StudyDirectory, keys: list[dict[str, Any]], seed_count: int
) -> Results:
    """Return the saved runs, with a row for each of `keys`, which may repeat."""
    rows_by_key: dict[str, int] = {}
    rows = [rows_by_key.setdefault(to_canonical_json(key), len(rows_by_key)) for key in keys]
    results = Results(len(rows_by_key), seed_count)
    directory.load_saved_runs(rows_by_key, results)
    return results.select(rows)
