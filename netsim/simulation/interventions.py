"""The methods of `Simulation` that change a network, between runs or from a SimPy process."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array, take_with_default
from netsim.descriptions.checks import check_finite_array, check_float
from netsim.descriptions.distributions import (
    MAX_TIME,
    Distribution,
    check_duration,
    check_timing_error,
    encode_distribution,
)
from netsim.descriptions.link import Bursts, check_loss, encode_loss
from netsim.descriptions.race import USER_DEFINED
from netsim.errors import InputError
from netsim.model.enums import Command, EdgeType, NeuronKind
from netsim.model.schema import NONE
from netsim.simulation.base import SimulationBase
from netsim.simulation.delay_table import DelayTable
from netsim.simulation.layout.devices import check_default_bounds
from netsim.simulation.layout.network import Edge
from netsim.simulation.timer_order import has_zero_delay, joins_spiking_neurons, update_timer_order

HABIT_COLUMNS = "memory", "update_count", "win_fraction", "fired_trial"
"""The columns of `habits`."""
BEFORE_LATEST_TRIAL = -2
"""A `fired_trial` relative to the next trial, where -1 is the latest one."""


class Interventions(SimulationBase):
    """Change links, weights and neurons.

    Each method acts at the current time, before the network's own events at that time. Parameter
    arrays are shared with the layout, and are copied before the first write.
    """

    _delay_table: DelayTable

    def send(self, node: Hashable, value: float) -> None:
        """Set a neuron's signal, and send it over its outgoing edges.

        Parameters
        ----------
        node : hashable
            A neuron that is not part of a race.
        value : float
            The new signal.
        """
        (neuron,) = self._network.find_nodes([node])
        if self._engine.state.in_race[neuron]:
            raise InputError(f"node {node!r} is part of a race, and sends only within its trials")
        self._engine.execute(Command.SEND, [neuron], check_float("the value", value))

    def set_link(
        self,
        edges: Iterable[Edge] | None = None,
        *,
        delay: float | Distribution | None = None,
        loss: float | Bursts | None = None,
        noise: float | None = None,
    ) -> None:
        """Change the links of edges. Signals in flight are not affected.

        Parameters
        ----------
        edges : iterable of tuple, optional
            By default all.
        delay : float or Distribution, optional
            The transmission delay, in units of time. By default unchanged.
        loss : float or Bursts, optional
            The probability that a signal is lost. By default unchanged.
        noise : float, optional
            The standard deviation of the Gaussian noise on each value, in units of the signal.
            By default unchanged.
        """
        state = self._engine.state
        synapses = self._network.find_edges(edges)
        if delay is not None:
            delay = check_duration("delay", delay)
        if loss is not None:
            loss = check_loss("loss", loss)
        if noise is not None:
            noise = check_float("noise", noise, 0)
        if noise and (state.edge_type[synapses] == EdgeType.LABEL).any():
            raise InputError("a label cannot take noise: omit the Teacher's edges from `edges`")
        with self._engine.deoptimized_state():
            if delay is not None:
                self._set_delay(synapses, delay)
            if loss is not None:
                self._set_loss(synapses, loss)
            if noise is not None:
                self._set_value_noise(synapses, noise)

    def _set_delay(self, synapses: Array, delay: float | Distribution) -> None:
        engine = self._engine
        state = engine.state
        had_zero_delay = has_zero_delay(state, synapses)
        if state.delay_a is self._layout.state.delay_a:
            state.delay_family = state.delay_family.copy()
            state.delay_a = state.delay_a.copy()
            state.delay_b = state.delay_b.copy()
            engine.bind_arrays()
        old_table = state.delay_table
        family, a, b = self._delay_table.encode(state, delay)
        state.delay_family[synapses] = family
        state.delay_a[synapses] = a
        state.delay_b[synapses] = b
        if state.delay_table is not old_table:
            engine.bind_arrays()
        if joins_spiking_neurons(state, synapses[had_zero_delay != (delay == 0)]).any():
            update_timer_order(engine)

    def _set_loss(self, synapses: Array, loss: float | Bursts) -> None:
        engine = self._engine
        state = engine.state
        if state.loss is self._layout.state.loss:
            state.loss = state.loss.copy()
            state.burst_length = state.burst_length.copy()
            engine.bind_arrays()
        state.loss[synapses], state.burst_length[synapses] = encode_loss(loss)
        engine.view.has_bursts |= isinstance(loss, Bursts)

    def _set_value_noise(self, synapses: Array, noise: float) -> None:
        state = self._engine.state
        if state.value_noise is self._layout.state.value_noise:
            state.value_noise = state.value_noise.copy()
            self._engine.bind_arrays()
        state.value_noise[synapses] = noise

    def set_weights(self, values: ArrayLike, edges: Iterable[Edge] | None = None) -> None:
        """Write weights. A `Device` stores them as it does any write.

        Parameters
        ----------
        values : float or array-like of shape (edges,)
            The new weights. Those of a race's inhibition and labels must not change.
        edges : iterable of tuple, optional
            By default all, in the order of the graph's edges.
        """
        engine = self._engine
        state = engine.state
        synapses = self._network.find_edges(edges)
        weights = _broadcast_values("values", values, len(synapses))
        is_read_only = state.edge_type[synapses] != EdgeType.VALUE
        is_read_only &= state.in_race[state.target[synapses]] != 0
        self._network.check_edges(
            is_read_only & (weights != state.weight[synapses]),
            "its weight cannot change in a race",
            synapses,
        )
        check_default_bounds(state, self._network, synapses, weights)
        with engine.deoptimized_state():
            fixed_synapses = synapses[state.law[synapses] == NONE]
            was_zero = state.weight[fixed_synapses] == 0
            engine.execute(Command.STEP_WEIGHT, synapses)
            old_weights = state.weight[synapses]
            engine.execute(Command.WRITE_WEIGHT, synapses, weights)
            changed = synapses[state.weight[synapses] != old_weights]
            is_zero = state.weight[fixed_synapses] == 0
            if joins_spiking_neurons(state, fixed_synapses[was_zero != is_zero]).any():
                update_timer_order(engine)
            engine.execute(Command.NOTIFY_INPUT_CHANGE, np.unique(state.target[changed]))

    def set_noise(self, amplitude: ArrayLike, edges: Iterable[Edge] | None = None) -> None:
        """Change the `noise` of edges' laws, for example to anneal it.

        Parameters
        ----------
        amplitude : float or array-like of shape (edges,)
            The amplitude of the Brownian noise, in units of weight per square root of time.
        edges : iterable of tuple, optional
            By default all that have a law, in the order of the graph's edges.
        """
        engine = self._engine
        state = engine.state
        network = self._network
        synapses = network.find_edges(edges)
        if edges is None:
            synapses = synapses[state.law[synapses] != NONE]
        network.check_edges(
            state.law[synapses] == NONE, "it has no law, so its noise cannot be set", synapses
        )
        amplitudes = _broadcast_values("amplitude", amplitude, len(synapses))
        if len(state.distance_kind):
            network.check_edges(
                (amplitudes > 0) & (state.distance_kind[state.target[synapses]] == USER_DEFINED),
                "a user-defined distance cannot track a noisy weight. Set its competitor's "
                "weight_noise instead",
                synapses,
            )
        check_float("amplitude", amplitudes.min(initial=0.0).item(), 0)
        with engine.deoptimized_state():
            engine.execute(Command.STEP_WEIGHT, synapses)
            if state.weight_noise_amplitude is self._layout.state.weight_noise_amplitude:
                state.weight_noise_amplitude = state.weight_noise_amplitude.copy()
                engine.bind_arrays()
            state.weight_noise_amplitude[synapses] = amplitudes
            state.has_continuous_weights[state.target[synapses[amplitudes > 0]]] = 1
            self._notify_dynamics_change(synapses)

    def _notify_dynamics_change(self, synapses: Array) -> None:
        """Notify the neurons that track the weights of `synapses` that their dynamics changed."""
        state = self._engine.state
        targets = np.unique(state.target[synapses])
        is_tracking = state.tracks_input[targets] != 0
        is_tracking |= state.kind[targets] == NeuronKind.COMPETITOR
        is_tracking &= state.has_continuous_weights[targets] != 0
        self._engine.execute(Command.NOTIFY_INPUT_CHANGE, targets[is_tracking])

    def set_competitors(
        self,
        nodes: Iterable[Hashable] | None = None,
        *,
        jitter: float | Distribution | None = None,
        weight_noise: float | None = None,
    ) -> None:
        """Change the faults of competitors, from their next ramp on. Their `base` is unchanged.

        Parameters
        ----------
        nodes : iterable, optional
            By default all competitors.
        jitter : float or Distribution, optional
            The timing error that is drawn for each trial, in units of time. A number is the
            standard deviation of a Gaussian. By default unchanged.
        weight_noise : float, optional
            The standard deviation of a Gaussian perturbation of each learning weight as a ramp
            starts. By default unchanged.
        """
        competitors = self._network.find_competitors(nodes)
        encoded_jitter = (
            None if jitter is None else encode_distribution(check_timing_error("jitter", jitter))
        )
        if weight_noise is not None:
            weight_noise = check_float("weight_noise", weight_noise, 0, MAX_TIME)
        with self._engine.deoptimized_state() as state:
            if encoded_jitter is not None:
                family, a, b = encoded_jitter
                state.jitter_family[competitors] = family
                state.jitter_a[competitors] = a
                state.jitter_b[competitors] = b
            if weight_noise is not None:
                state.weight_noise[competitors] = weight_noise

    def habits(self, nodes: Iterable[Hashable] | None = None) -> Array:
        """Return the learning state that competitors hold besides their weights.

        Parameters
        ----------
        nodes : iterable, optional
            By default all competitors, sorted by name.

        Returns
        -------
        ndarray of shape (competitors, 4)
            The columns are its law's `memory`, its number of updates, its fraction of recent
            wins, and -1 if it fired in the latest trial, else -2.
        """
        state = self._engine.state
        competitors = self._network.find_competitors(nodes)
        self._engine.synchronize()
        next_trials = state.next_trial[state.race[competitors]]
        return np.column_stack(
            [
                state.memory[competitors],
                state.update_count[competitors],
                state.win_fraction[competitors],
                np.maximum(state.fired_trial[competitors] - next_trials, BEFORE_LATEST_TRIAL),
            ]
        )

    def set_habits(self, habits: ArrayLike, nodes: Iterable[Hashable] | None = None) -> None:
        """Let competitors resume from the learning state of those in another race.

        Parameters
        ----------
        habits : array-like of shape (competitors, 4)
            As `habits` returns it.
        nodes : iterable, optional
            By default all competitors, sorted by name.
        """
        competitors = self._network.find_competitors(nodes)
        rows = check_finite_array("habits", habits, 2)
        expected_shape = len(competitors), len(HABIT_COLUMNS)
        if rows.shape != expected_shape:
            raise InputError(f"habits must have shape {expected_shape}, not {rows.shape}")
        memories, update_counts, win_fractions, relative_fired_trials = rows.T
        with self._engine.deoptimized_state() as state:
            state.memory[competitors] = memories
            state.update_count[competitors] = update_counts
            state.win_fraction[competitors] = win_fractions
            state.fired_trial[competitors] = relative_fired_trials
            state.fired_trial[competitors] += state.next_trial[state.race[competitors]]

    def relevances(self, nodes: Iterable[Hashable] | None = None) -> Array:
        """Return the feature relevances of competitors whose law learns them, such as `GRLVQ`.

        Parameters
        ----------
        nodes : iterable, optional
            By default all competitors, sorted by name. They must have equally many inputs.

        Returns
        -------
        ndarray of shape (competitors, inputs)
            The columns are in the order of the inputs' names.
        """
        self._engine.synchronize()
        return self._engine.state.law_state[self._find_relevance_slots(nodes)]

    def set_relevances(self, values: ArrayLike, nodes: Iterable[Hashable] | None = None) -> None:
        """Set the feature relevances of competitors, from their next reaction on.

        Parameters
        ----------
        values : array-like of shape (competitors, inputs)
            Non-negative, and ordered as `relevances` returns them.
        nodes : iterable, optional
            By default all competitors, sorted by name.
        """
        slots = self._find_relevance_slots(nodes)
        rows = check_finite_array("relevances", values, 2)
        if rows.shape != slots.shape or (rows < 0).any():
            raise InputError(f"relevances must have shape {slots.shape}, and be 0 or more")
        with self._engine.deoptimized_state() as state:
            state.law_state[slots] = rows

    def _find_relevance_slots(self, nodes: Iterable[Hashable] | None) -> Array:
        """Return the index in `law_state` of the relevance of each input of each of `nodes`."""
        state = self._engine.state
        competitors = self._network.find_competitors(nodes)
        self._network.check_nodes(
            state.has_relevances[competitors] == 0, "has no law with relevances", competitors
        )
        input_counts = np.unique(state.value_stop[competitors] - state.in_indptr[competitors])
        if len(input_counts) != 1:
            raise InputError("`nodes` must be one or more competitors with equally many inputs")
        synapses = state.in_indptr[competitors, None] + np.arange(input_counts[0])
        return synapses * state.law_slot_count

    def silence(self, *nodes: Hashable) -> None:
        """Set neurons' signals to 0, and stop them from sending. A competitor stops racing.

        Parameters
        ----------
        *nodes : hashable
            The neurons to silence.
        """
        self._engine.execute(Command.SILENCE, np.unique(self._network.find_nodes(nodes)))

    def revive(self, *nodes: Hashable) -> None:
        """Undo `silence`. Each neuron sends its current signal, or joins the next trial.

        Parameters
        ----------
        *nodes : hashable
            The neurons to revive.
        """
        self._engine.execute(Command.REVIVE, np.unique(self._network.find_nodes(nodes)))

    def freeze(self, edges: Iterable[Edge] | None = None) -> None:
        """Hold weights constant: no learning, weight noise or drift.

        Parameters
        ----------
        edges : iterable of tuple, optional
            By default all.
        """
        self._set_frozen(edges, frozen=True)

    def unfreeze(self, edges: Iterable[Edge] | None = None) -> None:
        """Undo `freeze`, so that learning, weight noise and drift resume.

        Parameters
        ----------
        edges : iterable of tuple, optional
            By default all.
        """
        self._set_frozen(edges, frozen=False)

    def _set_frozen(self, edges: Iterable[Edge] | None, *, frozen: bool) -> None:
        state = self._engine.state
        synapses = np.unique(self._network.find_edges(edges))
        has_law = state.law[synapses] != NONE
        plastic_synapses = synapses[has_law & (state.frozen[synapses] != frozen)]
        drifting_synapses = np.empty(0, synapses.dtype)
        if state.has_devices:
            has_drift = take_with_default(state.drift_exponent, state.device[synapses]) > 0
            drifting_synapses = synapses[has_drift & (state.drift_paused[synapses] != frozen)]
        changed_synapses = np.union1d(plastic_synapses, drifting_synapses)
        self._engine.execute(Command.STEP_WEIGHT, changed_synapses)
        with self._engine.deoptimized_state():
            state.frozen[plastic_synapses] = frozen
            state.drift_paused[drifting_synapses] = frozen
            targets = state.target[plastic_synapses]
            is_learner = state.kind[targets] == NeuronKind.COMPETITOR
            is_learner &= state.component[targets] != NONE
            np.add.at(state.plastic_synapse_count, targets[is_learner], -1 if frozen else 1)
            self._notify_dynamics_change(changed_synapses)


def _broadcast_values(name: str, values: ArrayLike, count: int) -> Array:
    """Return `values`, a scalar or a vector of length `count`, as a vector of that length."""
    array = check_finite_array(name, np.ravel(values), 1)
    if np.ndim(values) > 1 or (np.ndim(values) == 1 and len(array) != count):
        raise InputError(
            f"{name} must be one number, or {count:,}, not of shape {np.shape(values)}"
        )
    return np.broadcast_to(array, count)
