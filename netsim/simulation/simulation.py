"""Create a simulation of a graph, run it, and save or restore it."""

import functools
import math
from typing import NamedTuple, Self

import networkx as nx
import numpy as np
import simpy

from netsim.cores import get_usable_core_count
from netsim.descriptions.checks import check_choice, check_float, check_instance, check_int
from netsim.engines.base import SIGNAL_DTYPE, Engine
from netsim.engines.simpy_engine import SimPyEngine
from netsim.errors import InputError
from netsim.model.enums import Command, NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import get_main_timer
from netsim.simulation.checkpoint.digests import compute_fingerprints
from netsim.simulation.checkpoint.file import Path, read_checkpoint, write_checkpoint
from netsim.simulation.delay_table import DelayTable
from netsim.simulation.input_tracking import find_periodic_write_trackers
from netsim.simulation.interventions import Interventions
from netsim.simulation.layout.initial_state import Layout
from netsim.simulation.port import start_script
from netsim.simulation.progress import Progress
from netsim.simulation.queries import StateQueries
from netsim.simulation.recording import RecordingMethods
from netsim.simulation.timer_order import update_timer_order

ENGINES = ("agents", "fused")


class Counts(NamedTuple):
    """The numbers of signals so far. A signal counts once for each edge that it is sent over.

    Attributes
    ----------
    sent : int
        The sum of the other four.
    delivered : int
        Signals that reached their synapse.
    lost : int
        Signals that their link lost.
    dropped : int
        Signals that were discarded on arrival, because a later value had overtaken them.
    in_flight : int
        Signals that have not arrived yet.
    """

    sent: int
    delivered: int
    lost: int
    dropped: int
    in_flight: int


