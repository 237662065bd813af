"""The public study functions, whose results can also format themselves as text and HTML.

`netsim.studies` computes the numbers, and does not depend on plots or reports.
"""

import functools
import textwrap
from collections.abc import Callable
from typing import Any

import pandas as pd

from netsim.errors import emit_warnings
from netsim.files.text import FilePath
from netsim.reports.studies import write_study_report
from netsim.studies import glossary, limits, loading, sweeps, tolerances, wording

TEXT_WIDTH = 100


class Sweep(sweeps.Sweep):
    """`sweeps.Sweep` with a report."""

    __doc__ = sweeps.Sweep.__doc__

    def report(self, path: FilePath) -> None:
        """Write the plots, the main metrics and the settings as one HTML file.

        Parameters
        ----------
        path : str or Path
            The file to write.
        """
        write_study_report(path, self)


class Tolerance(limits.Tolerance):
    """`limits.Tolerance` with a report and text."""

    __doc__ = limits.Tolerance.__doc__

    def report(self, path: FilePath) -> None:
        """Write the limits, the budget, the plots and the settings as one HTML file.

        Parameters
        ----------
        path : str or Path
            The file to write.
        """
        write_study_report(path, self)

    def overview(self) -> pd.DataFrame:
        """Return a table of text with each fault's limit, unit, interval, cause and cost."""
        return wording.build_limit_table(self)

    def explanation(self) -> str:
        """Return the limits and the budget as sentences."""
        return "\n\n".join(wording.list_paragraphs(self))

    def __repr__(self) -> str:
        terms = [f"- {term}: {text}" for term, text in glossary.build_glossary(self).items()]
        remarks = [*wording.list_remarks(self), "\n".join(terms)]
        lead = _wrap_lines(wording.format_lead(self))
        return "\n\n".join([lead, _format_table(self.overview()), *map(_wrap_lines, remarks)])


def _wrap_lines(text: str) -> str:
    wrapper = textwrap.TextWrapper(TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, text.splitlines()))


def _format_table(table: pd.DataFrame) -> str:
    """Format a table of text with left-aligned columns."""
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def _wrap_study[**P](run_study: Callable[P, Any]) -> Callable[P, Any]:
    """Make `run_study` warn of problems, and return one of the classes in this module."""

    @functools.wraps(run_study, assigned=("__name__", "__qualname__", "__doc__"))
    def wrapper(*arguments: P.args, **options: P.kwargs) -> Sweep | Tolerance:
        result = run_study(*arguments, **options)
        emit_warnings(result.problems())
        return (Sweep if isinstance(result, sweeps.Sweep) else Tolerance)(**vars(result))

    return wrapper


sweep = _wrap_study(sweeps.sweep)
tolerance = _wrap_study(tolerances.tolerance)
load_study = _wrap_study(loading.load_study)
