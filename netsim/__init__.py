"""Learning in noisy, asynchronous neural networks, simulated event by event."""

import importlib
from typing import TYPE_CHECKING, Any

from netsim.builders.equip import equip
from netsim.builders.hebbian import bam_graph, hebbian_graph, pattern_field
from netsim.builders.race import race_graph
from netsim.descriptions.competitive import (
    DCL,
    GLVQ,
    GRLVQ,
    LVQ1,
    LVQ3,
    LVQ21,
    OLVQ1,
    UCL,
    CompetitiveLaw,
    Kohonen,
    NeighbourhoodLaw,
    NeuralGas,
    Win,
)
from netsim.descriptions.device import Device
from netsim.descriptions.distances import Distance
from netsim.descriptions.distributions import (
    Distribution,
    Empirical,
    Exponential,
    Gamma,
    Gumbel,
    LogNormal,
    Normal,
    Uniform,
)
from netsim.descriptions.laws import (
    STDP,
    DifferentialHebbian,
    DifferentialLaw,
    Law,
    NonlinearLaw,
    RandomCompetitive,
    SignalHebbian,
    Synapse,
)
from netsim.descriptions.link import Bursts, Bus, Link
from netsim.descriptions.neurons import (
    Cell,
    Constant,
    Leaky,
    Neuron,
    PoissonPulses,
    Relay,
    Replay,
    Scripted,
    Source,
    Telegraph,
    ThresholdNeuron,
)
from netsim.descriptions.race import Competitor, Input, Interneuron, LiveTrials, Teacher, Trials
from netsim.descriptions.signal_functions import (
    Bipolar,
    Linear,
    Logistic,
    SignalFunction,
    Threshold,
    ThresholdLinear,
)
from netsim.descriptions.spiking import LIF, PoissonSpikes, SpikeTimes
from netsim.errors import InputError, NetsimError, NetsimWarning, SimulationError, format_suggestion
from netsim.scenarios.outcome import Comparison, Outcome
from netsim.scenarios.scripts import present, run_scenario
from netsim.simulation.port import Port
from netsim.simulation.race_result import RaceResult
from netsim.simulation.recorders import Event, Events
from netsim.simulation.simulation import Counts, Simulation
from netsim.simulation.traces import Trace
from netsim.version import VERSION

# These load scikit-learn, pandas, scipy or matplotlib, so each is imported on first use.
if TYPE_CHECKING:
    from netsim import measures, plots, theory
    from netsim.estimators.lvq import LVQ
    from netsim.estimators.quantizer import Quantizer
    from netsim.estimators.scaling import Scaling
    from netsim.estimators.som import SOM
    from netsim.explanations.explain import explain
    from netsim.explanations.paths import prototype_paths
    from netsim.files.graphs import read_graph
    from netsim.files.graphs.graphml import write_graphml
    from netsim.files.models import load_model, save_model
    from netsim.files.spikes import read_spikes
    from netsim.files.tables import read_table
    from netsim.reports.results import Sweep, Tolerance, load_study, sweep, tolerance
    from netsim.watch.live import live

__version__ = VERSION
__all__ = [
    "DCL",
    "GLVQ",
    "GRLVQ",
    "LIF",
    "LVQ",
    "LVQ1",
    "LVQ3",
    "LVQ21",
    "OLVQ1",
    "SOM",
    "STDP",
    "UCL",
    "Bipolar",
    "Bursts",
    "Bus",
    "Cell",
    "Comparison",
    "CompetitiveLaw",
    "Competitor",
    "Constant",
    "Counts",
    "Device",
    "DifferentialHebbian",
    "DifferentialLaw",
    "Distance",
    "Distribution",
    "Empirical",
    "Event",
    "Events",
    "Exponential",
    "Gamma",
    "Gumbel",
    "Input",
    "InputError",
    "Interneuron",
    "Kohonen",
    "Law",
    "Leaky",
    "Linear",
    "Link",
    "LiveTrials",
    "LogNormal",
    "Logistic",
    "NeighbourhoodLaw",
    "NetsimError",
    "NetsimWarning",
    "NeuralGas",
    "Neuron",
    "NonlinearLaw",
    "Normal",
    "Outcome",
    "PoissonPulses",
    "PoissonSpikes",
    "Port",
    "Quantizer",
    "RaceResult",
    "RandomCompetitive",
    "Relay",
    "Replay",
    "Scaling",
    "Scripted",
    "SignalFunction",
    "SignalHebbian",
    "Simulation",
    "SimulationError",
    "Source",
    "SpikeTimes",
    "Sweep",
    "Synapse",
    "Teacher",
    "Telegraph",
    "Threshold",
    "ThresholdLinear",
    "ThresholdNeuron",
    "Tolerance",
    "Trace",
    "Trials",
    "Uniform",
    "Win",
    "bam_graph",
    "equip",
    "explain",
    "hebbian_graph",
    "live",
    "load_model",
    "load_study",
    "measures",
    "pattern_field",
    "plots",
    "present",
    "prototype_paths",
    "race_graph",
    "read_graph",
    "read_spikes",
    "read_table",
    "run_scenario",
    "save_model",
    "sweep",
    "theory",
    "tolerance",
    "write_graphml",
]

_LAZY_MODULES = {
    "LVQ": "netsim.estimators.lvq",
    "Quantizer": "netsim.estimators.quantizer",
    "SOM": "netsim.estimators.som",
    "Scaling": "netsim.estimators.scaling",
    "explain": "netsim.explanations.explain",
    "Sweep": "netsim.reports.results",
    "live": "netsim.watch.live",
    "load_model": "netsim.files.models",
    "load_study": "netsim.reports.results",
    "Tolerance": "netsim.reports.results",
    "measures": "netsim.measures",
    "plots": "netsim.plots",
    "prototype_paths": "netsim.explanations.paths",
    "read_graph": "netsim.files.graphs",
    "read_spikes": "netsim.files.spikes",
    "read_table": "netsim.files.tables",
    "sweep": "netsim.reports.results",
    "save_model": "netsim.files.models",
    "theory": "netsim.theory",
    "tolerance": "netsim.reports.results",
    "write_graphml": "netsim.files.graphs.graphml",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"netsim has no attribute {name!r}.{format_suggestion(name, __all__)}")
    module = importlib.import_module(_LAZY_MODULES[name])
    return module if module.__name__ == f"netsim.{name}" else getattr(module, name)


def __dir__() -> list[str]:
    return sorted(__all__)