class Simulation(StateQueries, RecordingMethods, Interventions):
    """A discrete-event simulation of a graph.

    Parameters
    ----------
    graph : networkx.DiGraph or networkx.MultiDiGraph
        Each node has a `neuron`, and an edge may have a `weight`, `law`, `link` and `device`.
        An edge without a law keeps its weight, by default 1. One with a law starts by default at
        0. One without a link has an ideal one. The graph itself is never modified.
    seed : int, default 0
        Determines every random draw, identically on both engines.
    engine : {"agents", "fused"}, default "agents"
        "agents" gives each neuron and synapse a SimPy process. "fused" compiles the same rules,
        and is far faster.
    env : simpy.Environment, optional
        The environment to run in. The network starts at its current time. By default a new one
        that starts at 0.
    threads : int, optional
        The maximum number of threads for "fused". By default one for each core. No result depends
        on it.
    max_in_flight : int, optional
        More signals than this in flight at once raise `SimulationError`. By default a million,
        plus 50 for each edge.

    Attributes
    ----------
    seed : int
    engine : str
    env : simpy.Environment
    """

    def __init__(
        self,
        graph: nx.DiGraph,
        seed: int = 0,
        engine: str = "agents",
        env: simpy.Environment | None = None,
        *,
        threads: int | None = None,
        max_in_flight: int | None = None,
    ) -> None:
        self.seed = check_int("seed", seed)
        self.engine = check_choice("engine", engine, ENGINES)
        self.env = simpy.Environment() if env is None else env
        check_instance("env", self.env, simpy.Environment, "simpy.Environment()")
        self._layout = Layout(graph)
        self._network = self._layout.network
        self._races = self._layout.races.trials
        self._delay_table = DelayTable()
        state = self._layout.create_state(self.seed, self.now)
        if max_in_flight is not None:
            state.max_in_flight = check_int("max_in_flight", max_in_flight, 1)
        thread_count = (
            get_usable_core_count() if threads is None else check_int("threads", threads, 1)
        )
        self._engine = self._create_engine(state, thread_count)
        self._start_agents()

    def _create_engine(self, state: State, thread_count: int) -> Engine:
        if self.engine == "fused":
            self._check_no_scripts('needs engine="agents"')
            import numba  # imported late, because that is slow

            if not numba.config.DISABLE_JIT:  # without compilation, the two engines are the same
                from netsim.engines.fused.engine import FusedEngine

                return FusedEngine(state, self.env, self._network.format_agent, thread_count)
        return SimPyEngine(state, self.env, self._network.format_agent)

    def _start_agents(self) -> None:
        """Schedule the first events, program the devices, and send the initial signals."""
        engine = self._engine
        state = engine.state
        engine.load_events(np.empty(0, SIGNAL_DTYPE))
        if state.has_devices:
            synapses = np.flatnonzero(state.device != NONE)
            engine.execute(Command.WRITE_WEIGHT, synapses, state.weight[synapses])
        if "held" in self._network.edge_attributes:
            targets = np.unique(state.target[state.held_value != 0])
            engine.execute(Command.NOTIFY_INPUT_CHANGE, targets)
        # A signal from a snapshot may not have been delivered. A tick at this time sends its own.
        senders = np.flatnonzero(state.signal)
        senders = senders[state.timer_time[get_main_timer(senders)] > self.now]
        if len(senders):
            engine.execute(Command.SEND, senders, state.signal[senders])
        if isinstance(engine, SimPyEngine):
            for neuron in np.flatnonzero(state.kind == NeuronKind.SCRIPTED).tolist():
                start_script(engine, self._network, neuron)

    def _check_no_scripts(self, reason: str) -> None:
        is_scripted = self._network.kind == NeuronKind.SCRIPTED
        self._network.check_nodes(is_scripted, f"is a SimPy generator, which {reason}")

    def _check_outside_process(self, method_name: str) -> None:
        if self.env.active_process:
            raise InputError(
                f"`{method_name}` advances the clock, so a SimPy process cannot call it. To wait, "
                "yield a timeout"
            )

    def run(
        self, until: float | None = None, *, trials: int | None = None, progress: bool = True
    ) -> Self:
        """Handle events up to a time or a number of trials, or until none is left.

        Ctrl-C stops the run between two events, and another call resumes it.

        Parameters
        ----------
        until : float, optional
            The time at which to stop. Events at exactly this time are left for the next call.
        trials : int, optional
            Stop when this many trials, counted from the start, have ended. The graph must have
            exactly one race.
        progress : bool, default True
            Whether a run that takes more than two seconds shows a progress bar.

        Returns
        -------
        Simulation
            This simulation.

        Raises
        ------
        InputError
            If neither limit is given, and some neuron never stops.
        SimulationError
            If the model fails, for example because a weight diverges.
        """
        self._check_outside_process("run")
        end_time = math.inf if until is None else check_float("until", until, self.now)
        pause_trial = NONE
        if trials is not None:
            if len(self._races) != 1:
                raise InputError(f"`trials` needs a graph with one race, not {len(self._races)}")
            pause_trial = min(check_int("trials", trials), len(self._races[0]))
            if self._has_completed_trials(pause_trial):
                return self
        elif until is None:
            self._check_run_terminates()
        progress_bar = self._create_progress_bar(until, pause_trial)
        self._engine.on_progress = progress_bar.update if progress else lambda: None
        try:
            self._engine.run(end_time, pause_trial)
        finally:
            self._engine.on_progress = lambda: None
            progress_bar.close()
        return self

    def _has_completed_trials(self, trial_count: int) -> bool:
        """Return whether the only race is past its first `trial_count` trials."""
        self._engine.synchronize()
        state = self._engine.state
        begun_count = state.next_trial[0]
        is_finished = begun_count == len(self._races[0]) and state.pending_event_count[0] == 0
        return trial_count < begun_count or is_finished

    def _check_run_terminates(self) -> None:
        state = self._engine.state
        endless_neurons = (
            self._network.endless_neurons
            or self._find_noise_trackers()
            or find_periodic_write_trackers(state)
        )
        if endless_neurons:
            node_name = self._network.format_node(endless_neurons[0])
            raise InputError(f"{node_name} never stops: pass `until` to run()")

    def _create_progress_bar(self, until: float | None, pause_trial: int) -> Progress:
        can_compile = self.engine == "agents" and NeuronKind.SCRIPTED not in self._network.kind
        hint = 'netsim: engine="fused" gives the same result much faster.' if can_compile else ""
        if until is None and self._races:
            total = len(self._races[0]) if pause_trial == NONE else pause_trial
            return Progress(lambda: int(self._engine.state.next_trial[0]), total, "trials", hint)
        return Progress(lambda: self._engine.view.now, until, "time", hint)

    @property
    def counts(self) -> Counts:
        """The numbers of signals that were sent, delivered, lost or dropped, or are in flight."""
        engine = self._engine
        engine.synchronize()
        return Counts(
            sent=engine.view.sent_count,
            delivered=engine.view.delivered_count,
            lost=engine.view.lost_count,
            dropped=engine.view.dropped_count,
            # The end of a pulse is queued like a signal, but is none.
            in_flight=engine.count_in_flight() - engine.view.active_pulse_count,
        )

    @property
    def shortcuts(self) -> dict[str, int]:
        """How often "fused" has taken each of its fast paths. None of them changes a result."""
        return self._engine.get_fast_path_counts()

    def explain_shortcuts(self) -> dict[str, str]:
        """Say why the engine has not taken a fast path.

        Returns
        -------
        dict of str to str
            The reason for each fast path that is missing from `shortcuts`, by its name.
        """
        return self._engine.explain_fast_paths()

    def save(self, path: Path) -> None:
        """Write a checkpoint, atomically. It holds no recordings and no user-defined processes.

        Parameters
        ----------
        path : str or path-like
            The file to write, in NumPy's .npz format. An existing file is replaced.
        """
        self._check_no_scripts("cannot be saved")
        with self._engine.deoptimized_state():
            write_checkpoint(path, self._engine, self._fingerprints, self.seed)

    def restore(self, path: Path) -> Self:
        """Resume from a checkpoint of the same graph and seed, saved on either engine.

        Parameters
        ----------
        path : str or path-like
            A file that `save` wrote.

        Returns
        -------
        Simulation
            This simulation, at the time of the checkpoint.

        Raises
        ------
        InputError
            If the file is damaged or of another graph or seed, or if this simulation is past the
            checkpoint's time or is already recording.
        """
        self._check_outside_process("restore")
        engine = self._engine
        checkpoint = read_checkpoint(path, self._layout, self._fingerprints, self.seed)
        if self.now > checkpoint.time:
            raise InputError(
                f"{path} was saved at time {checkpoint.time:g}, which is past: restore it into a "
                "new Simulation"
            )
        if engine.event_buffer.readers or engine.trace_buffers.horizon < math.inf:
            raise InputError("restore first, then record: a checkpoint holds no recordings")
        with engine.deoptimized_state():
            engine.clear_events()
            # User-defined processes run up to that time, and must not access the stale state.
            engine.failure = (
                f"a process used it before the time of its checkpoint, {checkpoint.time:g}"
            )
            engine.queue.run_until(checkpoint.time)
            engine.failure = None
            checkpoint.load_into(engine)
            update_timer_order(engine)
        return self

    @functools.cached_property
    def _fingerprints(self) -> dict[str, str]:
        return compute_fingerprints(self._layout.state, self._network)

    def __repr__(self) -> str:
        network = self._network
        size = f"{len(network.nodes):,} neurons and {len(network.source):,} synapses"
        title = f"Simulation of {size} at time {self.now:g} ({self.engine}, seed {self.seed})"
        if self._engine.failure:
            return f"{title}\n  stopped: {self._engine.failure}"
        counts = self.counts._asdict().items()
        summary = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts)
        return f"{title}\n  signals: {summary}"
