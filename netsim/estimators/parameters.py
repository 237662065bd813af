"""The parameters that all estimators share, and the law and links that they describe."""

import functools
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

from sklearn.base import BaseEstimator

from netsim.arrays import Array
from netsim.descriptions.checks import check_choice, check_float
from netsim.descriptions.competitive import CompetitiveLaw
from netsim.descriptions.distances import Distance
from netsim.descriptions.distributions import Distribution, check_duration
from netsim.descriptions.link import Bursts, Bus, Link
from netsim.estimators.sampling import is_auto

SHARED_PARAMETER_DOCS = """\
schedule : {"linear", "constant", "harmonic"} or sequence of float, default "linear"
    The rate at presentation k of N is ``learning_rate * (N - k) / N``, ``learning_rate``,
    ``learning_rate / (k + 1)``, or entry k of the sequence. A `CompetitiveLaw` given as `rule`
    has its own rate and schedule.
presentations : int or "auto", default "auto"
    Number of rows that `fit` draws, with replacement. "auto" is 30 for each distinct row, from
    3,000 to 300,000, and makes the fit independent of the order of the rows.
distance : {"squared", "euclidean", "dot"} or Distance, default "squared"
    With "dot", the largest dot product wins. X is not rescaled, and one unit of distance is one
    unit of time.
jitter, mismatch : float or Distribution, default 0
    Error of a competitor's firing time, in units of time, drawn for each trial and once
    respectively. A number is the standard deviation of a Gaussian.
clock_mismatch : float, default 0
    Standard deviation of the logarithm of each ramp's speed. 0.05 is about 5%.
inhibition_delay : float or Distribution, default 0
    Delay of each link from the interneuron to a competitor, in units of time.
inhibition_loss : float, default 0
    Probability that such a link loses a spike.
input_delay : float or Distribution, default 0
    Delay of each link from an input or from the teacher, in units of time.
input_loss : float, default 0
    Probability that such a link loses a signal.
input_noise : float, default 0
    Standard deviation of the noise on each link from an input, in units of the features.
weight_noise : float, default 0
    Standard deviation, in units of the features, of a Gaussian perturbation of each weight as a
    ramp starts. Perturbations accumulate in training. In `predict_race` each lasts one trial.
burst_length : float, default 1
    Mean number of consecutive signals that a lossy link loses, if independent losses give fewer.
bus_service : float, default 0
    If positive, all these links share a `Bus`, which each signal occupies for this time.
bus_capacity : int, optional
    Number of signals that can wait for the bus; further ones are lost. Unlimited by default.
bits : int, optional
    Each weight takes one of ``2**bits`` levels. Exact by default. This and the next six
    parameters describe the `Device` of each weight. If they change after training,
    `predict_race` first writes the weights into such devices.
rounding : {"stochastic", "nearest"}, default "stochastic"
    How a write selects a level.
weight_range : (float, float), optional
    Bounds of a weight, in units of the features. With `bits`, the default covers the middle 98%
    of every feature, the middle half of each class and any given prototypes, and doubles for each
    two bits beyond 8. Without `bits`, weights are unbounded by default.
gain_spread : float, default 0
    Standard deviation of a fixed factor, with mean 1, on each synapse's updates.
write_noise : float, default 0
    Standard deviation of the noise on each write, in units of the features.
stuck : float, default 0
    Probability that a synapse keeps its initial weight.
drift : float, default 0
    A weight decays as ``(1 + time since its last write)**-drift``.
period : float or Distribution, optional
    Time between presentations. By default each begins when the previous trial has ended.
deadline : float, optional
    In `predict_race`, a first spike later than this time after the trial's start is ignored.
conscience : float, default 0
    Distance added to a competitor per unit of its fraction of recent wins.
engine : {"fused", "agents"}, default "fused"
    The compiled engine or the SimPy engine. Their results are bitwise identical.
random_state : int, RandomState, Generator or None, default 0
    Determines the initial prototypes, the order of the rows and every fault.
progress : bool, default True
    Whether a long run shows a progress bar."""


