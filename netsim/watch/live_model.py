"""The interface between a viewer and the network that it shows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from netsim.descriptions.checks import check_choice, check_float
from netsim.descriptions.distributions import Distribution
from netsim.descriptions.link import Bursts
from netsim.simulation.layout.network import Edge
from netsim.simulation.recorders import Event
from netsim.simulation.simulation import Simulation
from netsim.watch.activity import Activity

type Fault = float | Distribution | Bursts
type Positions = dict[Hashable, tuple[float, float]]


@dataclass
class SliderParameter:
    """The size of a fault, adjustable from 0 to `maximum` while the simulation runs."""

    value: float
    maximum: float
    is_modified: bool = False


class LiveModel(ABC):
    """A simulation on the `agents` engine, with its slider parameters and its layout.

    Attributes
    ----------
    progress_unit : str
        The unit of `advance` and of the speed: trials in a race, and otherwise time units.
    time_unit : str
        The unit on the raster's time axis.
    state_labels : mapping
        The legend label of each neuron state. The raster marks all states except "ramp".
    ends_with_last_event : bool
        False if weights keep changing when the event queue is empty.
    parameters : dict
        The slider parameters, by name.
    positions : dict
        The position of each displayed node, in the unit square.
    edges : list
        The displayed edges.
    is_truncated : bool
        Whether the graph has nodes that are not displayed.
    raster_nodes : sequence
        The node of each raster row.
    raster_duration : float
        The length of the raster's time axis.
    """

    progress_unit: ClassVar[str]
    time_unit: ClassVar[str]
    state_labels: ClassVar[Mapping[str, str]]
    ends_with_last_event: ClassVar[bool]
    parameters: dict[str, SliderParameter]
    positions: Positions
    edges: list[Edge]
    is_truncated: bool
    raster_nodes: Sequence[Hashable]
    raster_duration: float

    def restart(self) -> None:
        """Reset the simulation to its initial state, with the current slider parameters."""
        self.simulation = self._build_simulation()
        self.activity = Activity(self._get_mean_delay)
        self.is_finished = False
        self._event_log = self.simulation.log_events()
        self._apply_parameters()

    def set_parameter(self, name: str, value: float) -> None:
        """Set the slider parameter `name` to `value` in the running simulation."""
        parameter = self.parameters[check_choice("the slider", name, self.parameters)]
        parameter.value = check_float(name, value, 0, parameter.maximum)
        parameter.is_modified = True
        self._apply_parameters()

    def advance(self, amount: float) -> None:
        """Run the simulation for `amount`, in `progress_unit`."""
        self._run_simulation(amount)
        self._process_events(until=self.simulation.now)

    def step(self) -> list[Event]:
        """Run until the next simulation step that logs events, and return those events."""
        return self._process_events(until=math.inf)

    def _process_events(self, until: float) -> list[Event]:
        """Drain the log into `activity`. While it is empty, first step up to the time `until`."""
        env = self.simulation.env
        while not len(self._event_log) and env.peek() <= until and env.peek() < math.inf:
            env.step()
        self.is_finished = self.ends_with_last_event and env.peek() == math.inf
        events = self._event_log.drain()
        self.activity.apply_events(events)
        return events

    def get_normalized_weights(self) -> Sequence[float] | None:
        """Return a value from -1 to 1 for each of `edges`, or None to draw all edges alike."""
        return None

    @abstractmethod
    def format_status(self) -> str:
        """Return the text of the status line."""

    @abstractmethod
    def create_learning_plot(self, ax: Axes) -> list[Artist]:
        """Create the plot of the weights or prototypes in `ax`, and return its animated artists."""

    @abstractmethod
    def update_learning_plot(self) -> None:
        """Update the artists of `create_learning_plot` from the simulation."""

    @abstractmethod
    def _build_simulation(self) -> Simulation: ...

    @abstractmethod
    def _apply_parameters(self) -> None: ...

    @abstractmethod
    def _get_mean_delay(self, edge: Edge) -> float: ...

    @abstractmethod
    def _run_simulation(self, amount: float) -> None: ...


def get_mean(fault: Fault) -> float:
    """Return the mean of `fault`: for `Bursts`, the loss probability."""
    if isinstance(fault, Bursts):
        return fault.share
    return fault.mean if isinstance(fault, Distribution) else float(fault)


def rescale_fault(fault: Fault, old_size: float, new_size: float) -> Any:
    """Return `fault` scaled from `old_size` to `new_size`. A distribution keeps its shape."""
    if isinstance(fault, Bursts) and new_size < 1:
        # A loss probability p requires a mean burst length of at least 1 / (1 - p).
        return Bursts(new_size, max(fault.length, 1 / (1 - new_size)))
    if isinstance(fault, Distribution) and old_size and new_size:
        return fault.scaled(new_size / old_size)
    return new_size


def lay_out_column(nodes: Sequence[Hashable], x: float) -> Positions:
    """Return evenly spaced positions for `nodes`, from top to bottom at abscissa `x`."""
    return {node: (x, 1 - (index + 0.5) / len(nodes)) for index, node in enumerate(nodes)}
