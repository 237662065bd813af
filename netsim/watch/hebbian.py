"""The live model of a Hebbian network, whose learned correlation falls with delay and loss."""

from types import MappingProxyType

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from netsim.builders.hebbian import hebbian_graph
from netsim.descriptions.checks import check_int
from netsim.descriptions.distributions import Uniform
from netsim.descriptions.laws import SignalHebbian
from netsim.descriptions.link import Link
from netsim.descriptions.neurons import Replay
from netsim.plots.style import SIMULATION, THEORY
from netsim.simulation.layout.network import Edge
from netsim.theory import link_correlation
from netsim.watch.graph import GraphModel
from netsim.watch.live_model import SliderParameter

PAIR_COUNT = 3
FLIP_COUNT = 20_000
FLIP_RATE = 0.3
MAX_JITTER = 5.0
LAW = SignalHebbian(decay=0.05, noise=0.2)
EQUATION = rf"$dm = (S_i\,S_j - {LAW.decay}\,m)\,dt + \sigma\,dB$   (4-92)"


class HebbianModel(GraphModel):
    """Two fully connected fields, in which neurons x i and y i emit the same telegraph signal.

    Different pairs are independent. The slider `jitter` adds a uniform random delay, from 0 to its
    value, to each signal.
    """

    state_labels = MappingProxyType({"high": "+1", "low": "\N{MINUS SIGN}1"})
    min_weight_axis_limit = 1.2 / LAW.decay

    def __init__(self, seed: int = 0) -> None:
        rng = np.random.default_rng(check_int("seed", seed))
        flip_intervals = rng.exponential(1 / FLIP_RATE, (PAIR_COUNT, FLIP_COUNT))
        values = np.resize([1, -1], FLIP_COUNT + 1)
        field = [Replay(np.r_[0, intervals.cumsum()], values) for intervals in flip_intervals]
        super().__init__(hebbian_graph(field, field, law=LAW, link=Link(delay=0.3)), seed)

    def _apply_parameters(self) -> None:
        super()._apply_parameters()
        jitter = self.parameters.setdefault("jitter", SliderParameter(0.0, MAX_JITTER)).value
        delay = self.parameters["delay"].value
        loss = self.parameters["loss"].value
        self.simulation.set_link(delay=Uniform(delay, delay + jitter) if jitter else delay)
        correlation = link_correlation(rate=FLIP_RATE, delay=delay, loss=loss)
        self._expected_weight = np.nan if jitter else float(correlation) / LAW.decay

    def _get_mean_delay(self, edge: Edge) -> float:
        return self.parameters["delay"].value + self.parameters["jitter"].value / 2

    def create_learning_plot(self, ax: Axes) -> list[Artist]:
        """Create the weight lines and a line for the theoretical mean in `ax`, and return them."""
        super().create_learning_plot(ax)
        for line, (source, target) in zip(self._lines, self.edges, strict=True):
            if source[1] == target[1]:
                line.set(**SIMULATION, linewidth=2)
            else:
                line.set(color="0.7", linewidth=1)
        self._lines += ax.plot([], [], **THEORY)
        labels = ["within a pair", "between pairs", "theory, without jitter"]
        ax.legend([*self._lines[:2], self._lines[-1]], labels, loc="lower left")
        ax.set(title=EQUATION)
        return list(self._lines)

    def _get_line_values(self) -> list[float]:
        return [*super()._get_line_values(), self._expected_weight]
