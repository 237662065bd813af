"""Benchmark netsim against the installed peers, check that results agree, and print the ratios.

    python benchmarks/run.py [WORKLOAD ...] [--peers-python PATH] [--chart plots/benchmarks.png]

Each program of a benchmark is set up once, in its own process. The programs then run in interleaved
turns, one at a time. A ratio is netsim's rate over the best peer's in the same turn; the median,
minimum and maximum are printed. A whole-script benchmark starts a new process in each turn.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
sys.path.insert(0, str(BENCHMARK_DIRECTORY / "peers"))
from harness import IN_TURNS, READY  # noqa: E402


@dataclass(frozen=True)
class Benchmark:
    """One workload, with the commands that run it in netsim and in its peers.

    Attributes
    ----------
    title : str
        The label in the table and the chart.
    netsim_command : str
        The script and arguments that run the workload in netsim.
    peer_commands : dict of str to list of str
        Commands by peer name. Each name gets one ratio, against the fastest of its commands.
    tolerances : dict of str to float
        The allowed absolute difference of each metric: about four standard errors where the random
        numbers differ.
    whole_script : bool
        Whether to time the whole process, including imports and setup.
    """

    title: str
    netsim_command: str
    peer_commands: dict[str, list[str]]
    tolerances: dict[str, float]
    whole_script: bool = False


def build_thread_variants(command: str) -> list[str]:
    """Return `command` for one thread and for two."""
    return [f"{command} --threads {threads}" for threads in (1, 2)]


def define_race(title: str, samples: int) -> Benchmark:
    """Return the race benchmark with `samples` trials."""
    peer_commands = {
        "NumPy": [f"peers/race_numpy.py --samples {samples}"],
        "by hand": [f"peers/race_numba.py --samples {samples}"],
    }
    tolerances = {"mean_winners": 0.015, "quantization_error": 0.03}
    return Benchmark(title, f"{NETSIM} race --presentations {samples}", peer_commands, tolerances)


def define_lvq(title: str, data: str, presentations: int, *, include_r: bool = True) -> Benchmark:
    """Return the LVQ1 benchmark on the data set `data`, with R as a peer if `include_r`."""
    data += f" --presentations {presentations} {SCRATCH}"
    peers = build_thread_variants(f"peers/lvq_numpy.py {data}")
    if include_r:
        peers.append(f"peers/lvq_r.py {data}")
    peer_commands = {"NumPy or R" if include_r else "NumPy": peers}
    return Benchmark(f"LVQ1, {title}", f"{NETSIM} {data}", peer_commands, {"accuracy": 0.005})


def define_recurrent(neurons: int) -> Benchmark:
    """Return the recurrent network benchmark with `neurons` neurons."""
    peer_commands = {"by hand": [f"peers/recurrent_numba.py --neurons {neurons}"]}
    command = f"{NETSIM} recurrent --neurons {neurons}"
    tolerances = {"signal_spread": 0.1 / neurons**0.5}
    return Benchmark(f"recurrent, {neurons:,} neurons", command, peer_commands, tolerances)


def define_spiking(neurons: int, threads: int) -> Benchmark:
    """Return the LIF network benchmark with `neurons` neurons on `threads` threads."""
    size = f"--neurons {neurons} --threads {threads}"
    peer_commands = {
        "NEST, precise": [f"peers/spiking_nest.py {size}"],
        "Brian2, 0.1 ms": [f"peers/spiking_brian.py {size} {SCRATCH}"],
    }
    thread_label = "threads" if threads > 1 else "thread"
    title = f"LIF, {neurons:,} neurons, {threads} {thread_label}"
    return Benchmark(title, f"{NETSIM} spiking {size}", peer_commands, {"hertz": 0.3})


def define_pattern(title: str, ticks: list[float], *, whole_script: bool = False) -> Benchmark:
    """Return the hidden pattern benchmark, against Brian2 at each time step in `ticks`, in ms."""
    peer_commands = {
        f"Brian2, {t} ms": [f"peers/pattern_brian.py --tick {t} {SCRATCH}"] for t in ticks
    }
    tolerances = {"early_hertz": 1.0, "false_alarms": 0.03}
    return Benchmark(
        title, f"{NETSIM} pattern", peer_commands, tolerances, whole_script=whole_script
    )


SCRATCH = "--scratch {scratch}"
NETSIM = f"ours.py {SCRATCH}"
BRIAN = build_thread_variants(f"peers/hebbian_brian.py {SCRATCH}")
NEST = build_thread_variants("peers/hebbian_nest.py")
BENCHMARKS = {
    "race": define_race("race", 20_000),
    "race-long": define_race("race, long fit", 200_000),
    "faulty-race": Benchmark(
        "race, faulty inputs",
        f"{NETSIM} faulty-race --presentations 5000",
        {"by hand": ["peers/race_numba.py --faulty --samples 5000"]},
        {"mean_winners": 0.03, "quantization_error": 0.03},
    ),
    "sweep": Benchmark(
        "sweep, one core",
        f"{NETSIM} sweep",
        {"by hand": ["peers/sweep_numba.py"]},
        {"accuracy": 0.02, "race_accuracy": 0.02, "mean_winners": 0.06},
    ),
    "digits": define_lvq("digits", "digits", 200_000),
    "letter": define_lvq("letter", "letter", 200_000),
    "wide": define_lvq("784 features", "synthetic", 200_000, include_r=False),
    "wide-short": define_lvq("784 features, short fit", "synthetic", 20_000, include_r=False),
    "recurrent": define_recurrent(200),
    "recurrent-large": define_recurrent(20_000),
    "hebbian": Benchmark(
        "Hebbian", f"{NETSIM} hebbian", {"Brian2 or NEST": BRIAN + NEST}, {"variance": 0.05}
    ),
    "hebbian-script": Benchmark(
        "Hebbian, whole script",
        f"{NETSIM} hebbian",
        {"Brian2": BRIAN[1:]},
        {"variance": 0.05},
        whole_script=True,
    ),
    "agents": Benchmark(
        "Hebbian on agents",
        f"{NETSIM} agents",
        {"SimPy": ["peers/hebbian_simpy.py --size 100 --duration 10"]},
        {"variance": 0.06},
    ),
    "lif-1": define_spiking(4000, 1),
    "lif-2": define_spiking(4000, 2),
    "lif-large-1": define_spiking(40_000, 1),
    "lif-large-2": define_spiking(40_000, 2),
    "pattern": define_pattern("hidden pattern", [0.001, 0.1]),
    "pattern-script": define_pattern("hidden pattern, whole script", [0.1], whole_script=True),
    "tolerance": Benchmark(
        "tolerance study",
        "tolerance.py",
        {"the other netsim": ["tolerance.py --other {other_netsim}"]},
        {"median_gap": 0.3, "jitter_limit": 0.0},
    ),
}


class Program:
    """One command of a benchmark and its results so far, which a failure discards."""

    def __init__(self, command: str, arguments: argparse.Namespace) -> None:
        script, *script_arguments = (word.format_map(vars(arguments)) for word in command.split())
        python = arguments.peers_python if script.startswith("peers/") else sys.executable
        self.command = [python, str(BENCHMARK_DIRECTORY / script), *script_arguments]
        self.results: list[dict] = []
        self.failed = False

    def start(self, stack: ExitStack, *, in_turns: bool) -> None:
        """Start the process, which `stack` closes. With `in_turns`, it waits before each run."""
        self.stderr_file = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.stderr_file}
        environment = os.environ | {IN_TURNS: "1"} if in_turns else None
        process = subprocess.Popen(self.command, text=True, env=environment, **pipes)
        self.process = stack.enter_context(process)

    def read_results(self) -> list[dict]:
        """Return the results that the process prints before it is ready for a turn, or exits."""
        reports = []
        while (line := self.process.stdout.readline()) not in (READY, ""):
            if line.startswith('{"peer"'):
                reports.append(json.loads(line))
        if not line and self.process.wait():
            self.stderr_file.seek(0)
            reason = self.stderr_file.read().strip().rpartition("\n")[2]
            print(f"Skipped {shlex.join(self.command[1:])}: {reason}", file=sys.stderr)
            self.failed = True
            self.results = []
        return [] if self.failed else reports

    def take_turn(self, stack: ExitStack, *, whole_script: bool) -> None:
        """Perform one timed run, in a new process if `whole_script`, and store its result."""
        start_time = time.perf_counter()
        if whole_script:
            self.start(stack, in_turns=False)
        else:
            print(file=self.process.stdin, flush=True)
        for result in self.read_results():
            seconds = time.perf_counter() - start_time if whole_script else result["seconds"]
            self.results.append(result | {"seconds": seconds, "rate": result["work"] / seconds})

    def compute_median(self, metric: str) -> float:
        """Return the median of `metric` over the results."""
        return median(result[metric] for result in self.results)


def run_benchmark(benchmark: Benchmark, arguments: argparse.Namespace) -> dict[str, Program]:
    """Run all programs of `benchmark` in interleaved turns, and return them by command."""
    commands = [
        benchmark.netsim_command,
        *(command for group in benchmark.peer_commands.values() for command in group),
    ]
    programs = {command: Program(command, arguments) for command in commands}
    with ExitStack() as stack:
        # A whole script needs its inputs cached and netsim compiled; one netsim setup does both.
        prepared = list(programs.values())
        if benchmark.whole_script:
            prepared = [programs[benchmark.netsim_command]]
        for program in prepared:
            program.start(stack, in_turns=True)
        for program in prepared:
            program.read_results()
        for _ in range(arguments.repeats):
            for program in programs.values():
                if not program.failed:
                    # Let the previous program's BLAS threads stop spinning.
                    time.sleep(0.3)
                    program.take_turn(stack, whole_script=benchmark.whole_script)
    return programs


def find_disagreements(benchmark: Benchmark, programs: dict[str, Program]) -> Iterator[str]:
    """Yield a message for each metric that differs from netsim's by more than its tolerance.

    If netsim reports an interval for the metric, the difference is the distance to that interval.
    """
    netsim_program = programs[benchmark.netsim_command]
    if netsim_program.failed:
        yield f"{benchmark.title}: netsim failed"
    for program in programs.values():
        for result, peer_result in zip(netsim_program.results, program.results, strict=False):
            if peer_result.get("repeats_first_run"):
                result = netsim_program.results[0]
            for name, tolerance in benchmark.tolerances.items():
                if name not in peer_result:
                    continue
                low, high = result.get(f"{name}_interval", (result[name], result[name]))
                if not low - tolerance <= peer_result[name] <= high + tolerance:
                    values = f"{result[name]:.4g}, but {peer_result[name]:.4g}"
                    yield f"{benchmark.title}: {name} is {values} in {peer_result['peer']}"


def report_ratios(
    benchmark: Benchmark, programs: dict[str, Program]
) -> Iterator[tuple[str, list[float]]]:
    """Print a table row for each peer that ran, and yield its label and its ratio in each turn."""
    netsim_program = programs[benchmark.netsim_command]
    for peer_name, commands in benchmark.peer_commands.items():
        peers = [programs[command] for command in commands if programs[command].results]
        if netsim_program.failed or not peers:
            continue
        best = max(peers, key=lambda peer: peer.compute_median("rate"))
        ratios = [
            a["rate"] / b["rate"] for a, b in zip(netsim_program.results, best.results, strict=True)
        ]
        name = best.results[0]["peer"]
        if best.results[0].get("threads") == 2:
            name += ", 2 threads"
        ratio_cells = f"{median(ratios):.3g}x | {min(ratios):.3g} to {max(ratios):.3g}"
        peer_cells = f"{name} | {format_speed(benchmark, best)}"
        netsim_speed = format_speed(benchmark, netsim_program)
        print(f"| {benchmark.title} | {netsim_speed} | {peer_cells} | {ratio_cells} |")
        yield f"{benchmark.title}  /  {peer_name}", ratios


def format_speed(benchmark: Benchmark, program: Program) -> str:
    """Format the median rate of `program`, or its median time for a single unit of work."""
    rate = program.compute_median("rate")
    first = program.results[0]
    if benchmark.whole_script or first["work"] == 1:
        return f"{program.compute_median('seconds'):.1f} s"
    number = f"{rate / 1e6:.3g} M" if rate >= 1e6 else f"{float(f'{rate:.3g}'):,.0f}"
    return f"{number} {first['unit']}/s"


def save_chart(ratios: dict[str, list[float]], path: str) -> None:
    """Save a bar chart of `ratios` to `path`."""
    from netsim import plots

    figure, ax = plots.new_figure(size=(10, 1.2 + 0.33 * len(ratios)))
    lows, medians, highs = ([*map(statistic, ratios.values())] for statistic in (min, median, max))
    ax.barh(list(ratios), [ratio - 1 for ratio in medians], 0.6, left=1, **plots.SIMULATION)
    ax.hlines(list(ratios), lows, highs, color="black", linewidth=2)
    ax.axvline(1, color="black", linewidth=1)
    for index, (ratio, high) in enumerate(zip(medians, highs, strict=True)):
        ax.text(1.1 * max(high, 1), index, f"{ratio:.3g}x", va="center", fontsize=11)
    ax.set(xscale="log", xlim=(min(*lows, 1) / 1.5, 2.5 * max(*highs, 1)))
    ax.set_ylim(len(ratios) - 0.4, -0.6)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.tick_params(labelsize=11)
    ax.tick_params(which="minor", labelbottom=False)
    ax.set_xlabel("netsim's rate / the peer's\nmedian, and lowest to highest", fontsize=13)
    plots.save_figure(figure, path)


def main() -> int:
    """Run the selected benchmarks. Return the exit status, which is 1 if any results disagree."""
    argument_parser = argparse.ArgumentParser(description=__doc__)
    argument_parser.add_argument("workloads", nargs="*", help=", ".join(BENCHMARKS))
    argument_parser.add_argument(
        "--peers-python", default=sys.executable, help="one with Brian2 and NEST"
    )
    argument_parser.add_argument(
        "--other-netsim", help="another install's command, for `tolerance`"
    )
    argument_parser.add_argument("--repeats", type=int, default=3)
    argument_parser.add_argument("--chart", help="save a bar chart here")
    arguments = argument_parser.parse_args()
    names = arguments.workloads or [
        name for name in BENCHMARKS if name != "tolerance" or arguments.other_netsim
    ]
    if unknown := sorted(set(names) - set(BENCHMARKS)):
        argument_parser.error(f"there is no workload {unknown[0]!r}")
    if "tolerance" in names and not arguments.other_netsim:
        argument_parser.error("tolerance needs --other-netsim")
    if arguments.repeats < 1:
        argument_parser.error("--repeats must be 1 or more")
    ratios = {}
    problems = []
    sys.stdout.reconfigure(line_buffering=True)
    print(
        "| Workload | netsim | Peer | Its rate | Ratio | Lowest to highest |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as arguments.scratch:
        for benchmark in map(BENCHMARKS.__getitem__, names):
            programs = run_benchmark(benchmark, arguments)
            ratios.update(report_ratios(benchmark, programs))
            for problem in find_disagreements(benchmark, programs):
                print(problem, file=sys.stderr)
                problems.append(problem)
            if arguments.chart and ratios:  # saved each time, in case the run is interrupted
                save_chart(ratios, arguments.chart)
    print("", *problems or ["All answers agree."], sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
