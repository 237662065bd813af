"""Read and write checkpoints: NumPy .npz files without pickles, with a JSON header."""

import json
from os import PathLike
from os.path import expanduser
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.atomic import atomic_write
from netsim.engines.base import Engine
from netsim.errors import InputError
from netsim.simulation.checkpoint import version_1, version_2
from netsim.simulation.checkpoint.digests import compute_checksum
from netsim.simulation.checkpoint.tables import Checkpoint, export_tables
from netsim.simulation.layout.initial_state import Layout

FORMAT = "netsim checkpoint"
VERSION = 3
Path = str | PathLike[str]


def write_checkpoint(path: Path, engine: Engine, fingerprints: dict[str, str], seed: int) -> None:
    """Write the state of `engine` to `path`, with the `fingerprints` of its graph and its `seed`.

    The engine's fast paths must be suspended.
    """
    tables = dict(
        sorted(export_tables(engine.state, engine.view, engine.get_in_flight_signals()).items())
    )
    header = {
        "format": FORMAT,
        "version": VERSION,
        "time": engine.now,
        "seed": seed,
        **fingerprints,
        "checksum": compute_checksum(engine.now, tables),
    }
    with atomic_write(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **tables)


def read_checkpoint(
    path: Path, layout: Layout, fingerprints: dict[str, str], seed: int
) -> Checkpoint:
    """Return the checkpoint at `path`, of any format version.

    Raise `InputError` unless it is intact, and matches `seed` and the `fingerprints` of `layout`.
    """
    try:
        with open(expanduser(path), "rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(str(archive["header"]))
            _check_format(path, header)
            version = header["version"]
            if version == 2 and len(layout.state.delay_table):
                fingerprints = version_2.compute_saved_fingerprints(archive, layout)
            _check_graph_and_seed(path, header, fingerprints["graph"], seed)
            names = version_1.COLUMNS if version == 1 else sorted(set(archive) - {"header"})
            tables = {name: archive[name] for name in names}
        if header["checksum"] != compute_checksum(header["time"], tables):
            raise ValueError("it has changed since it was saved")
        if version == 1:
            has_same_details = version_1.has_same_details(tables, layout.state)
        else:
            has_same_details = header["details"] == fingerprints["details"]
        if not has_same_details:
            raise InputError(
                f"{path} is from another graph: a weight without a law, a device or a link differs"
            )
        return _build_checkpoint(version, float(header["time"]), tables, layout, seed)
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot read the checkpoint {path}: {error.strerror}") from None
    except Exception as error:  # zipfile and NumPy raise a dozen types on damaged bytes
        raise InputError(f"{path} is truncated, damaged or not a checkpoint: {error}") from None


def _build_checkpoint(
    version: int, time: float, tables: dict[str, Array], layout: Layout, seed: int
) -> Checkpoint:
    """Return the checkpoint for `tables`, after migrating them from the format `version`."""
    after_load = None
    if version == 1:
        after_load = version_1.create_load_callback(tables, layout.state)
        tables = version_1.migrate_tables(tables, layout.create_state(seed, 0.0), time)
    elif version == 2:
        tables = version_2.migrate_tables(tables, layout.state)
    return Checkpoint(time, tables, layout.state, after_load)


def _check_format(path: Path, header: Any) -> None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is not a checkpoint")
    if header["version"] not in range(1, VERSION + 1):
        raise InputError(
            f"{path} has checkpoint format version {header['version']}, and this netsim reads "
            f"up to version {VERSION}. Upgrade netsim"
        )


def _check_graph_and_seed(path: Path, header: Any, graph_fingerprint: str, seed: int) -> None:
    if header["graph"] != graph_fingerprint:
        raise InputError(f"{path} is from another graph: its nodes, neurons, laws or links differ")
    if header["seed"] != seed:
        raise InputError(f"{path} was saved with seed {header['seed']}, not {seed}")
