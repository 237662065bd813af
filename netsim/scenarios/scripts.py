"""Load a scenario, validate its settings, and run it."""

import ast
import hashlib
import inspect
import re
import runpy
import sys
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from netsim.descriptions.checks import check_float, check_int
from netsim.descriptions.distributions import Distribution
from netsim.errors import InputError, format_suggestion
from netsim.scenarios.outcome import Outcome

Scenario = Callable[..., Outcome]


def find_bundled_scripts() -> dict[str, Path]:
    """Return the paths of the bundled scenario scripts, by name.

    An installed package contains them; a source checkout has them next to the package.
    """
    installed_directory = Path(__file__).with_name("gallery")
    directory = (
        installed_directory
        if installed_directory.is_dir()
        else Path(__file__).parents[2] / "scenarios"
    )
    return {script.stem: script for script in sorted(directory.glob("*.py"))}


def read_summary(script: Path) -> str:
    """Return the first line of the docstring of `script`, without executing it."""
    return (ast.get_docstring(ast.parse(script.read_bytes())) or "").partition("\n")[0]


def run_scenario(name: str | PathLike[str], /, **settings: Any) -> Outcome:
    """Run a bundled scenario or a user-defined script, without writing any file.

    Parameters
    ----------
    name : str or path-like
        A name that `netsim run` lists, or the path of a Python script NAME.py.
    **settings : dict
        Values for the scenario's parameters, which `netsim run NAME --list` lists. The others keep
        their defaults.

    Returns
    -------
    Outcome
        The scenario's comparisons and figure.
    """
    scenario = load_scenario(name)
    return _call_scenario(scenario, validate_settings(scenario, settings))


def present(
    scenario: Scenario, path: str | PathLike[str] | None = None, /, **settings: Any
) -> Outcome:
    """Print a scenario's claim, run it, print its outcome, and save its figure.

    Parameters
    ----------
    scenario : callable
        A function that returns an `Outcome`, with a default for every parameter.
    path : str or path-like, optional
        The figure's file. By default `plots/NAME.png` for the script `NAME.py`, or with changed
        settings a name such as `NAME-noise=0.5.png` in the current directory.
    **settings : dict
        Values for the scenario's parameters. The others keep their defaults.

    Returns
    -------
    Outcome
        The scenario's comparisons and figure.
    """
    from netsim.plots.style import get_image_format, save_figure

    settings = validate_settings(scenario, settings)
    path = Path(path or build_figure_path(scenario, settings)).expanduser()
    get_image_format(path)  # rejects an unsupported extension before the run
    claim = inspect.unwrap(scenario).__globals__.get("__doc__") or ""
    print(inspect.cleandoc(claim), end="\n\n", flush=True)
    outcome = _call_scenario(scenario, settings)
    print(outcome)
    if outcome.figure is not None:
        save_figure(outcome.figure, path)
        print(f"\nSaved {path}")
    return outcome


def _call_scenario(scenario: Scenario, settings: Mapping[str, Any]) -> Outcome:
    from matplotlib import rc_context

    from netsim.plots.style import STYLE

    try:
        with rc_context(STYLE):
            outcome = scenario(**settings)
    except InputError as error:
        if not settings:
            raise
        # The error names a library argument, which the scenario may have derived from a setting.
        changes = ", ".join(f"{name}={value}" for name, value in settings.items())
        raise InputError(f"with {changes}: {error}") from error
    if not isinstance(outcome, Outcome):
        raise InputError(f"a scenario must return an Outcome, not {type(outcome).__name__}")
    return outcome


def load_scenario(script: str | PathLike[str]) -> Scenario:
    """Execute `script`, a path or a bundled scenario's name, and return its function `scenario`."""
    bundled_scripts = find_bundled_scripts()
    if script in bundled_scripts:
        script = bundled_scripts[str(script)]
    elif Path(script).suffix != ".py":
        raise InputError(
            f"{script} is not a scenario.{format_suggestion(str(script), bundled_scripts)} "
            f"A scenario is a Python script, NAME.py, or one of: {', '.join(bundled_scripts)}"
        )
    elif not Path(script).is_file():
        raise InputError(
            f"there is no script {script}.{format_suggestion(Path(script).stem, bundled_scripts)}"
        )
    else:
        # As for `python NAME.py`. The entry is kept, because runs and workers import later.
        directory = str(Path(script).resolve().parent)
        if sys.path[:1] != [directory]:
            sys.path.insert(0, directory)
    scenario = runpy.run_path(str(script), run_name="__scenario__").get("scenario")
    if not callable(scenario):
        raise InputError(f"{script} is not a scenario: it defines no function `scenario`")
    return scenario


def get_defaults(scenario: Scenario) -> dict[str, Any]:
    """Return the default value of each parameter of `scenario`, by name."""
    signature = inspect.signature(scenario, annotation_format=Format.FORWARDREF)
    defaults = {}
    for parameter in signature.parameters.values():
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        if parameter.default is parameter.empty:
            raise InputError(f"the scenario's parameter {parameter.name!r} needs a default")
        defaults[parameter.name] = parameter.default
    return defaults


def validate_settings(scenario: Scenario, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings`, each converted to the type of its parameter's default in `scenario`.

    A parameter also accepts None or a `Distribution` if its annotation names that type. An unknown
    name or an invalid value raises `InputError`.
    """
    defaults = get_defaults(scenario)
    parameters = inspect.signature(scenario, annotation_format=Format.FORWARDREF).parameters
    for name in settings:
        if name not in defaults:
            raise InputError(
                f"the scenario has no parameter {name!r}.{format_suggestion(name, defaults)} "
                f"Its parameters are: {', '.join(defaults) or 'none'}."
            )
    return {
        name: _convert_setting(defaults[name], name, value, str(parameters[name].annotation))
        for name, value in settings.items()
    }


def _convert_setting(default: Any, name: str, value: Any, annotation: str) -> Any:
    """Validate `value` for the parameter `name`, and convert it to the type of `default`."""
    if value is None and "None" in annotation:
        return None
    if isinstance(value, Distribution) and "Distribution" in annotation:
        return value
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{name} must be true or false, not {value!r}")
    elif isinstance(default, int) and "float" not in annotation:
        return check_int(name, value, min(default, 0))
    elif isinstance(default, Real):
        return check_float(name, value)
    elif isinstance(default, tuple | list) and default:
        values = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
        entries = [
            _convert_setting(default[-1], f"each of {name}", item, annotation) for item in values
        ]
        if not entries:
            raise InputError(f"{name} must have at least one value")
        return tuple(entries) if isinstance(default, tuple) else entries
    return value


def build_figure_path(scenario: Scenario, settings: Mapping[str, Any]) -> Path:
    """Return the figure's default path, which is in `plots/` only for default `settings`."""
    name = Path(inspect.getfile(inspect.unwrap(scenario))).stem
    defaults = get_defaults(scenario)
    changes = "-".join(
        f"{key}={value}" for key, value in settings.items() if repr(value) != repr(defaults[key])
    )
    if not changes:
        return Path("plots", f"{name}.png")
    suffix = re.sub(r"[^\w=.,+-]+", "_", changes)[:80]
    if suffix != changes:  # a digest keeps the file names of different settings distinct
        suffix += "-" + hashlib.sha256(changes.encode(errors="replace")).hexdigest()[:6]
    return Path(f"{name}-{suffix}.png")
