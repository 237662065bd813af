"""The public entry point of the live view."""

import sys
from importlib.util import find_spec

import networkx as nx
from numpy.typing import ArrayLike

from netsim.descriptions.checks import check_choice
from netsim.errors import InputError
from netsim.estimators.base import RaceEstimator
from netsim.estimators.quantizer import Quantizer
from netsim.files.tables import Table
from netsim.watch import window
from netsim.watch.graph import GraphModel
from netsim.watch.hebbian import HebbianModel
from netsim.watch.live_model import LiveModel
from netsim.watch.race import DEMO_PARAMETERS, RaceModel, RandomCompetitiveModel, make_demo_data
from netsim.watch.viewer import DEFAULT_SPEED


def live(
    network: str | nx.DiGraph | RaceEstimator = "race",
    X: ArrayLike | Table | None = None,
    y: ArrayLike | None = None,
    *,
    speed: float = DEFAULT_SPEED,
    seed: int = 0,
) -> None:
    """Show a network as it learns, with sliders for its faults.

    In Jupyter the view is the cell's output. Elsewhere it is a window, and the call returns when
    the window closes.

    Parameters
    ----------
    network : str, networkx.DiGraph or estimator, default "race"
        A graph that `Simulation` accepts, an estimator to fit, or the name of a demonstration:
        "race", "hebbian" (Kosko, 4-92) or "competitive" (the random linear competitive law).
    X : array-like of shape (rows, features) or Table, default None
        The training data of an estimator, which are not rescaled. Other networks take none.
    y : array-like of shape (rows,), default None
        The class labels. If None and `X` is a `Table`, its labels are used.
    speed : float, default 4.0
        From 0.1 to 100, in trials per second for a race, and otherwise time units per second.
    seed : int, default 0
        The seed of a demonstration or a graph. An estimator uses its `random_state`.
    """
    model = _build_model(network, X, y, seed)
    if not _is_in_notebook():
        window.show_window(model, speed)
        return
    if not find_spec("ipywidgets"):
        raise InputError(
            "in a notebook the live view requires the extra `notebook`, or: pip install ipywidgets"
        )
    from IPython.display import display

    from netsim.watch.notebook import NotebookViewer

    display(NotebookViewer(model, speed).widget)


def _build_model(
    network: object, X: ArrayLike | Table | None, y: ArrayLike | None, seed: int
) -> LiveModel:
    if isinstance(network, RaceEstimator):
        if X is None:
            raise InputError("an estimator requires X: call live(model, X, y)")
        if isinstance(X, Table):
            return RaceModel(network, X.X, X.y if y is None else y)
        return RaceModel(network, X, y)
    if X is not None:
        raise InputError("X is only valid with an estimator: call live(model, X, y)")
    if isinstance(network, nx.Graph):
        return GraphModel(network, seed)
    if not isinstance(network, str):
        raise InputError(
            f"network must be a name, a graph or an estimator, not {type(network).__name__}"
        )
    if check_choice("network", network, ("race", "hebbian", "competitive")) == "hebbian":
        return HebbianModel(seed)
    samples, initial_prototypes = make_demo_data()
    estimator = Quantizer(initial_prototypes, random_state=seed, **DEMO_PARAMETERS)
    model_class = RaceModel if network == "race" else RandomCompetitiveModel
    return model_class(estimator, samples)


def _is_in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
