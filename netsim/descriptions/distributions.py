"""Distributions for delays, periods, jitter and mismatch. Each has a `mean` and an `sd`."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from netsim.descriptions.checks import Description, NonNegative, check_float, check_time_array
from netsim.errors import InputError

FIXED, UNIFORM, EXPONENTIAL, GAMMA, LOG_NORMAL, NORMAL, GUMBEL = FAMILIES = range(7)
# Only link delays use these two: see `encode_delay`.
TABLED = 7
EMPIRICAL = 8
MAX_TIME = 1e100  # so that no sum or square of times overflows
MAX_SKEW = 1e9

EncodedDistribution = tuple[int, float, float]
"""A family and its two parameters, in the form that `model.draws.sample` takes."""


class Distribution(Description):
    """Base class of the distributions, whose parameters are in units of time.

    Adding a number to a distribution gives a `Shifted` one.
    """

    can_be_negative = False

    if TYPE_CHECKING:

        @property
        def mean(self) -> float:
            """The expected value."""

        @property
        def sd(self) -> float:
            """The standard deviation."""

    def encode(self) -> EncodedDistribution:
        """Return the family code and the two parameters that the sampler takes."""
        raise NotImplementedError

    def __add__(self, fixed: float) -> Shifted:
        return Shifted(fixed, self)

    __radd__ = __add__

    def scaled(self, factor: float) -> Distribution:
        """Return the distribution of `factor` times a sample of this one."""
        return type(self)(**{name: factor * value for name, value in vars(self).items()})


@dataclass(frozen=True)
class Uniform(Distribution):
    """The uniform distribution on an interval.

    Parameters
    ----------
    low, high : float
        Bounds of the interval, in units of time.
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        self._check_field("low")
        self._check_field("high", self.low)

    @property
    def mean(self) -> float:
        """The expected value."""
        return (self.low + self.high) / 2

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return (self.high - self.low) / math.sqrt(12)

    @property
    def can_be_negative(self) -> bool:  # type: ignore[override]
        """Whether a sample can be below 0."""
        return self.low < 0

    def encode(self) -> EncodedDistribution:
        """Return the family code, the lower bound and the width."""
        return UNIFORM, self.low, self.high - self.low


@dataclass(frozen=True)
class Exponential(Distribution):
    """The exponential distribution.

    Parameters
    ----------
    mean : float
        The expected value, in units of time.
    """

    mean: NonNegative

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return self.mean

    def encode(self) -> EncodedDistribution:
        """Return the family code, the mean and an unused 0."""
        return EXPONENTIAL, self.mean, 0.0


@dataclass(frozen=True)
class _Skewed(Distribution):
    mean: float
    sd: float

    def __post_init__(self) -> None:
        self._check_field("mean", 0, above=True)
        self._check_field("sd", self.mean / MAX_SKEW, self.mean * MAX_SKEW, above=True)


@dataclass(frozen=True)
class Gamma(_Skewed):
    """The gamma distribution with shape ``(mean / sd)**2``.

    Parameters
    ----------
    mean, sd : float
        The expected value and the standard deviation, both positive, in units of time.
    """

    def encode(self) -> EncodedDistribution:
        """Return the family code, the shape and the scale."""
        return GAMMA, (self.mean / self.sd) ** 2, self.sd**2 / self.mean


@dataclass(frozen=True)
class LogNormal(_Skewed):
    """The log-normal distribution.

    Parameters
    ----------
    mean, sd : float
        The expected value and the standard deviation of the samples, not of their logarithm. Both
        are positive, in units of time.
    """

    def encode(self) -> EncodedDistribution:
        """Return the family code, and the mean and standard deviation of the logarithm."""
        log_variance = math.log1p((self.sd / self.mean) ** 2)
        return LOG_NORMAL, math.log(self.mean) - log_variance / 2, math.sqrt(log_variance)


@dataclass(frozen=True, kw_only=True)
class Normal(Distribution):
    """The Gaussian distribution, for jitter and mismatch. It can be negative, so not for delays.

    Parameters
    ----------
    mean, sd : float, default 0 and 1
        The expected value and the standard deviation, in units of time.
    """

    mean: float = 0.0
    sd: NonNegative = 1.0
    can_be_negative = True

    def encode(self) -> EncodedDistribution:
        """Return the family code, the mean and the standard deviation."""
        return NORMAL, self.mean, self.sd


@dataclass(frozen=True)
class Gumbel(Distribution):
    """The distribution of ``-scale`` times a standard Gumbel variable.

    As jitter it makes a race a softmax: P(j is first) is proportional to exp(-d_j / scale).

    Parameters
    ----------
    scale : float
        The softmax temperature, in units of time.
    """

    scale: NonNegative
    can_be_negative = True

    @property
    def mean(self) -> float:
        """The expected value."""
        return -0.5772156649015329 * self.scale  # Euler's constant

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return self.scale * math.pi / math.sqrt(6)

    def encode(self) -> EncodedDistribution:
        """Return the family code, the scale and an unused 0."""
        return GUMBEL, self.scale, 0.0


