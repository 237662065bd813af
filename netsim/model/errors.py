"""Errors by which a rule stops a run. The engine adds the node's or edge's name."""

from typing import TYPE_CHECKING, Any

from netsim.model.enums import AgentType, ErrorCode
from netsim.model.schema import scalar

if TYPE_CHECKING:
    from netsim.model.state import State

MAX_SUBSTEPS = 20_000_000

MESSAGES = {
    ErrorCode.WEIGHT_DIVERGED: "the weight diverged: it is no longer finite",
    ErrorCode.TOO_MANY_SUBSTEPS: (
        f"its law needs over {MAX_SUBSTEPS:,} sub-steps between two events, or sub-steps too short "
        "to advance the clock. Unless the weight diverges, increase the law's step or tolerance"
    ),
    ErrorCode.TOO_MANY_WRITES: (
        f"its device needs over {MAX_SUBSTEPS:,} writes between two events, or write_period is "
        "too short to advance the clock. Increase Device.write_period"
    ),
    ErrorCode.QUEUE_OVERFLOW: (
        "more than {state.max_in_flight:,} signals are in flight. Unless a cycle in the graph is "
        "multiplying them, increase max_in_flight"
    ),
    ErrorCode.SIGNAL_DIVERGED: (
        "its signal diverged: it is no longer finite. Possible cause: a cycle with a gain above 1"
    ),
    ErrorCode.ZERO_DELAY_LOOP: (
        "it exceeded the limit of {state.max_same_time_emissions:,} signals at one simulation "
        "time. Possible causes: a zero-delay loop, very many zero-delay paths, or tick() returning "
        "an interval too small to advance the clock. Set Link.delay > 0 or return a larger interval"
    ),
    ErrorCode.INVALID_TICK_TIME: (
        "it requested a tick in the past, at NaN, or without defining `tick`"
    ),
    ErrorCode.INVALID_THRESHOLD: "it set a threshold, which needs both `flow` and `tick`",
    ErrorCode.INVALID_RELEVANCE: "its law's `reweigh` must return a finite number, 0 or more",
    ErrorCode.CLOCK_TOO_COARSE: (
        "the clock has grown too coarse to time its win signal. Rescale the samples, remove "
        "outliers or set a period"
    ),
}


class ErrorState:
    """The last error and its source, and the limits that cause errors."""

    error_code: int = scalar(int)
    error_source: int = scalar(int)
    error_source_type: int = scalar(int)  # an AgentType
    max_in_flight: int = scalar(int)
    max_same_time_emissions: int = scalar(int)


class ModelError(Exception):
    """A rule has stopped the run. The state holds the error's code and source."""


def raise_synapse_error(state: State, code: int, synapse: int) -> None:
    """Stop the run with the `ErrorCode` `code`, caused by `synapse`."""
    state.error_code = code
    state.error_source = synapse
    state.error_source_type = AgentType.SYNAPSE
    raise ModelError


def raise_neuron_error(state: State, code: int, neuron: int) -> None:
    """Stop the run with the `ErrorCode` `code`, caused by `neuron`."""
    state.error_code = code
    state.error_source = neuron
    state.error_source_type = AgentType.NEURON
    raise ModelError


def get_law(state: State, synapse: int) -> Any:
    """Return the law of `synapse`, and attribute any exception from its hooks to the synapse."""
    state.error_source = synapse
    state.error_source_type = AgentType.SYNAPSE
    return state.components[state.law[synapse]]


def get_component(state: State, neuron: int) -> Any:
    """Return a neuron's description or a competitor's law, and attribute exceptions to `neuron`."""
    state.error_source = neuron
    state.error_source_type = AgentType.NEURON
    return state.components[state.component[neuron]]


def get_distance_function(state: State, competitor: int) -> Any:
    """Return the `Distance` of `competitor`, and attribute exceptions to the competitor."""
    state.error_source = competitor
    state.error_source_type = AgentType.NEURON
    return state.components[state.distance_component[competitor]]
