"""The faults of a tolerance study, and the levels at which each is run."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

from netsim.descriptions.checks import check_choice, check_float
from netsim.descriptions.distributions import Distribution, Exponential
from netsim.errors import InputError
from netsim.estimators.faults import DEFAULT_FAULTS, HARDWARE_FAULTS, Quantity, select_faults
from netsim.studies.experiments import Experiment, FunctionExperiment
from netsim.studies.values import check_value_list, normalize_values

TIMING_FAULTS = select_faults(Quantity.TIME)
"""An estimator's faults whose levels are times, which can be expressed in median gaps."""

TIMING_GRID = tuple(2.0**exponent for exponent in range(-5, 6))
"""In median gaps."""
FRACTION_GRID = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1.0)
INPUT_NOISE_GRID = tuple(2.0**exponent for exponent in range(-6, 4))
WEIGHT_NOISE_GRID = tuple(2.0**exponent for exponent in range(-11, 1))
NOISE_GRIDS = {
    **dict.fromkeys(select_faults(Quantity.INPUT_NOISE), INPUT_NOISE_GRID),
    **dict.fromkeys(select_faults(Quantity.WEIGHT_NOISE), WEIGHT_NOISE_GRID),
}
"""In standard deviations of a feature. Noise on a weight accumulates, so its grid starts lower."""
COUNT_GRIDS = {
    "bits": (12, 10, 8, 6, 5, 4, 3, 2, 1),
    "burst_length": tuple(2.0**exponent for exponent in range(1, 11)),
}
ORIGIN_BITS = 16
"""The origin of an estimator's `bits`, since exact weights have no number of bits."""
RANGE_FRACTIONS = (0, 1 / 32, 1 / 16, *(eighths / 8 for eighths in range(1, 9)))
"""The initial levels of a range. They find any failing interval wider than an eighth of it."""

Faults = str | Iterable[str] | Mapping[str, Any] | None
Setting = float | Distribution


@dataclass(frozen=True)
class Fault:
    """A parameter that a study varies. A *setting* is its value, and a *level* the size of that.

    Attributes
    ----------
    name : str
        The name of the parameter.
    given : tuple of float or Distribution
        The settings from the user. If empty, a default grid is scaled to the data.
    is_range : bool
        Whether `given` holds the two ends of a range.
    shape : Distribution or None
        The distribution that is scaled to a level. If None, a setting is a number.
    origin : float
        The level at which the fault is absent.
    is_integer : bool
        Whether its settings must be integers.
    grid : tuple of float or Distribution
        The settings in absolute units, which `resolve_grid` computes.
    """

    name: str
    given: tuple[Setting, ...] = ()
    is_range: bool = False
    shape: Distribution | None = None
    origin: float = 0.0
    is_integer: bool = False
    grid: tuple[Setting, ...] = ()

    def get_level(self, setting: Setting) -> float:
        """Return a number itself, a delay's mean, or the standard deviation of another timing."""
        if not isinstance(setting, Distribution):
            return check_float(self.name, setting)
        if self.name not in TIMING_FAULTS:
            raise InputError(f"{self.name} takes numbers, not {setting!r}")
        size = setting.mean if self.name.endswith("delay") else setting.sd
        return check_float(f"the level of {self.name}", size, 0, above=True)

    def get_setting(self, level: float) -> Setting:
        """Return the setting for `level`, with the shape of the next setting in `grid`.

        An integer is rounded towards the origin, which is the safe side.
        """
        if self.is_integer:
            return int(self.origin + math.trunc(round(level - self.origin, 9)))
        if not self.shape or not level:
            return level
        above = (setting for setting in self.grid if self.get_level(setting) >= level)
        template = min(above, key=self.get_level, default=self.shape)
        if not isinstance(template, Distribution):
            return level
        factor = level / self.get_level(template)
        return template if factor == 1 else template.scaled(factor)

    def interpolate_setting(self, limit: float, fraction: float) -> Setting:
        """Return the setting at `fraction` of the distance from the origin to `limit`.

        For `bits` the fraction applies to the quantization step, so 1/2 is one bit more.
        """
        if self.name == "bits" and fraction and limit < self.origin:
            return self.get_setting(min(limit - math.log2(fraction), self.origin))
        return self.get_setting(self.origin + fraction * (limit - self.origin))

    def resolve_grid(self, median_gap: float, feature_scale: float, *, is_relative: bool) -> Self:
        """Return a copy with its `grid`.

        Default times are multiples of `median_gap`, as are the given ones if `is_relative`.
        Default noise levels are multiples of `feature_scale`, the standard deviation of a feature.
        """
        grid = self.given
        if self.is_range:
            near, far = sorted(map(self.get_level, grid), key=lambda end: abs(end - self.origin))
            levels = [near + fraction * (far - near) for fraction in RANGE_FRACTIONS[:-1]]
            grid = tuple(map(self.get_setting, [*levels, far]))
        if self.name in TIMING_FAULTS and (is_relative or not self.given):
            if not median_gap > 0:
                raise InputError(
                    f"the median gap between the first and the second competitor is "
                    f"{median_gap:g}, so it cannot scale {self.name}. Give its levels as times"
                )
            if self.given:
                grid = tuple(_scale_setting(setting, median_gap) for setting in grid)
            else:
                grid = tuple(self.get_setting(median_gap * level) for level in TIMING_GRID)
        elif not self.given and self.name in NOISE_GRIDS:
            grid = tuple(feature_scale * level for level in NOISE_GRIDS[self.name])
        elif not self.given:
            grid = COUNT_GRIDS.get(self.name, FRACTION_GRID)
        return replace(self, grid=grid)

    def list_initial_settings(self) -> tuple[Setting, ...]:
        """Return the user's whole grid, or every second setting of a default grid."""
        return self.grid if self.given else self.grid[:1:-2][::-1]

    def describe_levels(self) -> Any:
        """Return what the user gave, for the settings of the study."""
        return {"range": self.given} if self.is_range else list(self.given) or self.shape


