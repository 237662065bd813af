"""Lay out competitive laws: their learning rates, winner rules and neighbourhoods."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.competitive import FIRST, CompetitiveLaw, NeighbourhoodLaw
from netsim.descriptions.race import DOT, Trials
from netsim.errors import InputError
from netsim.model.enums import NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network
from netsim.simulation.layout.race.trials import concatenate_with_offsets

NO_POSITION = np.nan, np.nan


def has_competitive_law(components: Sequence[Any], law_indices: Array) -> Array:
    """Return a mask of the `law_indices` that refer to a `CompetitiveLaw` in `components`."""
    flags = [isinstance(component, CompetitiveLaw) for component in [*components, None]]
    return np.array(flags)[law_indices]


def lay_out_competitive_laws(state: State, network: Network, races: list[Trials]) -> None:
    """Make each competitor's law its component, and evaluate that law's schedules for `races`."""
    competitors = network.competitors
    is_competitive = has_competitive_law(state.components, state.law)
    state.component[state.target[is_competitive]] = state.law[is_competitive]
    competitor_laws = np.where(state.kind == NeuronKind.COMPETITOR, state.component, NONE)
    target_laws = competitor_laws[state.target]
    network.check_edges(
        (state.law != NONE) & (target_laws != NONE) & (state.law != target_laws),
        "a competitor with a competitive law can have no other law on its synapses",
    )
    state.plastic_synapse_count = np.bincount(
        state.target[is_competitive], minlength=len(state.kind)
    )
    groups = _group_learners(state)
    _lay_out_learning_rates(state, groups, races)
    _lay_out_rules(state, groups, races)
    _lay_out_positions(state, network)
    network.check_nodes(
        (state.supervised[competitors] != 0) & (state.label_synapse[competitors] == NONE),
        "has a supervised law but no edge from a Teacher",
        competitors,
    )
    needs_distances = (state.winner_rule > FIRST) | (state.has_relevances != 0)
    network.check_nodes(
        (needs_distances & (state.distance_kind == DOT))[competitors],
        "has a law that needs distances, not dot products",
        competitors,
    )


def _group_learners(state: State) -> dict[tuple[int, int], list[int]]:
    """Return the competitors that learn, by (law index, race). Each group shares its schedules."""
    learners = np.flatnonzero(state.plastic_synapse_count)
    keys = zip(state.component[learners].tolist(), state.race[learners].tolist(), strict=True)
    groups: dict[tuple[int, int], list[int]] = {}
    for learner, key in zip(learners.tolist(), keys, strict=True):
        groups.setdefault(key, []).append(learner)
    return groups


def _lay_out_learning_rates(
    state: State, groups: dict[tuple[int, int], list[int]], races: list[Trials]
) -> None:
    rates = [_evaluate_schedule(state.components[law].rates, races[race]) for law, race in groups]
    state.learning_rates, offsets = concatenate_with_offsets(rates)
    for learners, offset in zip(groups.values(), offsets[:-1], strict=True):
        state.learning_rate_offset[learners] = offset


def _lay_out_rules(
    state: State, groups: dict[tuple[int, int], list[int]], races: list[Trials]
) -> None:
    for (law_index, race), learners in groups.items():
        law = state.components[law_index]
        state.supervised[learners] = law.supervised
        state.winner_rule[learners] = law.winners
        state.learns_when_inhibited[learners] = law.follows
        if isinstance(law, NeighbourhoodLaw):
            widths = _evaluate_schedule(law.widths, races[race])
            state.width_offset[learners] = len(state.neighbourhood_widths)
            state.neighbourhood_widths = np.append(state.neighbourhood_widths, widths)


def _lay_out_positions(state: State, network: Network) -> None:
    """Set the grid coordinates, which all competitors need in a pool that is a map."""
    if not state.learns_when_inhibited.any():
        return
    competitors = network.competitors
    positions = [network.neurons[competitor].position for competitor in competitors.tolist()]
    map_pools = state.pool[state.learns_when_inhibited != 0]
    is_on_map = np.isin(state.pool[competitors], map_pools)
    lacks_position = np.array([not position for position in positions])
    reason = "is on a map, and needs a position"
    network.check_nodes(is_on_map & lacks_position, reason, competitors)
    x, y = np.array([position or NO_POSITION for position in positions]).T
    state.grid_x[competitors] = x
    state.grid_y[competitors] = y


def _evaluate_schedule(schedule: Any, trials: Trials) -> Array:
    """Return a value for each of `trials` from `schedule`, a law's method `rates` or `widths`."""
    values = schedule(len(trials))
    if np.shape(values) != (len(trials),):
        method_name = f"{type(schedule.__self__).__name__}.{schedule.__name__}"
        raise InputError(f"{method_name} must return a value for each of {len(trials)} trials")
    return values
