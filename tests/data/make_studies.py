"""Write stored studies. Never regenerate the existing files.

`make_studies.py 2` needs release 0.2.0 on the import path. `make_studies.py 3` needs release
0.3.0, and writes a study for the version of Python that runs it.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from unittest import mock

DATA_DIRECTORY = Path(__file__).parent
sys.path.insert(0, str(DATA_DIRECTORY.parent / "studies"))

import stored_studies  # noqa: E402


def write_interrupted_study(run_study, directory, run_count):
    """Interrupt the study while it writes the journal line after `run_count` runs."""
    dumps = json.dumps
    journal = directory / "runs.jsonl"

    def dumps_or_interrupt(value, **options):
        is_run = isinstance(value, dict) and "figures" in value
        if is_run and journal.exists() and journal.read_text().count("\n") > run_count:
            raise KeyboardInterrupt
        return dumps(value, **options)

    with mock.patch("json.dumps", dumps_or_interrupt), suppress(KeyboardInterrupt):
        run_study(directory)
    journal.write_bytes(journal.read_bytes()[:-20])


if sys.argv[1] == "2":
    for name, run_study in stored_studies.STUDIES.items():
        directory = DATA_DIRECTORY / "studies-2" / name
        run_study(directory)
        run_count = len((directory / "runs.jsonl").read_bytes().splitlines())
        write_interrupted_study(run_study, directory.with_name(f"{name}-half"), run_count // 2)
else:
    name = f"python-{sys.version_info.major}.{sys.version_info.minor}-half"
    write_interrupted_study(
        stored_studies.run_activation_sweep, DATA_DIRECTORY / "studies-3" / name, 7
    )
