"""Lay a graph out once, as the state from which any run of it starts."""

from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np

from netsim.arrays import Array, counts_to_offsets
from netsim.descriptions.device import Device
from netsim.descriptions.distributions import Distribution, encode_delay
from netsim.descriptions.hooks import get_state_names
from netsim.descriptions.laws import Law
from netsim.descriptions.link import Bursts, Link, encode_loss
from netsim.descriptions.race import DOT
from netsim.model.enums import RACE_KINDS, EdgeType, NeuronKind
from netsim.model.rng import hash64
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import TIMERS_PER_NEURON, get_main_timer
from netsim.model.topology import PORTS_PER_NEURON, get_spike_port, get_value_port
from netsim.simulation.layout.components import ComponentList
from netsim.simulation.layout.devices import lay_out_devices
from netsim.simulation.layout.edge_values import read_distinct_objects, read_initial_weights
from netsim.simulation.layout.laws import lay_out_laws
from netsim.simulation.layout.names import hash_key
from netsim.simulation.layout.network import Network
from netsim.simulation.layout.neurons import lay_out_neurons
from netsim.simulation.layout.race.layout import RaceLayout
from netsim.simulation.layout.snapshot_attributes import load_snapshot_attributes
from netsim.simulation.named_state import NamedState

UNLIMITED_BUS_CAPACITY = 1e200


class Layout:
    """Everything that depends only on `graph`.

    Attributes
    ----------
    network : Network
    races : RaceLayout
    state : State
        The initial state, at time 0 and without the random keys that a seed gives.
    """

    def __init__(self, graph: nx.DiGraph) -> None:
        network = Network(graph)
        self.network = network
        state, devices, device_indices = self._allocate_state()
        self.state = state
        _lay_out_topology(state, network)
        _lay_out_links(state, network)
        state.weight = read_initial_weights(network, state.law)
        lay_out_laws(state, network)
        lay_out_devices(state, network, devices, device_indices)
        lay_out_neurons(state, network)
        self.races.fill_state(state)
        load_snapshot_attributes(state, network)
        self._relative_time_indices = NamedState(state).load_attributes(network)

    def _allocate_state(self) -> tuple[State, list[Device | None], Array]:
        """Index the components, find the races, and allocate a state of the sizes that they need.

        Return the state, the distinct devices, and each synapse's index among them.
        """
        network = self.network
        components = ComponentList()
        law_indices = _intern_laws(network, components)
        law_slot_count = _count_slots(components)
        has_component = np.isin(network.kind, [NeuronKind.SOURCE, NeuronKind.ORDINARY])
        neurons = np.flatnonzero(has_component).tolist()
        neuron_components = [components.intern(network.neurons[neuron]) for neuron in neurons]
        neuron_slot_count = _count_slots(components[index] for index in set(neuron_components))
        devices, device_indices = _read_devices(network)
        self.races = RaceLayout(network, components, law_indices)

        neuron_count = len(network.nodes)
        synapse_count = len(network.source)
        sizes = {
            "neuron": neuron_count,
            "timer": TIMERS_PER_NEURON * neuron_count,
            "synapse": synapse_count,
            "component": len(components),
            "law slot": synapse_count * law_slot_count,
            "neuron slot": neuron_count * neuron_slot_count,
            "device synapse": synapse_count if any(devices) else 0,
        }
        state = State(sizes | self.races.sizes)
        state.components = list(components)
        state.neurons = network.neurons
        state.law = law_indices
        state.frozen = law_indices == NONE
        state.law_slot_count = law_slot_count
        state.component[neurons] = neuron_components
        state.neuron_slot_count = neuron_slot_count
        state.max_same_time_emissions = 20_000 + 10 * neuron_count
        state.max_in_flight = 1_000_000 + 50 * synapse_count
        return state, devices, device_indices

    def create_state(self, seed: int, start_time: float) -> State:
        """Return the state of a new run with `seed` that starts at `start_time`."""
        state = self.state.copy()
        state.neuron_key = np.empty(len(state.kind), np.int64)
        state.synapse_key = np.empty(len(state.weight), np.int64)
        state.device_key = np.empty(len(state.device), np.int64)
        if state.is_live.any():  # a live race writes its samples
            state.samples = state.samples.copy()
        self.apply_seed(state, seed)
        if start_time:
            self._shift_times(state, start_time)
        return state

    def _shift_times(self, state: State, start_time: float) -> None:
        """Add `start_time` to all times in `state` but those of replays, which are absolute."""
        is_replay = state.kind == NeuronKind.REPLAY
        replays = np.flatnonzero(is_replay)
        self.network.check_nodes(
            state.timer_time[get_main_timer(replays)] < start_time,
            f"replays before the start, {start_time:g}",
            replays,
        )
        state.timer_time[np.repeat(~is_replay, TIMERS_PER_NEURON)] += start_time
        state.rest_until += start_time
        for storage, time_indices in self._relative_time_indices.items():
            storage.get_array(state)[time_indices] += start_time
        state.now = start_time
        state.weight_time[:] = start_time
        state.activation_time[:] = start_time
        state.write_time[:] = start_time

    def apply_seed(self, state: State, seed: int) -> None:
        """Write the random keys and mismatches for `seed` into a `state` that has not run."""
        network = self.network
        neuron_keys = hash64(network.node_hashes, np.array([hash_key(seed)]))
        source_keys = hash64(neuron_keys, 1)[network.source] ^ network.hash_edge_keys()
        state.neuron_key[:] = neuron_keys
        state.synapse_key[:] = hash64(source_keys, neuron_keys[network.target])
        state.device_key[:] = state.synapse_key[: len(state.device_key)]
        self.races.apply_seed(state)

    @property
    def is_reusable(self) -> bool:
        """Whether the layout also holds for other samples and weights.

        Devices and the default base of a dot product depend on those.
        """
        return not (self.state.has_devices or (self.state.distance_kind == DOT).any())


