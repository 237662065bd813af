"""The state of all agents, and the three operations that the rules need from an engine."""

from typing import Any

from netsim.arrays import Array
from netsim.descriptions.competitive import Win
from netsim.descriptions.laws import Synapse
from netsim.descriptions.neurons import Cell
from netsim.model.errors import ErrorState
from netsim.model.neurons.activation import ActivationState
from netsim.model.neurons.cell import CellState
from netsim.model.neurons.events import NeuronEventState
from netsim.model.neurons.input_sum import InputSumState
from netsim.model.neurons.input_tracking import InputTrackingState
from netsim.model.neurons.input_window import InputWindowState
from netsim.model.neurons.output import OutputState
from netsim.model.race.competitor import CompetitorState
from netsim.model.race.distance import DistanceState
from netsim.model.race.held_trials import HeldTrialState
from netsim.model.race.inhibition import InhibitionState
from netsim.model.race.learning import LearningState
from netsim.model.race.live_samples import LiveSampleState
from netsim.model.race.statistics import StatisticsState
from netsim.model.race.trials import TrialState
from netsim.model.recording.event_log import EventLogState
from netsim.model.recording.traces import TraceState
from netsim.model.schema import StructOfArrays
from netsim.model.synapses.arrival import ArrivalState
from netsim.model.synapses.device import DeviceState
from netsim.model.synapses.integration import WeightState
from netsim.model.synapses.law_dynamics import LawState
from netsim.model.synapses.link import LinkState
from netsim.model.synapses.plasticity import PlasticityState
from netsim.model.synapses.transmission import TransmissionState
from netsim.model.timers import TimerState
from netsim.model.topology import Signal, TopologyState


class State(
    TopologyState,
    TimerState,
    ErrorState,
    CellState,
    NeuronEventState,
    ActivationState,
    InputSumState,
    InputTrackingState,
    InputWindowState,
    OutputState,
    LinkState,
    TransmissionState,
    ArrivalState,
    LawState,
    WeightState,
    PlasticityState,
    DeviceState,
    TrialState,
    LiveSampleState,
    HeldTrialState,
    CompetitorState,
    DistanceState,
    InhibitionState,
    LearningState,
    StatisticsState,
    EventLogState,
    TraceState,
    StructOfArrays,
):
    """All state, as NumPy arrays. An engine gives the rules a faster view of the same memory."""

    components: list[Any]
    """The distinct laws, neurons and distances whose hooks the rules call."""
    neurons: list[Any]
    devices: list[Any]
    links: list[Any]
    link_index: Array
    """Each synapse's index in `links`, as the graph gave them."""
    trace_samples: list[Any]
    cell_records: list[Cell]
    """For each component, the argument of its hooks."""
    synapse_records: list[Synapse]
    win: Win

    def schedule_delivery(
        self, time: float, time_error: float, synapse: int, signal: Signal
    ) -> int:
        """Schedule `signal` for `synapse`, and return the number of signals in flight."""
        raise NotImplementedError

    def schedule_reaction(self, neuron: int) -> None:
        """Schedule a reaction of `neuron` at the present time."""
        raise NotImplementedError

    def reschedule_timer(self, timer: int) -> None:
        """Schedule `timer` for its new time, or cancel it if that is infinite."""
        raise NotImplementedError
