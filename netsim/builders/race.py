"""The builder for a race: winner-take-all by time to first spike."""

import dataclasses
from collections.abc import Hashable, Sequence

import networkx as nx
from numpy.typing import ArrayLike

from netsim.descriptions.checks import check_finite_array, check_indices, check_instance
from netsim.descriptions.device import Device
from netsim.descriptions.laws import Law
from netsim.descriptions.link import Link
from netsim.descriptions.race import Competitor, Input, Interneuron, Teacher, Trials
from netsim.errors import InputError
from netsim.simulation.layered import LayeredGraph, Projection

MAX_SYNAPSES = 20_000_000


def race_graph(
    trials: Trials,
    prototypes: ArrayLike,
    *,
    labels: Sequence[int] | None = None,
    law: Law | None = None,
    competitor: Competitor | None = None,
    input_link: Link | None = None,
    inhibition_link: Link | None = None,
    device: Device | None = None,
    positions: ArrayLike | None = None,
    name: Hashable = None,
) -> nx.DiGraph:
    """Connect inputs to competitors, and competitors to each other through an interneuron.

    The nodes are ("input", i), ("competitor", j), "interneuron", and "teacher" if the trials have
    labels. The inputs' edges come first, feature by feature, so the prototypes of a simulation are
    `sim.weights()[: prototypes.size].reshape(features, -1).T`.

    Parameters
    ----------
    trials : Trials or LiveTrials
        The samples and their order of presentation.
    prototypes : array_like of shape (competitors, features)
        Initial weights, in data units.
    labels : sequence of int, optional
        Each competitor's class index. Required if `trials` has labels; by default all are 0.
    law : Law, optional
        The learning law of every input synapse. By default the weights are fixed.
    competitor : Competitor, optional
        The parameters of all competitors, except for their labels and positions. By default
        `Competitor()`.
    input_link : Link, optional
        The link from each input and, without its noise, from the teacher. By default `Link()`.
    inhibition_link : Link, optional
        The link from the interneuron to each competitor. By default `Link()`.
    device : Device, optional
        Stores the weight of every input synapse. By default weights are stored exactly.
    positions : array_like of shape (competitors, 2), optional
        Each competitor's coordinates on a self-organizing map, in grid steps. By default the
        position of `competitor` is kept.
    name : hashable, optional
        A prefix for every node, as in (name, "input", i) and (name, "interneuron"), so that
        `networkx.compose` can put several races in one graph. By default there is none.

    Returns
    -------
    networkx.DiGraph
        A graph for `Simulation`.
    """
    competitor = competitor or Competitor()
    input_link = input_link or Link()
    check_instance("trials", trials, Trials, "Trials(samples)")
    check_instance("competitor", competitor, Competitor, "Competitor(jitter=0.1)")
    check_instance("input_link", input_link, Link, "Link(delay=0.1)")
    weights = check_finite_array("prototypes", prototypes, 2)
    competitor_count, feature_count = weights.shape
    if not competitor_count or feature_count != trials.samples.shape[1]:
        raise InputError(f"prototypes of shape {weights.shape} do not fit {trials!r}")
    if weights.size > MAX_SYNAPSES:
        raise InputError(f"the race has {weights.size:,} weights; the limit is {MAX_SYNAPSES:,}")
    if labels is None and trials.labels is not None:
        raise InputError("trials has labels, so labels must give the class of each competitor")
    classes = [0] * competitor_count if labels is None else check_indices("labels", labels).tolist()
    if len(classes) != competitor_count:
        raise InputError(f"there are {len(classes)} labels for {competitor_count} prototypes")
    competitor_by_class = {
        label: dataclasses.replace(competitor, label=label) for label in set(classes)
    }
    neurons = [competitor_by_class[label] for label in classes]
    if positions is not None:
        coordinates = check_finite_array("positions", positions, 2).tolist()
        if len(coordinates) != competitor_count:
            raise InputError(
                f"there are {len(coordinates)} positions for {competitor_count} prototypes"
            )
        neurons = [
            dataclasses.replace(neuron, position=position)
            for neuron, position in zip(neurons, coordinates, strict=True)
        ]
    prefix = () if name is None else (name,)
    inputs = [(*prefix, "input", i) for i in range(feature_count)]
    competitors = [(*prefix, "competitor", j) for j in range(competitor_count)]
    interneuron = "interneuron" if name is None else (name, "interneuron")
    teacher = "teacher" if name is None else (name, "teacher")

    graph = LayeredGraph()
    graph.add_nodes_from((node, {"neuron": Input(trials, i)}) for i, node in enumerate(inputs))
    graph.add_nodes_from(
        (node, {"neuron": neuron}) for node, neuron in zip(competitors, neurons, strict=True)
    )
    graph.add_node(interneuron, neuron=Interneuron())
    synapse_attributes: dict[str, object] = {"law": law, "link": input_link}
    if device is not None:
        synapse_attributes["device"] = device
    projections = [
        Projection(inputs, competitors, synapse_attributes, weights.T.copy()),
        Projection(competitors, [interneuron], {}),
        Projection([interneuron], competitors, {"link": inhibition_link or Link()}),
    ]
    if trials.labels is not None:
        graph.add_node(teacher, neuron=Teacher(trials))
        label_link = dataclasses.replace(input_link, noise=0.0)
        projections.append(Projection([teacher], competitors, {"link": label_link}))
    graph.projections = projections
    return graph