@dataclass(eq=False, repr=False)
class RaceParameters(BaseEstimator):
    """The shared parameters. In a subclass's docstring, ``{shared_parameters}`` describes them."""

    prototypes: Any = 3
    _: KW_ONLY
    rule: str | CompetitiveLaw = ""
    learning_rate: float | str = 0.03
    schedule: str | Sequence[float] = "linear"
    presentations: int | str = "auto"
    distance: str | Distance = "squared"
    jitter: float | Distribution = 0.0
    mismatch: float | Distribution = 0.0
    clock_mismatch: float = 0.0
    inhibition_delay: float | Distribution = 0.0
    inhibition_loss: float = 0.0
    input_delay: float | Distribution = 0.0
    input_loss: float = 0.0
    input_noise: float = 0.0
    weight_noise: float = 0.0
    burst_length: float = 1.0
    bus_service: float = 0.0
    bus_capacity: int | None = None
    bits: int | None = None
    rounding: str = "stochastic"
    weight_range: tuple[float, float] | None = None
    gain_spread: float = 0.0
    write_noise: float = 0.0
    stuck: float = 0.0
    drift: float = 0.0
    period: float | Distribution | None = None
    deadline: float | None = None
    conscience: float = 0.0
    engine: str = "fused"
    random_state: Any = 0
    progress: bool = True

    RULES: ClassVar[Mapping[str, type[CompetitiveLaw]]]

    def __init_subclass__(cls, **options: Any) -> None:
        """Insert the description of the shared parameters into the subclass's docstring."""
        super().__init_subclass__(**options)
        if cls.__doc__:
            docstring = inspect.cleandoc(cls.__doc__)
            cls.__doc__ = docstring.replace("{shared_parameters}", SHARED_PARAMETER_DOCS)

    def build_law(self) -> CompetitiveLaw:
        """Return the learning law that `rule` and its parameters describe."""
        if isinstance(self.rule, CompetitiveLaw):
            return self.rule
        law_class: Any = self.RULES[check_choice("rule", self.rule, self.RULES)]
        attributes = vars(self)
        arguments = {
            name: attributes[name] for name in law_class.__dataclass_fields__ if name in attributes
        }
        if not is_auto(self.learning_rate):
            arguments["rate"] = check_float("learning_rate", self.learning_rate, 0)
        if is_auto(arguments.get("width")):
            arguments["width"] = self._choose_initial_width()
        arguments = {name: value for name, value in arguments.items() if not is_auto(value)}
        is_cacheable = set(map(type, arguments.values())) <= {float, int, str}
        return _build_cached_law(law_class, **arguments) if is_cacheable else law_class(**arguments)

    def build_link(
        self, kind: Literal["input", "inhibition"], noise: float = 0.0, bus: Bus | None = None
    ) -> Link:
        """Return the link with the delay and loss of `kind`, and with `noise` and `bus`."""
        delay = check_duration(f"{kind}_delay", getattr(self, f"{kind}_delay"))
        loss = check_float(f"{kind}_loss", getattr(self, f"{kind}_loss"), 0, 1)
        burst_length = check_float("burst_length", self.burst_length, 1)
        # Independent losses already come in runs of mean length 1 / (1 - loss).
        is_bursty = loss and burst_length * (1 - loss) > 1
        return Link(delay, Bursts(loss, burst_length) if is_bursty else loss, noise, bus=bus)

    def get_grid_positions(self) -> Array | None:
        """Return each prototype's position on a map, or None if the estimator is not a map."""
        return None

    def _choose_initial_width(self) -> float:
        """Return the neighbourhood width that ``width="auto"`` stands for."""
        raise NotImplementedError


@functools.lru_cache(64)
def _build_cached_law(law_class: Any, **arguments: Any) -> CompetitiveLaw:
    """Cache laws, since validating their parameters takes 5% of the time of a small fit."""
    return law_class(**arguments)
