"""The argument parser, timer and output format that all benchmark programs share."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from workloads import LVQ_PRESENTATIONS

IN_TURNS = "BENCHMARK_IN_TURNS"
READY = "ready for a turn\n"


def build_parser(description: str | None, **defaults: float) -> argparse.ArgumentParser:
    """Return a parser with a numeric option for each default."""
    options = argparse.ArgumentParser(description=description)
    for name, default in defaults.items():
        options.add_argument(f"--{name}", type=type(default), default=default, help=f"({default})")
    return options


def build_lvq_parser(description: str | None, **defaults: float) -> argparse.ArgumentParser:
    """Return a parser for the LVQ workloads, with a numeric option for each of `defaults`."""
    options = build_parser(description, **defaults)
    options.add_argument("data", choices=LVQ_PRESENTATIONS)
    options.add_argument("--presentations", type=int, help=f"({LVQ_PRESENTATIONS})")
    return add_scratch_option(options)


def add_scratch_option(options: argparse.ArgumentParser) -> argparse.ArgumentParser:
    """Add the required option `--scratch` to `options`, and return that parser."""
    options.add_argument(
        "--scratch", type=_create_directory, required=True, help="for data and builds"
    )
    return options


def iterate_turns() -> Iterator[None]:
    """Yield once for each timed run.

    Run alone, a program has one turn. Under run.py it has one for each line on standard input, so
    that one setup serves all runs.
    """
    if IN_TURNS not in os.environ:
        yield
        return
    while True:
        print(READY, end="", flush=True)
        if not sys.stdin.readline():
            return
        yield


def time_call[Result](function: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """Return the call's result and its wall-clock seconds."""
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def print_result(peer: str, *, work: float, unit: str, seconds: float, **metrics: Any) -> None:
    """Print one line of JSON. The peer's rate is work / seconds."""
    print(json.dumps({"peer": peer, "work": work, "unit": unit, "seconds": seconds, **metrics}))


def _create_directory(name: str) -> Path:
    directory = Path(name).resolve()
    directory.mkdir(parents=True, exist_ok=True)
    return directory
