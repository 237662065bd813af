"""The hardware that stores a weight."""

import math
from dataclasses import KW_ONLY, dataclass

from netsim.descriptions.checks import Description, check_choice, check_float, check_int
from netsim.errors import InputError


class DefaultBound(float):
    """A bound that the user did not give, so it must not clip a weight that the user did give."""

    __slots__ = ()


DEFAULT_LOW = DefaultBound(0.0)
DEFAULT_HIGH = DefaultBound(1.0)


@dataclass(frozen=True)
class Device(Description):
    """The storage of an edge's weight, whose state follows from the updates that it receives.

    The device keeps a programmed value, and a read gives ``programmed * (1 + age)**-drift``.
    A write adds the accumulated updates to the programmed value and restarts ``age``.

    Parameters
    ----------
    low, high : float, default 0 and 1
        Bounds of the weight; either may be infinite. They clip updates and reflect Brownian
        noise. A starting weight or a `Simulation.set_weights` value is clipped to a bound that is
        given, and raises `InputError` beyond a default one.
    bits : int, optional
        The weight takes ``2**bits`` evenly spaced levels, both bounds included.
    rounding : {"stochastic", "nearest"}, default "stochastic"
        How a write selects a level. Stochastic rounding is unbiased.
    gain_spread : float, default 0
        Standard deviation of a fixed factor, with mean 1, on each synapse's updates.
    write_noise : float, default 0
        Standard deviation, in units of weight, of Gaussian noise on each write but the first.
    stuck : float, default 0
        Probability that a synapse keeps its starting weight.
    drift : float, default 0
        Exponent of the decay since the last write. ``age`` is in units of time.
    min_update : float, optional
        Updates accumulate until their sum has this magnitude, and only then is there a write.
        With `write_noise` or `drift` the default is ``(high - low) / 1000``; if that is infinite,
        it is a thousandth of the larger of the programmed magnitude and `write_noise`.
        Otherwise the default is 0.
    write_period : float, default 1
        Time between the updates from a law in continuous time. It applies with `bits`,
        `write_noise`, `drift` or `min_update`; any other device follows such a law exactly.
    signed : bool, default False
        Use the grid of a quantized network: ``2**bits - 1`` levels from ``-high`` to ``high``,
        one of them at 0.
    """

    low: float = DEFAULT_LOW
    high: float = DEFAULT_HIGH
    bits: int | None = None
    rounding: str = "stochastic"
    gain_spread: float = 0.0
    write_noise: float = 0.0
    stuck: float = 0.0
    drift: float = 0.0
    _: KW_ONLY
    min_update: float | None = None
    write_period: float = 1.0
    signed: bool = False

    def __post_init__(self) -> None:
        if self.signed not in (False, True):
            raise InputError(f"Device.signed must be True or False, not {self.signed!r}")
        self._check_bounds()
        if self.bits is not None:
            self._set_field(
                "bits", check_int("Device.bits", self.bits, 2 if self.signed else 1, 52)
            )
        check_choice("Device.rounding", self.rounding, ("nearest", "stochastic"))
        for name in ("gain_spread", "write_noise", "drift"):
            self._check_field(name, 0)
        self._check_field("stuck", 0, 1)
        if self.min_update is not None:
            self._check_field("min_update", 0)
        write_period = check_float("Device.write_period", self.write_period, 0, above=True)
        self._set_field("write_period", write_period)

    def _check_bounds(self) -> None:
        for name, infinite in (("low", -math.inf), ("high", math.inf)):
            bound = getattr(self, name)
            if not isinstance(bound, DefaultBound) and (bound != infinite or self.bits is not None):
                self._check_field(name)
        if self.signed and isinstance(self.low, DefaultBound):
            self._set_field("low", type(self.high)(-self.high))
        if self.signed and self.low != -self.high:
            raise InputError(
                f"with signed=True, Device.low must be -high, {-self.high:g}, not {self.low:g}"
            )
        if self.low >= self.high:
            raise InputError(f"Device.low must be below high, {self.high:g}, not {self.low:g}")

    @property
    def is_discrete(self) -> bool:
        """Whether only writes change the programmed value, so it cannot follow a law exactly."""
        return bool(self.bits or self.write_noise or self.drift or self.min_update)
