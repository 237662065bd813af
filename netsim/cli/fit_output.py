"""The output directory of `netsim fit --out`."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from netsim import plots
from netsim.atomic import atomic_write
from netsim.cli.fit_report import build_report
from netsim.cli.fit_result import FitResult
from netsim.errors import InputError, NetsimError
from netsim.files.models import MODEL_FILE_NAME, save_model
from netsim.reports import page

REPORT_FILE_NAMES = "timeline.png", "paths.png", "report.html"


def check_output_directory(output_directory: Path) -> None:
    """Raise `InputError` unless the files can be written to `output_directory`. Create nothing."""
    directory = output_directory.expanduser()
    try:
        existing_path = next(
            path for path in (directory, *directory.parents) if path.exists() or path.is_symlink()
        )
        if not existing_path.is_dir():
            raise InputError(f"--out must be a directory, but {existing_path} is not one.")
        tempfile.TemporaryFile(dir=existing_path).close()
        for name in (MODEL_FILE_NAME, *REPORT_FILE_NAMES):
            if (directory / name).is_dir():
                raise InputError(f"--out would write {directory / name}, but that is a directory.")
    except OSError as error:
        raise InputError(f"cannot write to --out {output_directory}: {error.strerror}.") from None


def save_fit(result: FitResult, output_directory: Path) -> str:
    """Write `result` to `output_directory`, and return a message that lists the files.

    The model is written first, so that a failure in plotting does not lose it.
    """
    directory = output_directory.expanduser()
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create {output_directory}: {error.strerror}.") from None
    schema = result.table.schema
    if schema.fill_values is not None:
        schema = replace(schema, fill_values=tuple(result.split.fill_values.tolist()))
    save_model(
        result.model,
        directory / MODEL_FILE_NAME,
        scaling=result.split.scaling,
        schema=schema,
        figures=result.metrics,
    )
    try:
        _save_report(result, directory)
    except NetsimError as error:
        model_path = output_directory / MODEL_FILE_NAME
        raise InputError(f"saved {model_path}, but not its plots: {error}") from None
    return f"Saved {MODEL_FILE_NAME}, {', '.join(REPORT_FILE_NAMES)} in {output_directory}."


def _save_report(result: FitResult, directory: Path) -> None:
    """Replace the two plots and the report together, after all three are written."""
    elements, figures = build_report(result)
    with ExitStack() as stack:
        *image_paths, html_path = (
            stack.enter_context(atomic_write(directory / name)) for name in REPORT_FILE_NAMES
        )
        for figure, image_path in zip(figures, image_paths, strict=True):
            plots.save_figure(figure, image_path)
        page.write_page(html_path, f"netsim fit {Path(result.table.source).name}", elements)