def read_faults(faults: Faults, experiment: Experiment) -> list[Fault]:
    """Validate the argument `faults` of `tolerance` against `experiment`, and parse it."""
    if isinstance(experiment, FunctionExperiment):
        if not isinstance(faults, Mapping) or not faults:
            raise InputError(
                "a function's faults each need levels or a range, as in faults={'delay': (0, 2)} "
                "or --fault delay=0..2"
            )
        experiment.check(faults)
        return [_read_function_fault(name, levels, experiment) for name, levels in faults.items()]
    if faults is None:
        faults = DEFAULT_FAULTS
    if not isinstance(faults, Mapping):
        faults = dict.fromkeys([faults] if isinstance(faults, str) else faults)
    if not faults:
        raise InputError("faults is empty: name at least one, or omit it to use the default faults")
    valid_names = (*DEFAULT_FAULTS, *HARDWARE_FAULTS)
    parsed = [
        _read_estimator_fault(check_choice("a fault", name, valid_names), levels)
        for name, levels in faults.items()
    ]
    model = experiment.model  # type: ignore[attr-defined]
    if "burst_length" in faults and not (model.input_loss or model.inhibition_loss):
        raise InputError("burst_length shapes a loss: give the model input_loss or inhibition_loss")
    experiment.check(
        {
            fault.name: [fault.get_setting(fault.origin), *fault.given, fault.get_setting(1.0)]
            for fault in parsed
        }
    )
    return parsed


def _read_estimator_fault(name: str, levels: Any) -> Fault:
    if name in COUNT_GRIDS:
        is_bits = name == "bits"
        fault = Fault(name) if levels is None else _read_levels(name, levels, is_integer=is_bits)
        origin = max([ORIGIN_BITS, *map(fault.get_level, fault.given)]) if is_bits else 1.0
        return replace(fault, origin=origin, is_integer=is_bits)
    if levels is None:  # the same fixed delay on every input would only shift the race
        return Fault(name, shape=Exponential(1.0) if name == "input_delay" else None)
    if isinstance(levels, Distribution):
        Fault(name).get_level(levels)  # raises unless the distribution can be scaled
        return Fault(name, shape=levels)
    fault = _read_levels(name, levels, is_integer=False)
    if len(set(map(fault.get_level, fault.given))) < len(fault.given):
        raise InputError(f"two settings of {name} have the same level: try one shape at a time")
    shapes = (setting for setting in fault.given if isinstance(setting, Distribution))
    return replace(fault, shape=next(shapes, None))


def _read_function_fault(name: str, levels: Any, function: FunctionExperiment) -> Fault:
    if levels is None:
        raise InputError(f"{name} needs levels or a range, as in (0, 2) or --fault {name}=0..2")
    fault = _read_levels(name, levels, is_integer=function.is_integer_parameter(name))
    numbers = [check_float(f"each level of {name}", setting) for setting in fault.given]
    default = function.default(name)
    origin = default if isinstance(default, Real) and math.isfinite(default) else fault.given[0]
    if min(numbers) < origin < max(numbers):  # type: ignore[operator]
        raise InputError(
            f"the levels of {name} lie on both sides of {origin}, from where its drop is measured: "
            "study one side at a time"
        )
    is_integer = function.is_integer_parameter(name) or isinstance(levels, range)
    is_integer = is_integer and all(isinstance(value, int) for value in (origin, *fault.given))
    return replace(fault, origin=float(origin), is_integer=is_integer)  # type: ignore[arg-type]


def _read_levels(name: str, levels: Any, *, is_integer: bool) -> Fault:
    is_range = isinstance(levels, tuple) and len(levels) == 2
    return Fault(
        name, tuple(normalize_values(name, check_value_list(name, levels), is_integer)), is_range
    )


def _scale_setting(setting: Setting, factor: float) -> Setting:
    return setting.scaled(factor) if isinstance(setting, Distribution) else setting * factor
