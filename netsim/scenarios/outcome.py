"""The return types of a scenario."""

import base64
import html
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Comparison:
    """A measured value and the prediction that it is near, above or below `predicted`.

    Parameters
    ----------
    name : str
        The label in the printed table, and the key in an `Outcome`.
    measured : float
        The simulated value.
    predicted : float
        The predicted value or bound, in the unit of `measured`.
    within : float, default 0.0
        Absolute tolerance in the unit of `measured`, usually four standard errors.
    relation : {"near", "above", "below"}, default "near"
        "near" requires abs(measured - predicted) <= within, "above" requires measured > predicted -
        within, and "below" requires measured < predicted + within.
    """

    name: str
    measured: float
    predicted: float
    _: KW_ONLY
    within: float = 0.0
    relation: Literal["near", "above", "below"] = "near"

    @property
    def holds(self) -> bool:
        """Whether `measured` satisfies `relation`, within the tolerance."""
        difference = self.measured - self.predicted
        if self.relation == "near":
            return bool(abs(difference) <= self.within)
        return bool((difference if self.relation == "above" else -difference) > -self.within)


@dataclass(frozen=True, eq=False)
class Outcome(Mapping[str, float]):
    """The result of a scenario. As a mapping, it gives the measured values by comparison name.

    A notebook displays its figure and its comparisons.

    Parameters
    ----------
    comparisons : sequence of Comparison
        The measurements and their predictions.
    figure : matplotlib.figure.Figure, optional
        The scenario's plot.
    """

    comparisons: Sequence[Comparison]
    figure: Figure | None = None

    @property
    def holds(self) -> bool:
        """Whether every comparison holds."""
        return all(comparison.holds for comparison in self.comparisons)

    def __getitem__(self, name: str) -> float:
        values = {comparison.name: float(comparison.measured) for comparison in self.comparisons}
        return values[name]

    def __iter__(self) -> Iterator[str]:
        return (comparison.name for comparison in self.comparisons)

    def __len__(self) -> int:
        return len(self.comparisons)

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        lines = [f"{'':{width}}  {'measured':>10}  {'predicted':>22}"]
        for comparison in self.comparisons:
            sign = {"near": "", "above": "> ", "below": "< "}[comparison.relation]
            tolerance = f" +- {comparison.within:.2g}" if comparison.within else ""
            predicted = f"{sign}{comparison.predicted:.4g}{tolerance}"
            status = "ok" if comparison.holds else "DOES NOT HOLD"
            measured = f"{comparison.measured:10.4g}"
            lines.append(f"{comparison.name:{width}}  {measured}  {predicted:>22}  {status}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        table = f"<pre>{html.escape(repr(self))}</pre>"
        if self.figure is None:
            return table
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="png")
        encoded_image = base64.b64encode(buffer.getvalue()).decode()
        return f'<img src="data:image/png;base64,{encoded_image}" alt="The figure">{table}'
