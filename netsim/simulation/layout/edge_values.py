"""Read and validate the weights, laws, links and devices that a graph's edges have."""

import operator
from itertools import compress
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import check_float
from netsim.errors import InputError
from netsim.model.schema import NONE
from netsim.simulation.layout.edges import MISSING_WEIGHT
from netsim.simulation.layout.network import Network


def read_distinct_objects(
    network: Network, attribute: str, expected_class: type, example: str
) -> tuple[list[Any], Array]:
    """Return the distinct values of an edge `attribute`, and each synapse's index among them.

    The values are compared by identity, and include None if some edge lacks the attribute. One
    that is not of `expected_class` raises `InputError`, whose message shows `example`.
    """
    values = network.edge_data.get_group_values(attribute)
    # Consecutive edges mostly share one object, so run-length encoding saves most of the sort.
    previous_values = [object(), *values]
    is_run_start = np.fromiter(
        map(operator.is_not, values, previous_values, strict=False), bool, len(values)
    )
    run_values = list(compress(values, is_run_start.tolist()))
    identities = np.fromiter(map(id, run_values), np.int64, len(run_values))
    _, first_runs, run_indices = np.unique(identities, return_index=True, return_inverse=True)
    group_indices = run_indices.astype(np.int32)[is_run_start.cumsum() - 1]
    distinct_values = [run_values[run] for run in first_runs.tolist()]
    for value_class in set(map(type, distinct_values)) - {type(None)}:
        if not issubclass(value_class, expected_class):
            group = list(map(type, values)).index(value_class)
            raise InputError(
                f"{network.format_edge_group(group)}: {attribute} must be like {example}, "
                f"not {values[group]!r}"
            )
    edge_indices = network.edge_data.expand_groups(group_indices)
    return distinct_values, network.to_synapse_order(edge_indices)


def read_initial_weights(network: Network, law_indices: Array) -> Array:
    """Return each synapse's weight. The default is 1 where `law_indices` is NONE, and else 0."""
    weights = network.to_synapse_order(_read_given_weights(network))
    is_missing = np.isnan(weights)
    return np.where(is_missing, law_indices == NONE, weights)


def _read_given_weights(network: Network) -> Array:
    """Return the weights in the order of the graph's edges, with `MISSING_WEIGHT` for none."""
    if network.edge_data.weights is not None:
        return network.edge_data.weights
    values = network.edge_data.get_group_values("weight")
    try:
        weights = np.array(values, float)  # converts None to MISSING_WEIGHT
    except TypeError, ValueError, OverflowError:
        weights = None
    if weights is None or weights.shape != (len(values),):  # the loop finds the invalid value
        weights = np.full(len(values), MISSING_WEIGHT)
    for group in np.flatnonzero(~np.isfinite(weights)).tolist():
        if values[group] is not None:
            check_float(f"{network.format_edge_group(group)}: weight", values[group])
    return weights