@dataclass(frozen=True)
class Shifted(Distribution):
    """A fixed delay plus a random one, usually written as ``0.2 + Exponential(0.1)``.

    Parameters
    ----------
    fixed : float
        The non-negative fixed part, in units of time.
    tail : Distribution
        The random part, which must not be able to be negative.
    """

    fixed: float
    tail: Distribution

    def __post_init__(self) -> None:
        self._check_field("fixed", 0)
        if not isinstance(check_duration("Shifted.tail", self.tail), Distribution):
            raise InputError(f"Shifted.tail must be a distribution, not {self.tail!r}")
        if isinstance(self.tail, Shifted):
            self._set_field("fixed", self.fixed + self.tail.fixed)
            self._set_field("tail", self.tail.tail)

    @property
    def mean(self) -> float:
        """The expected value."""
        return self.fixed + self.tail.mean

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return self.tail.sd

    def scaled(self, factor: float) -> Distribution:
        """Return the distribution with both parts multiplied by `factor`."""
        return Shifted(factor * self.fixed, self.tail.scaled(factor))

    def __repr__(self) -> str:
        return f"{self.fixed!r} + {self.tail!r}"


@dataclass(frozen=True)
class Empirical(Distribution):
    """The empirical distribution of measured delays.

    Parameters
    ----------
    values : sequence of float
        Non-negative delays, in units of time. Each sample is one of them, with equal probability.
    """

    values: Sequence[float]

    def __post_init__(self) -> None:
        values = check_time_array("Empirical.values", self.values)
        if not len(values) or values.min() < 0:
            raise InputError("Empirical.values must be one or more delays, none of them negative")
        self._set_field("values", tuple(sorted(values.tolist())))

    @property
    def mean(self) -> float:
        """The expected value."""
        return statistics.fmean(self.values)

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return float(np.std(self.values))

    def scaled(self, factor: float) -> Distribution:
        """Return the distribution with each value multiplied by `factor`."""
        return Empirical([factor * value for value in self.values])


def encode_delay(delay: float | Distribution, table: list[float]) -> EncodedDistribution:
    """Encode `delay`, appending it to `table` if two parameters cannot describe it.

    A table entry holds the fixed part and the encoded tail. For `Empirical`, the tail's first
    parameter is the number of values, which follow it.
    """
    if not isinstance(delay, Shifted | Empirical):
        return encode_distribution(delay)
    offset = len(table)
    fixed = delay.fixed if isinstance(delay, Shifted) else 0.0
    tail = delay.tail if isinstance(delay, Shifted) else delay
    if isinstance(tail, Empirical):
        table += [fixed, EMPIRICAL, len(tail.values), 0.0, *tail.values]
    else:
        table += [fixed, *tail.encode()]
    return TABLED, offset, 0.0


def encode_distribution(value: float | Distribution) -> EncodedDistribution:
    """Encode a distribution, or a constant, as a family code and two parameters."""
    return value.encode() if isinstance(value, Distribution) else (FIXED, value, 0.0)


def check_duration(
    name: str, value: Any, *, positive: bool = False, of_link: bool = True
) -> float | Distribution:
    """Validate a duration: a number or a distribution that cannot be negative.

    `positive` also rejects a mean of 0. `of_link=False` rejects `Shifted` and `Empirical`.
    """
    if not isinstance(value, Distribution):
        return _check_magnitude(name, check_float(name, value, 0, above=positive))
    _check_supported(name, value, of_link=of_link)
    if value.can_be_negative:
        raise InputError(f"{name} cannot be negative, but {value!r} can")
    check_float(f"the mean of {name}", value.mean, 0, above=positive)
    return _check_magnitude(name, value)


def check_timing_error(name: str, value: Any) -> float | Distribution:
    """Validate a timing error. A positive number is converted to a `Normal` with that `sd`."""
    if isinstance(value, Distribution):
        _check_supported(name, value, of_link=False)
        return _check_magnitude(name, value)
    return Normal(sd=value) if _check_magnitude(name, check_float(name, value, 0)) else 0.0


def _check_supported(name: str, value: Distribution, *, of_link: bool) -> None:
    if isinstance(value, Shifted | Empirical):
        if not of_link:
            raise InputError(
                f"{name} cannot be {type(value).__name__}, which only Link.delay accepts"
            )
    elif type(value).encode is Distribution.encode:
        raise InputError(
            f"{name} cannot be drawn from {type(value).__name__}, a user-defined distribution. "
            "For a delay, pass many samples of it as Empirical(values)"
        )


def _check_magnitude(name: str, time: float | Distribution) -> float | Distribution:
    magnitude = max(abs(time.mean), time.sd) if isinstance(time, Distribution) else time
    if magnitude > MAX_TIME:
        raise InputError(f"{name} must stay below {MAX_TIME:g}, not {time!r}")
    return time


def decode_delay(family: int, a: float, b: float, table: Any) -> Any:
    """Decode a delay from its `family` code and its parameters `a` and `b`; see `encode_delay`."""
    if family == TABLED:
        fixed, family, first, second = table[int(a) : int(a) + 4].tolist()
        values = table[int(a) + 4 :][: int(first)]
        tail = Empirical(values) if family == EMPIRICAL else decode_delay(family, first, second, ())
        return fixed + tail if fixed else tail
    if family == UNIFORM:
        return Uniform(a, a + b)
    if family == GAMMA:
        return Gamma(a * b, math.sqrt(a) * b)
    if family == LOG_NORMAL:
        mean = math.exp(a + b * b / 2)
        return LogNormal(mean, mean * math.sqrt(math.expm1(b * b)))
    return Exponential(a) if family == EXPONENTIAL else a
