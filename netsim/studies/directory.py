"""The output directory of a study: its settings, and a journal with a line for each run."""

import itertools
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

from netsim.atomic import atomic_write
from netsim.errors import InputError
from netsim.studies.comparison import iterate_differences
from netsim.studies.encoding import PYTHON_VERSION, compute_digest, to_canonical_json
from netsim.studies.fingerprint import Fingerprint
from netsim.studies.results import Results, extend_seeds
from netsim.version import VERSION

FORMAT_VERSION = 2
SETTINGS_FILE = "settings.json"
JOURNAL_FILE = "runs.jsonl"
STEPS_FILE = "steps.json"
FINGERPRINTS_FILE = "fingerprints.json"
RESULT_FILES = (
    "results.csv",
    "summary.csv",
    "limits.csv",
    "joint_results.csv",
    "ranking.csv",
    "border.csv",
    "report.html",
    "lines_*.png",
    "heat_map_*.png",
    "limits.png",
    "curve_*.png",
    "border.png",
)
FSYNC_INTERVAL_SECONDS = 5.0


class StudyDirectory:
    """The existing output directory at `path`. Opening it modifies nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header = self.read(SETTINGS_FILE)
        try:
            format_version = self.header["format"]
            if format_version not in (1, FORMAT_VERSION):
                raise InputError(
                    f"{path} has format {format_version!r}. "
                    f"This netsim reads formats up to {FORMAT_VERSION}"
                )
            self.settings = self.header["settings"]
            versions = {name: self.header["versions"][name] for name in ("netsim", "numpy")}
            self._study_id = compute_digest(self.settings | {"versions": versions})
        except KeyError, TypeError:
            raise InputError(f"{path / SETTINGS_FILE} is not a valid study file") from None
        self._journal: BinaryIO | None = None
        self._last_fsync_time = time.monotonic()

    @classmethod
    def open_or_create(cls, path: Path, header: dict[str, Any]) -> Self:
        """Open the directory of the study with this `header`, and create it if necessary.

        Raise `InputError` if `path` holds another study, or files that this one would overwrite.
        """
        if not (path / SETTINGS_FILE).exists():
            _create_directory(path, header)
        directory = cls(path)
        if differences := directory.find_differences(header["settings"]):
            raise InputError(
                f"{path} holds a study with other settings or other data: "
                f"{'; '.join(differences[:3])}. "
                f"{directory.format_release_note()}Choose another output directory"
            )
        return directory

    def find_differences(self, settings: dict[str, Any]) -> list[str]:
        """Return a message for each difference between the stored settings and `settings`."""
        stored_python = str(self.header["versions"].get("python"))
        is_same_python = stored_python.startswith(f"{PYTHON_VERSION}.")
        compare_code = is_same_python and self.header["format"] == FORMAT_VERSION
        return list(iterate_differences(self.settings, settings, compare_code=compare_code))

    def format_release_note(self) -> str:
        """Return sentences for an error message if another release wrote the study, or else ""."""
        release = self.header["versions"]["netsim"]
        if self.header["format"] == 1 and release == "0.1.0":
            release = "0.1.0 or 0.2.0"  # release 0.2.0 recorded itself as 0.1.0
        if release == VERSION:
            return ""
        return (
            f"It was written by netsim {release}, and this is netsim {VERSION}: CHANGELOG.md "
            "lists the results that changed. The stored results still open with load_study() or "
            "`netsim inspect`. "
        )

    def read(self, file_name: str) -> Any:
        """Return the content of a JSON file in this directory."""
        try:
            return json.loads((self.path / file_name).read_bytes())
        except OSError as error:
            raise InputError(f"{self.path} is not a study: {file_name}: {error.strerror}") from None
        except ValueError:
            raise InputError(f"{self.path / file_name} is not a valid study file") from None

    def write(self, file_name: str, content: Any) -> None:
        """Replace a JSON file in this directory atomically."""
        _write_json(self.path / file_name, content)

    def read_fingerprints(self) -> list[Fingerprint] | None:
        """Return the fingerprints for which the saved runs are valid, or None before 0.3.0."""
        if self.header["format"] == 1 and not (self.path / FINGERPRINTS_FILE).exists():
            return None
        try:
            return [Fingerprint(**fields) for fields in self.read(FINGERPRINTS_FILE)]
        except InputError, TypeError:  # every run is then verified
            return []

    def write_fingerprints(self, fingerprints: list[Fingerprint]) -> None:
        """Replace the fingerprints for which the saved runs are valid."""
        self.write(FINGERPRINTS_FILE, [each._asdict() for each in dict.fromkeys(fingerprints)])

    def iterate_runs(self) -> Iterator[dict[str, Any]]:
        """Yield the journal's runs. A truncated or corrupt line is skipped, and so is rerun."""
        if not (self.path / JOURNAL_FILE).exists():
            return
        with self._open_journal("rb") as lines:
            for line in lines:
                try:
                    run = json.loads(line)
                except ValueError:
                    continue
                match run:
                    # Two studies that create one directory concurrently share its journal.
                    case {
                        "study": self._study_id,
                        "cell": dict(),
                        "seed": int(),
                        "figures": dict(metrics),
                        "error": str() | None,
                    } if all(isinstance(value, int | float) for value in metrics.values()):
                        yield run

    def load_saved_runs(self, rows_by_key: Mapping[str, int], results: Results) -> None:
        """Store the saved runs of some configurations in `results`.

        `rows_by_key` maps the JSON text of each configuration's key to its row in `results`.
        """
        seeds = extend_seeds(self.settings["seeds"], results.ended.shape[1])
        columns_by_seed = {seed: column for column, seed in enumerate(seeds)}
        for run in self.iterate_runs():
            row = rows_by_key.get(to_canonical_json(run["cell"]))
            column = columns_by_seed.get(run["seed"])
            if row is not None and column is not None:
                results.store_run(row, column, run["figures"], run["error"])

    def append_run(self, run: dict[str, Any]) -> None:
        """Append `run` to the journal in one unbuffered write, which survives a process crash."""
        line = json.dumps({"study": self._study_id, **run}) + "\n"
        if self._journal is None:
            self._journal = self._open_journal("ab", buffering=0)
            if self._journal.tell() > 0:  # the last line may be truncated
                line = "\n" + line
        try:
            self._journal.write(line.encode())
            if time.monotonic() - self._last_fsync_time > FSYNC_INTERVAL_SECONDS:
                os.fsync(self._journal.fileno())
                self._last_fsync_time = time.monotonic()
        except OSError as error:
            raise InputError(f"cannot write {self.path / JOURNAL_FILE}: {error.strerror}") from None

    def close(self) -> None:
        """Close the journal."""
        if self._journal is not None:
            self._journal.close()

    def _open_journal(self, mode: str, buffering: int = -1) -> Any:
        try:
            return (self.path / JOURNAL_FILE).open(mode, buffering)
        except OSError as error:
            raise InputError(f"cannot open {self.path / JOURNAL_FILE}: {error.strerror}") from None