def _intern_laws(network: Network, components: ComponentList) -> Array:
    """Add the laws of `network` to `components`, and return each synapse's index, or NONE."""
    laws, law_indices = read_distinct_objects(network, "law", Law, "SignalHebbian()")
    component_indices = [NONE if law is None else components.intern(law) for law in laws]
    return np.array(component_indices, np.int32)[law_indices]


def _count_slots(components: Iterable[Any]) -> int:
    """Return the largest number of state variables that one of `components` declares."""
    return max((len(get_state_names(component)) for component in components), default=0)


def _read_devices(network: Network) -> tuple[list[Device | None], Array]:
    if "device" not in network.edge_attributes:
        return [None], np.zeros(len(network.source), np.int32)
    return read_distinct_objects(network, "device", Device, "Device(low=0, high=1)")


def _lay_out_topology(state: State, network: Network) -> None:
    neuron_count = len(network.nodes)
    state.kind = network.kind
    state.in_race = np.isin(network.kind, RACE_KINDS)
    state.source = network.source
    state.target = network.target
    state.edge_type = network.edge_type
    state.in_indptr = network.in_indptr
    value_targets = network.target[network.edge_type == EdgeType.VALUE]
    state.value_stop = network.in_indptr[:-1] + np.bincount(value_targets, minlength=neuron_count)
    port_count = PORTS_PER_NEURON * neuron_count
    sources = network.source.astype(np.min_scalar_type(port_count))  # a narrow dtype sorts faster
    is_spike = network.edge_type == EdgeType.SPIKE
    ports = np.where(is_spike, get_spike_port(sources), get_value_port(sources))
    state.out_indices = np.argsort(ports, kind="stable")
    state.out_indptr = counts_to_offsets(np.bincount(ports, minlength=port_count))


def _lay_out_links(state: State, network: Network) -> None:
    given_links, link_indices = read_distinct_objects(network, "link", Link, "Link(delay=0.1)")
    ideal_link = Link()
    links = [link or ideal_link for link in given_links]
    state.links = links
    state.link_index = link_indices
    _lay_out_delays(state, [link.delay for link in links], link_indices)
    losses: Any = [link.loss for link in links]
    if Bursts in set(map(type, losses)):
        losses, burst_lengths = zip(*map(encode_loss, losses), strict=True)
        state.has_bursts = 1
        state.burst_length = np.array(burst_lengths, float)[link_indices]
    state.loss = np.array(losses, float)[link_indices]
    if any(link.bus for link in links):
        _lay_out_buses(state, [link.bus for link in links], link_indices)
    state.value_noise = np.array([link.noise for link in links], float)[link_indices]
    state.drop_overtaken = np.array([link.drop_overtaken for link in links], bool)[link_indices]


def _lay_out_delays(state: State, delays: list[Any], link_indices: Array) -> None:
    """Encode `delays`, which has an entry for each distinct link."""
    if not any(issubclass(delay_class, Distribution) for delay_class in set(map(type, delays))):
        state.delay_a = np.array(delays, float)[link_indices]
        return
    table: list[float] = []
    # In the order of their first synapses, so that the table depends on no memory address.
    delay_by_id = {id(delays[link]): delays[link] for link in _get_first_uses(link_indices)}
    encoded_by_id = {key: encode_delay(delay, table) for key, delay in delay_by_id.items()}
    families, a, b = zip(*(encoded_by_id[id(delay)] for delay in delays), strict=True)
    state.delay_family = np.array(families, np.uint8)[link_indices]
    state.delay_a = np.array(a, float)[link_indices]
    state.delay_b = np.array(b, float)[link_indices]
    state.delay_table = np.array(table)


def _lay_out_buses(state: State, link_buses: list[Any], link_indices: Array) -> None:
    """Index the buses in the order of their first synapses. `link_buses` has each link's."""
    ordered_buses = (link_buses[link] for link in _get_first_uses(link_indices))
    buses = list(dict.fromkeys(bus for bus in ordered_buses if bus))
    bus_indices = {bus: index for index, bus in enumerate(buses)}
    state.has_buses = 1
    state.bus = np.array([bus_indices.get(bus, NONE) for bus in link_buses])[link_indices]
    state.bus_service_time = np.array([bus.service for bus in buses])
    state.bus_free_time = np.full(len(buses), -np.inf)
    state.bus_capacity = np.array(
        [UNLIMITED_BUS_CAPACITY if bus.capacity is None else bus.capacity for bus in buses]
    )


def _get_first_uses(link_indices: Array) -> list[int]:
    """Return the distinct values of `link_indices`, in the order of their first occurrence."""
    _, first_synapses = np.unique(link_indices, return_index=True)
    return link_indices[np.sort(first_synapses)].tolist()
