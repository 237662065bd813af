"""Time a whole `netsim tolerance` command, of this netsim or of another installation.

The faults and the initial prototypes are those of release 0.1.0, so that it can be the other one.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("peers")))
from harness import build_parser, iterate_turns, print_result, time_call

FAULTS = (
    "jitter",
    "mismatch",
    "inhibition_delay",
    "inhibition_loss",
    "input_delay",
    "input_loss",
    "input_noise",
    "weight_noise",
)


def run_study(other_command: str | None, presentations: int, seeds: int) -> dict:
    """Run the study with `other_command`, or else with this netsim, and return its JSON output."""
    command = [other_command] if other_command else [sys.executable, "-m", "netsim"]
    command += ["tolerance", "wine", "--prototypes=3", "--json", f"--seeds={seeds}"]
    command += [f"--presentations={presentations}", *(f"--fault={fault}" for fault in FAULTS)]
    if not other_command:
        command.append("--start-pull=0")
    # PYTHONPATH could make the other installation run this netsim.
    environment = os.environ | {"PYTHONPATH": ""} if other_command else None
    with tempfile.TemporaryDirectory() as output_directory:
        command += ["--out", output_directory]
        return json.loads(subprocess.check_output(command, env=environment))


def main() -> None:
    """Time the study and print each measurement."""
    options = build_parser(__doc__, presentations=10_000, seeds=20)
    options.add_argument("--other", help="the path of its `netsim` command")
    arguments = options.parse_args()
    run_study(arguments.other, 30, 2)  # compiles, and fills the file cache
    for _ in iterate_turns():
        result, seconds = time_call(
            run_study, arguments.other, arguments.presentations, arguments.seeds
        )
        limits = {(row["fault"], row["figure"]): row for row in result["limits"]}
        jitter_row = limits["jitter", "race_accuracy"]
        print_result(
            "the other netsim" if arguments.other else "netsim",
            work=1,
            unit="studies",
            seconds=seconds,
            runs=result["runs"],
            median_gap=result["median_gap"],
            jitter_limit=jitter_row["limit"],
            # 0.1.0 interpolates its limit, which must lie between the levels that held and failed.
            jitter_limit_interval=(jitter_row["low"], jitter_row["high"]),
        )


if __name__ == "__main__":
    main()
