"""The estimator parameters that make a race deviate from the fault-free algorithm.

This is the only list of them. It does not import scikit-learn, so the command line can read it
at start-up.
"""

from enum import Enum, auto
from typing import Any, NamedTuple


class Quantity(Enum):
    """What a fault parameter measures, which determines the scale of its levels in a study."""

    TIME = auto()
    FRACTION = auto()
    """A probability, a relative standard deviation or an exponent."""
    INPUT_NOISE = auto()
    """A standard deviation in units of the features, drawn for each signal."""
    WEIGHT_NOISE = auto()
    """A standard deviation in units of the features, whose draws accumulate in a weight."""
    COUNT = auto()
    OTHER = auto()


class Group(Enum):
    """How a tolerance study treats a fault parameter."""

    DEFAULT = auto()
    """It is varied unless the study names its faults."""
    HARDWARE = auto()
    """It is varied only if the study names it."""
    AUXILIARY = auto()
    """It is not varied, but the fault-free baseline resets it."""


class FaultParameter(NamedTuple):
    """One fault parameter.

    Attributes
    ----------
    group : Group
        How a tolerance study treats it.
    quantity : Quantity
        What it measures.
    ideal : object
        Its value in the fault-free baseline, which is also its default.
    value_type : type or None
        The type of a value, or None if it can also be a distribution or a sequence.
    description : str
        One line of help, with any default in brackets.
    """

    group: Group
    quantity: Quantity
    ideal: Any
    value_type: type | None
    description: str


FAULT_PARAMETERS = {
    "jitter": FaultParameter(
        Group.DEFAULT,
        Quantity.TIME,
        0.0,
        None,
        "Error of each firing time: a standard deviation, or like gumbel(0.2).",
    ),
    "mismatch": FaultParameter(
        Group.DEFAULT,
        Quantity.TIME,
        0.0,
        None,
        "Error of the firing times, drawn once for each competitor.",
    ),
    "inhibition_delay": FaultParameter(
        Group.DEFAULT,
        Quantity.TIME,
        0.0,
        None,
        "A time, or like 0.2+exponential(0.1) or empirical([1,1.2,3]).",
    ),
    "inhibition_loss": FaultParameter(
        Group.DEFAULT,
        Quantity.FRACTION,
        0.0,
        float,
        "Probability that a competitor does not receive a spike.",
    ),
    "input_delay": FaultParameter(
        Group.DEFAULT,
        Quantity.TIME,
        0.0,
        None,
        "Delay of each input's link: a time or a distribution.",
    ),
    "input_loss": FaultParameter(
        Group.DEFAULT,
        Quantity.FRACTION,
        0.0,
        float,
        "Probability that a component or label is lost.",
    ),
    "input_noise": FaultParameter(
        Group.DEFAULT,
        Quantity.INPUT_NOISE,
        0.0,
        float,
        "Standard deviation of the noise on each component.",
    ),
    "weight_noise": FaultParameter(
        Group.DEFAULT,
        Quantity.WEIGHT_NOISE,
        0.0,
        float,
        "Standard deviation of each weight's perturbation in each trial.",
    ),
    "clock_mismatch": FaultParameter(
        Group.DEFAULT,
        Quantity.FRACTION,
        0.0,
        float,
        "Relative spread of the ramp speeds: 0.05 is about 5%.",
    ),
    "bits": FaultParameter(
        Group.HARDWARE, Quantity.COUNT, None, int, "Number of bits of each weight. [exact]"
    ),
    "gain_spread": FaultParameter(
        Group.HARDWARE,
        Quantity.FRACTION,
        0.0,
        float,
        "Relative spread of the update between synapses: 0.3 is 30%.",
    ),
    "write_noise": FaultParameter(
        Group.HARDWARE,
        Quantity.WEIGHT_NOISE,
        0.0,
        float,
        "Standard deviation of the noise on each write of a weight.",
    ),
    "stuck": FaultParameter(
        Group.HARDWARE,
        Quantity.FRACTION,
        0.0,
        float,
        "Fraction of synapses that keep their initial weight.",
    ),
    "drift": FaultParameter(
        Group.HARDWARE,
        Quantity.FRACTION,
        0.0,
        float,
        "A weight decays as (1 + time since its write) to minus this power.",
    ),
    "burst_length": FaultParameter(
        Group.HARDWARE,
        Quantity.COUNT,
        1.0,
        float,
        "Mean number of consecutive signals that a lossy link loses.",
    ),
    "bus_service": FaultParameter(
        Group.HARDWARE,
        Quantity.TIME,
        0.0,
        float,
        "Time for which each signal occupies a bus that all links share.",
    ),
    "rounding": FaultParameter(
        Group.AUXILIARY,
        Quantity.OTHER,
        "stochastic",
        str,
        "Rounding to the levels of bits: stochastic or nearest. [stochastic]",
    ),
    "weight_range": FaultParameter(
        Group.AUXILIARY,
        Quantity.OTHER,
        None,
        None,
        "LOW,HIGH of a weight, after scaling. [with bits, that of the data]",
    ),
    "bus_capacity": FaultParameter(
        Group.AUXILIARY,
        Quantity.COUNT,
        None,
        int,
        "Number of signals that can wait for the bus. [unlimited]",
    ),
    "period": FaultParameter(
        Group.AUXILIARY, Quantity.TIME, None, None, "Time between trials. [self-timed]"
    ),
    "deadline": FaultParameter(
        Group.AUXILIARY,
        Quantity.TIME,
        None,
        float,
        "A first spike later than this counts as no prediction.",
    ),
}


def select_faults(*criteria: Group | Quantity) -> tuple[str, ...]:
    """Return the names of the non-auxiliary fault parameters that match any of `criteria`."""
    return tuple(
        name
        for name, fault in FAULT_PARAMETERS.items()
        if fault.group is not Group.AUXILIARY
        and (fault.group in criteria or fault.quantity in criteria)
    )


DEFAULT_FAULTS = select_faults(Group.DEFAULT)
HARDWARE_FAULTS = select_faults(Group.HARDWARE)
IDEAL_PARAMETERS = {name: fault.ideal for name, fault in FAULT_PARAMETERS.items()}
"""The parameter values of the fault-free baseline."""