def iterate_default_paths(settings: dict[str, Any]) -> Iterator[Path]:
    """Yield candidate output directories in the working directory.

    Existing ones with these `settings` come first, from the newest, and then one unused path.
    """
    settings_files = Path().glob(f"{settings['study']}-{'[0-9a-f]' * 8}*/{SETTINGS_FILE}")
    for file in sorted(settings_files, key=lambda file: -file.stat().st_mtime):
        try:
            differences = StudyDirectory(file.parent).find_differences(settings)
        except InputError:
            continue
        if not differences:
            yield file.parent
    name = f"{settings['study']}-{compute_digest(settings)[:8]}"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    yield next(path for path in map(Path, names) if not path.exists())


def _create_directory(path: Path, header: dict[str, Any]) -> None:
    for pattern in (JOURNAL_FILE, STEPS_FILE, FINGERPRINTS_FILE, *RESULT_FILES):
        if file := next(path.glob(pattern), None):
            raise InputError(
                f"{path} is not a study, and its {file.name} would be overwritten. "
                "Choose another output directory"
            )
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {path} as the output directory: {error.strerror}") from None
    _write_json(path / SETTINGS_FILE, {"format": FORMAT_VERSION, **header})


def _write_json(path: Path, content: Any) -> None:
    with atomic_write(path) as temporary_path:
        temporary_path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
