"""The named modes and codes of the model. State arrays store their integer values."""

from enum import IntEnum


class NeuronKind(IntEnum):
    """Which rules handle a neuron's events."""

    SOURCE = 0
    ORDINARY = 1
    REPLAY = 2
    SCRIPTED = 3
    INPUT = 4
    TEACHER = 5
    COMPETITOR = 6
    INTERNEURON = 7


SENDER_KINDS = NeuronKind.INPUT, NeuronKind.TEACHER
RACE_KINDS = (*SENDER_KINDS, NeuronKind.COMPETITOR, NeuronKind.INTERNEURON)


class EdgeType(IntEnum):
    """What an edge transmits. A neuron's synapses are stored in this order."""

    VALUE = 0
    LABEL = 1
    SPIKE = 2


class InputMode(IntEnum):
    """How a neuron obtains the sum of weight * held value over its synapses."""

    FULL_SUM = 0
    """It sums all inputs whenever one of its hooks runs."""
    RUNNING_SUM = 1
    """As `FULL_SUM`, and each arrival also updates the sum, which drives its activation."""
    INCREMENTAL_SUM = 2
    """It has so many inputs that `react` sees the running sum, which is recomputed only rarely."""
    CONTRIBUTIONS = 3
    """As `RUNNING_SUM`, but each learning synapse integrates its own part of the activation."""


class Phase(IntEnum):
    """The order of events at one simulation time."""

    DELIVERY = 1
    REACTION = 2
    TIMER = 3


class CheckPurpose(IntEnum):
    """Why a neuron's check timer is set. At equal time and depth, they expire in this order."""

    THRESHOLD = 0
    """The activation reaches its threshold at that time."""
    RECHECK = 1
    """The input may have drifted by its tolerance, or the threshold may have been reached."""


class BurstState(IntEnum):
    """What a link with bursts of loss did to its previous signal."""

    NO_SIGNAL = 0
    DELIVERED = 1
    LOST = 2


class EventType(IntEnum):
    """The type of a logged event. Pickled recordings store these values."""

    SENT = 0
    LOST = 1
    DELIVERED = 2
    DROPPED = 3
    SIGNAL = 4
    SPIKE = 5
    TRIAL = 6
    RAMP = 7
    INHIBITED = 8
    LEARNED = 9


class Command(IntEnum):
    """An operation on one agent from outside the network."""

    REGISTER_EVENTS = 0
    READ_WEIGHT = 1
    STEP_WEIGHT = 2
    SUM_INPUTS = 3
    SEND = 4
    SILENCE = 5
    REVIVE = 6
    PRESENT = 7
    WRITE_WEIGHT = 8
    NOTIFY_INPUT_CHANGE = 9
    READ_ACTIVATION = 10
    REFRESH_DYNAMICS = 11


class AgentType(IntEnum):
    """Whether an index refers to a synapse or to a neuron."""

    SYNAPSE = 0
    NEURON = 1


class ErrorCode(IntEnum):
    """Why a rule has stopped the run."""

    WEIGHT_DIVERGED = 0
    TOO_MANY_SUBSTEPS = 1
    TOO_MANY_WRITES = 2
    QUEUE_OVERFLOW = 3
    SIGNAL_DIVERGED = 4
    ZERO_DELAY_LOOP = 5
    INVALID_TICK_TIME = 6
    INVALID_THRESHOLD = 7
    INVALID_RELEVANCE = 8
    CLOCK_TOO_COARSE = 9
