"""What a study runs for each configuration and seed: a held-out fit, or a user-defined function."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from netsim.errors import InputError, format_suggestion
from netsim.execution.runs import Arguments, Metrics, Task
from netsim.studies.encoding import describe_value


class Experiment(Task):
    """A task that describes its dependencies and validates its arguments."""

    first_seed = 0
    """The first seed of a study that is given only a number of seeds."""

    def describe_settings(self) -> dict[str, Any]:
        """Return a JSON description of what the metrics depend on, besides arguments and seed."""
        raise NotImplementedError

    def get_dependencies(self) -> Any:
        """Return the user-defined objects that runs depend on and `settings` describes in part."""
        return None

    def check(self, vary: Mapping[str, list[Any]]) -> None:
        """Raise `InputError` if `vary` would make every run of a configuration fail."""
        raise NotImplementedError

    def is_integer_parameter(self, name: str) -> bool:
        """Return whether the parameter `name` takes integers."""
        return name in ("prototypes", "presentations", "bits", "bus_capacity")


class FunctionExperiment(Experiment):
    """Call `function(**arguments, seed=seed)`, which returns a number or a mapping of numbers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = getattr(getattr(function, "func", function), "__name__", "function")

    def __call__(self, arguments: Arguments, seed: int) -> Metrics:
        """Return the function's metrics. A single number becomes the metric "value"."""
        result = self.function(**arguments, seed=seed)
        metrics = result if isinstance(result, Mapping) else {"value": result}
        return {str(name): _check_metric(name, value) for name, value in metrics.items()}

    def describe_settings(self) -> dict[str, Any]:
        """Return the description of the function."""
        return {"function": describe_value(self.function)}

    def get_dependencies(self) -> Any:
        """Return the function."""
        return self.function

    def check(self, vary: Mapping[str, list[Any]]) -> None:
        """Raise `InputError` unless the function accepts `seed` and the names in `vary`."""
        signature = self._get_signature()
        parameters = signature.parameters
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
            if "seed" not in parameters:
                raise InputError(f"{self.name} must take a parameter named seed")
            check_parameter_names(vary, parameters, self.name)
        try:
            signature.bind(**vary, seed=0)
        except TypeError as error:
            raise InputError(f"cannot call {self.name}: {error}") from None

    def is_integer_parameter(self, name: str) -> bool:
        """Return whether `name` is annotated as `int`, or else has a nonzero integer default."""
        parameter = self._get_signature().parameters.get(name)
        if parameter and parameter.annotation is not parameter.empty:
            return parameter.annotation in (int, "int", int | None, "int | None")
        default = self.default(name)
        return type(default) is int and default != 0

    def default(self, name: str) -> Any:
        """Return the default of the parameter `name`, or 0 if it has none."""
        parameter = self._get_signature().parameters.get(name)
        return parameter.default if parameter and parameter.default is not parameter.empty else 0

    def _get_signature(self) -> inspect.Signature:
        # An annotation can name something that only a type checker imports.
        return inspect.signature(self.function, annotation_format=Format.FORWARDREF)


def check_parameter_names(names: Iterable[str], parameters: Iterable[str], owner_name: str) -> None:
    """Raise `InputError` with the nearest spelling if one of `names` is not in `parameters`."""
    for name in names:
        if name not in parameters:
            raise InputError(
                f"{owner_name} has no parameter {name!r}.{format_suggestion(name, parameters)}"
            )


def _check_metric(name: Any, value: Any) -> float:
    """Return a scalar `value` as a Python int or float."""
    number = np.asarray(value).item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, Real):
        raise InputError(f"the metric {name!r} must be a number, not {type(value).__name__}")
    return int(number) if isinstance(number, int) else float(number)
