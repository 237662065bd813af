"""Time file input and output, plots and whole commands, at a small and a large size."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from ours import time_call
from wide import build_network

import netsim as ns
from netsim import plots

Cases = Iterator[tuple[str, Callable[[], Any]]]
SMALL = {"rows": 300, "features": 5, "classes": 3, "nodes": 30, "levels": 3}
LARGE = {"rows": 100_000, "features": 30, "classes": 12, "nodes": 10_000, "levels": 15}
SHEET_ROWS = 20_000
SCORED_ROWS = 5_000  # scored once for each of 100 snapshots
# Short fits, so that the race does not dominate the time of a study.
STUDY_OPTIONS = "--seeds 10 --prototypes 3 --presentations 10000"


def generate_table(rows: int, features: int, classes: int, **unused: int) -> pd.DataFrame:
    """Return a synthetic table of Gaussian classes, ignoring the other entries of a size."""
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    X = rng.normal(size=(classes, features))[y] + rng.normal(size=(rows, features))
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(label=[f"class{k}" for k in y])


def generate_file_cases(directory: Path, size: dict[str, int]) -> Cases:
    """Write input files of the given `size` to `directory`, and yield the I/O cases."""
    frame = generate_table(**size)
    graph = nx.gnm_random_graph(size["nodes"], 10 * size["nodes"], seed=0, directed=True)
    frame.to_csv(directory / "table.csv", index=False)
    frame.to_csv(directory / "european.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    frame[:SHEET_ROWS].to_excel(directory / "table.xlsx", index=False)
    header = "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1])
    header += f"@attribute label {{{','.join(frame['label'].unique())}}}\n@data\n"
    rows = frame.to_csv(index=False, header=False)
    (directory / "table.arff").write_text(f"@relation table\n{header}{rows}")
    for name in ("table.csv", "european.csv", "table.arff", "table.xlsx"):
        yield f"read_table, {name}", partial(ns.read_table, directory / name)
    nx.set_edge_attributes(graph, 0.5, "weight")
    writers = {
        "edges": nx.write_weighted_edgelist,
        "gml": nx.write_gml,
        "graphml": nx.write_graphml,
    }
    for suffix, write in writers.items():
        write(graph, directory / f"graph.{suffix}")
        yield f"read_graph, {suffix}", partial(ns.read_graph, directory / f"graph.{suffix}")
    equip = partial(ns.equip, graph, neuron=ns.Telegraph(), law=ns.SignalHebbian())
    yield "equip", equip
    yield (
        "write_graphml",
        partial(ns.write_graphml, ns.Simulation(equip()).graph, directory / "o.xml"),
    )


def generate_plot_cases(directory: Path, size: dict[str, int]) -> Cases:
    """Yield the plotting cases, which save their figures in `directory`."""

    def build_plot_case(
        plot: Callable[..., Any], *arguments: Any
    ) -> tuple[str, Callable[[], None]]:
        def save_plot() -> None:
            plots.save_figure(plot(*arguments), directory / "o.png")

        return f"plots.{plot.__name__}", save_plot

    frame = generate_table(**size)
    X = frame.iloc[:, :-1].to_numpy()
    y = frame["label"].to_numpy()
    model = ns.LVQ(jitter=0.2, inhibition_delay=0.1, progress=False).fit(X, y)
    yield "explain", partial(ns.explain, model, X, y)
    yield "prototype_paths", partial(ns.prototype_paths, model, X, y)
    paths = ns.prototype_paths(model, X, y)
    yield build_plot_case(plots.race_timeline, ns.explain(model, X, y))
    yield build_plot_case(plots.prototype_paths, paths, X, y)
    yield build_plot_case(plots.learning_curves, {"fit": paths}, X[:SCORED_ROWS], y[:SCORED_ROWS])
    yield build_plot_case(plots.decision_regions, model.prototypes_, model.prototype_labels_, X, y)
    graph = build_network(law=ns.SignalHebbian(noise=0.2), nodes=size["nodes"])
    sim = ns.Simulation(graph, engine="fused")
    trace = sim.record(every=0.1)
    weights = sim.run(10, progress=False).weights()
    yield build_plot_case(plots.weight_traces, trace.times, trace.values)
    yield build_plot_case(plots.weight_histogram, trace.values)
    yield build_plot_case(plots.weight_matrix, weights.reshape(100, -1))
    yield build_plot_case(plots.weighted_network, sim.graph)
    vary = {name: np.linspace(0, 1, size["levels"]) for name in ("jitter", "mismatch")}
    sweep = ns.sweep(
        ns.LVQ(presentations=100), X[:300], y[:300], vary=vary, seeds=2, jobs=1, progress=False
    )
    yield build_plot_case(plots.sweep_lines, sweep)
    yield build_plot_case(plots.sweep_heat_map, sweep)


def generate_command_cases(directory: Path, size: dict[str, int]) -> Cases:
    """Yield the command-line cases, which read the files that `generate_file_cases` wrote."""
    for line in (
        "inspect table.csv",
        "inspect graph.edges",
        "fit table.csv --jitter 0.2",
        "fit table.csv --jitter 0.2 --folds 5",
        "fit table.csv --jitter 0.2 --out model",
        "predict model table.csv",
        "predict model table.csv --race",
        f"sweep table.csv --vary jitter=0,1 {STUDY_OPTIONS} --out sweep",
        f"tolerance table.csv --fault jitter {STUDY_OPTIONS} --out tolerance",
        "watch table.csv --seconds 2 --save film.gif",
    ):
        command = [sys.executable, "-m", "netsim", *line.split()]
        name = line.replace(f" {STUDY_OPTIONS}", "")
        yield name, partial(subprocess.run, command, cwd=directory, check=True, capture_output=True)


def main() -> None:
    """Print the seconds that each case takes at both sizes."""
    warnings.simplefilter("ignore", ns.NetsimWarning)
    print(f"{'seconds':64}{'small':>8}{'large':>8}", flush=True)
    with (
        tempfile.TemporaryDirectory() as small_directory,
        tempfile.TemporaryDirectory() as large_directory,
    ):
        for group in (generate_file_cases, generate_plot_cases, generate_command_cases):
            pairs = zip(
                group(Path(small_directory), SMALL),
                group(Path(large_directory), LARGE),
                strict=True,
            )
            for (name, small), (_, large) in pairs:
                if group is not generate_command_cases:
                    small()  # warm-up, which triggers lazy imports
                print(f"{name:64}{time_call(small)[1]:8.2f}{time_call(large)[1]:8.2f}", flush=True)


if __name__ == "__main__":
    main()
