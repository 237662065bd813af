"""Hashes that show whether a checkpoint is intact, and whether it belongs to a graph."""

import dataclasses
import hashlib
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import get_parameters
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network

SHORT_DIGEST_BYTES = 7  # fits a signed 64-bit integer


def compute_fingerprints(state: State, network: Network) -> dict[str, str]:
    """Return the two hashes that identify a graph, given its initial `state`.

    "graph" covers names, neurons, laws and links. "details" covers what format version 1 omitted:
    fixed weights, devices, tabled delays, bursts and buses.
    """
    cache: dict[int, bytes] = {}
    graph_parts = [
        network.node_hashes,
        network.source,
        network.target,
        np.array(network.hash_edge_keys()),
        state.delay_family,
        state.delay_a,
        state.delay_b,
        state.loss,
        state.value_noise,
        state.drop_overtaken,
        _hash_descriptions(state.components, cache)[state.law],
        network.neurons,
    ]
    detail_parts = [
        state.weight[state.law == NONE] + 0.0,  # turns -0.0 into 0.0
        _hash_descriptions(state.devices, cache)[state.device],
        state.delay_table,
        state.burst_length,
        state.bus,
        state.bus_service_time,
        state.bus_capacity,
    ]
    return {
        "graph": _compute_digest(graph_parts, cache).hex(),
        "details": _compute_digest(detail_parts, cache).hex(),
    }


def compute_checksum(time: float, tables: dict[str, Array]) -> str:
    """Return the hash of a checkpoint's `time` and `tables`. It depends on their order."""
    entries = [[name, str(array.dtype), array.shape, array] for name, array in tables.items()]
    return _compute_digest([time, entries], {}).hex()


def _hash_descriptions(descriptions: list[Any], cache: dict[int, bytes]) -> Array:
    """Return an integer hash of each of `descriptions`, and a last one for the index NONE."""
    digests = [_compute_digest(description, cache) for description in [*descriptions, None]]
    return np.array([int.from_bytes(digest[:SHORT_DIGEST_BYTES]) for digest in digests], np.int64)


def _compute_digest(value: Any, cache: dict[int, bytes]) -> bytes:
    """Return the SHA-256 digest of `value`. `cache` holds those of descriptions, by their `id`."""
    if isinstance(value, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, list):
        return hashlib.sha256(b"".join(_compute_digest(item, cache) for item in value)).digest()
    if not hasattr(value, "__dict__"):
        return hashlib.sha256(repr(value).encode()).digest()
    if id(value) not in cache:
        parts = [type(value).__name__, _get_non_default_parameters(value)]
        cache[id(value)] = _compute_digest(parts, cache)
    return cache[id(value)]


def _get_non_default_parameters(description: Any) -> list[list[Any]]:
    """Return sorted [name, value] pairs. Without defaults, a new parameter keeps old hashes."""
    fields = dataclasses.fields(description) if dataclasses.is_dataclass(description) else ()
    default_reprs = {field.name: repr(field.default) for field in fields}
    parameters = sorted(get_parameters(description).items())
    return [[name, value] for name, value in parameters if default_reprs.get(name) != repr(value)]
