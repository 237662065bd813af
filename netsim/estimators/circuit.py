"""Build the simulation of a race from an estimator's parameters and prototypes."""

import dataclasses
import functools
import math
import operator
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import networkx as nx
import numpy as np

from netsim.arrays import Array
from netsim.builders.race import race_graph
from netsim.descriptions.checks import check_float, check_int
from netsim.descriptions.competitive import CompetitiveLaw, FixedRelevances, has_relevances
from netsim.descriptions.device import Device
from netsim.descriptions.link import Bus
from netsim.descriptions.race import Competitor, Trials
from netsim.estimators.devices import DeviceParameters, build_inference_device, program_weights
from netsim.estimators.parameters import RaceParameters
from netsim.estimators.state import TrainingState
from netsim.simulation.reuse import borrow_cached_race
from netsim.simulation.simulation import Simulation

# The omitted parameters reach the graph only through its law, trials, prototypes and seed.
_get_graph_parameters = operator.attrgetter(
    *{field.name for field in dataclasses.fields(RaceParameters)}
    - {"prototypes", "rule", "learning_rate", "schedule", "presentations", "random_state"}
)


def get_competitor_nodes(count: int) -> list[tuple[str, int]]:
    """Return the nodes of the first `count` competitors of a `race_graph`."""
    return [("competitor", index) for index in range(count)]


class Circuit:
    """The race of an estimator whose prototypes are initialized.

    Parameters
    ----------
    estimator : RaceEstimator
        Supplies the parameters, the prototypes and the training state.
    law : CompetitiveLaw or None
        The law of a training race, or None for inference.
    """

    def __init__(self, estimator: RaceParameters, law: CompetitiveLaw | None) -> None:
        self._estimator = estimator
        self._state: TrainingState = estimator.training_state_
        self._law = law
        self._device = self._build_device()

    def build_simulation(self, trials: Trials) -> Simulation:
        """Return a new simulation of `trials`, which has not yet run."""
        estimator = self._estimator
        inference_device = self._device if self._law is None else None
        # A stuck device never leaves its first value, which is the untrained weight.
        is_stuck = inference_device is not None and inference_device.stuck
        weights = estimator.initial_prototypes_ if is_stuck else estimator.prototypes_
        graph = self._build_graph(trials, weights)
        simulation = Simulation(graph, self._state.seed, estimator.engine)
        if inference_device is not None:
            program_weights(simulation, estimator.prototypes_, inference_device)
        self._restore_relevances(simulation)
        return simulation

    @contextmanager
    def borrow_simulation(self, trials: Trials) -> Iterator[Simulation]:
        """Yield a simulation of `trials` that may come from a cache, and may be reused later."""
        cache_key = self._get_cache_key()
        if cache_key is None:
            yield self.build_simulation(trials)
            return
        prototypes = self._estimator.prototypes_
        build_graph = functools.partial(self._build_graph, weights=prototypes)
        with borrow_cached_race(
            cache_key, build_graph, self._state.seed, trials, prototypes
        ) as simulation:
            self._restore_relevances(simulation)
            yield simulation

    def _build_device(self) -> Device | None:
        parameters = DeviceParameters.from_estimator(self._estimator)
        data_range = self._state.data_range
        if self._law is not None:
            return parameters.build_device(data_range)
        if parameters.bits is not None and not data_range:  # `bits` was set after training
            prototypes = self._estimator.prototypes_
            data_range = float(prototypes.min()), float(prototypes.max())
        return build_inference_device(parameters, self._state.trained_device, data_range)

    def _build_graph(self, trials: Trials, weights: Array) -> nx.DiGraph:
        estimator = self._estimator
        is_training = self._law is not None
        if estimator.deadline is not None:
            check_float("deadline", estimator.deadline, 0)
        weight_noise = check_float("weight_noise", estimator.weight_noise, 0)
        input_noise = check_float("input_noise", estimator.input_noise, 0)
        if weight_noise and not is_training:
            noise_ratio = self._compute_noise_ratio(trials.samples, weights)
            input_noise = math.hypot(input_noise, weight_noise * noise_ratio)
        law = self._law
        if law is None and self._state.relevances is not None:
            law = FixedRelevances()
        bus = self._build_bus()
        prototype_classes = self._state.prototype_classes
        return race_graph(
            trials,
            weights,
            labels=None if prototype_classes is None else prototype_classes.tolist(),
            positions=estimator.get_grid_positions(),
            law=law,
            competitor=Competitor(
                distance=estimator.distance,
                jitter=estimator.jitter,
                mismatch=estimator.mismatch,
                clock_mismatch=check_float("clock_mismatch", estimator.clock_mismatch, 0),
                weight_noise=weight_noise if is_training else 0.0,
                conscience=check_float("conscience", estimator.conscience, 0)
                if is_training
                else 0.0,
            ),
            input_link=estimator.build_link("input", input_noise, bus),
            inhibition_link=estimator.build_link("inhibition", bus=bus),
            device=self._device,
        )

    def _build_bus(self) -> Bus | None:
        capacity = self._estimator.bus_capacity
        if capacity is not None:
            capacity = check_int("bus_capacity", capacity)
        service_time = check_float("bus_service", self._estimator.bus_service, 0)
        return Bus(service_time, capacity) if service_time else None

    def _compute_noise_ratio(self, samples: Array, weights: Array) -> float:
        """Return the input noise that is equivalent to unit weight noise that lasts one trial.

        Without learning to undo them, lasting perturbations would make a row's prediction depend
        on the number of rows before it. A distance depends only on x - m, so both noises act
        alike. In a dot product, weight noise is multiplied by x and input noise by m, so their
        mean squares are matched.
        """
        if self._estimator.distance != "dot" or not weights.any():
            return 1.0
        return math.sqrt(np.square(samples).mean() / np.square(weights).mean())

    def _get_cache_key(self) -> Hashable:
        """Return all that the graph depends on except the data, or None if it cannot be cached.

        User-defined classes may read global variables, which can change between fits.
        """
        estimator = self._estimator
        is_built_in = isinstance(estimator.distance, str) and all(
            type(component).__module__.startswith("netsim.")
            for component in (estimator, self._law or estimator)
        )
        if estimator.engine != "fused" or self._device is not None or not is_built_in:
            return None
        arrays = self._state.prototype_classes, estimator.get_grid_positions()
        key = (
            self._law,
            self._state.relevances is None,
            *(None if array is None else array.tobytes() for array in arrays),
            _get_graph_parameters(estimator),
        )
        try:
            hash(key)
        except TypeError:
            return None
        return key

    def _restore_relevances(self, simulation: Simulation) -> None:
        relevances = self._state.relevances
        if relevances is not None and (self._law is None or has_relevances(self._law)):
            simulation.set_relevances(relevances, get_competitor_nodes(len(relevances)))
