"""`netsim.live`, the live models of graphs, and the notebook viewer."""

import io

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import netsim as ns
from netsim.watch import window
from netsim.watch.graph import GraphModel
from netsim.watch.hebbian import LAW, HebbianModel
from netsim.watch.notebook import NotebookViewer
from netsim.watch.race import RaceModel, RandomCompetitiveModel, make_demo_data

X, INITIAL_PROTOTYPES = make_demo_data()


def equip_leaky_neurons(graph, **settings):
    return ns.equip(graph, neuron=ns.Leaky(noise=0.5), law=ns.SignalHebbian(), **settings)


def test_live_graph_matches_a_plain_simulation():
    graph = ns.hebbian_graph(
        [ns.Telegraph()] * 2, [ns.Telegraph()] * 3, link=ns.Link(ns.Exponential(0.3), 0.1, 0.2)
    )
    viewer = NotebookViewer(GraphModel(graph, seed=4))
    viewer.toggle_pause()
    viewer.advance(5)
    simulation = viewer.model.simulation
    reference = ns.Simulation(graph, seed=4).run(simulation.now)
    assert simulation.now == 20 and simulation.counts == reference.counts
    assert simulation.weights() == pytest.approx(reference.weights(), abs=1e-12)


def test_slider_sets_its_fault_on_every_edge_and_preserves_other_faults():
    graph = nx.MultiDiGraph()
    graph.add_edge("a", "b", link=ns.Link(ns.Exponential(1.0), loss=0.4, noise=0.1))
    graph.add_edge("a", "b", link=ns.Link(ns.Exponential(1.0), loss=0.1, noise=0.3))
    model = GraphModel(equip_leaky_neurons(graph))
    assert model.parameters["loss"].value == 0.25
    for name, value in [("delay", 0), ("delay", 4), ("loss", 0.8)]:
        model.set_parameter(name, value)
    for _ in range(2):
        links = [link for *_, link in model.simulation.graph.edges(data="link")]
        assert links == [ns.Link(ns.Exponential(4.0), 0.8, noise) for noise in (0.1, 0.3)]
        model.restart()


@pytest.mark.parametrize(
    ("probability", "loss"), [(0.5, ns.Bursts(0.5, 3)), (0.875, ns.Bursts(0.875, 8)), (1.0, 1.0)]
)
def test_loss_slider_preserves_bursts(probability, loss):
    model = GraphModel(
        equip_leaky_neurons(nx.DiGraph([(0, 1)]), link=ns.Link(loss=ns.Bursts(0.1, 3)))
    )
    assert model.parameters["loss"].value == 0.1
    model.set_parameter("loss", probability)
    assert model.simulation.graph.edges[0, 1]["link"].loss == loss


def test_weight_axis_grows_with_the_weights_and_resets_on_restart():
    viewer = NotebookViewer(GraphModel(ns.hebbian_graph([ns.Constant(5.0)], [ns.Constant(1.0)])))
    viewer.toggle_pause()
    viewer.advance(0.5)
    assert not viewer.is_paused
    assert viewer.model.simulation.weights() == pytest.approx(5 * (1 - np.exp(-2)))
    assert viewer.figure.axes[2].get_ylim()[1] > 4.4
    viewer.restart()
    assert viewer.figure.axes[2].get_ylim() == (-1, 1)


def test_weight_axis_shrinks_once_a_peak_has_scrolled_out():
    graph = ns.hebbian_graph([ns.Constant(0.5)], [ns.Constant(1.0)])
    nx.set_edge_attributes(graph, 100.0, "weight")
    viewer = NotebookViewer(GraphModel(graph), speed=100)
    viewer.toggle_pause()
    viewer.advance(1)
    assert viewer.figure.axes[2].get_ylim()[1] >= 100
    viewer.advance(1)
    assert viewer.figure.axes[2].get_ylim() == (-1, 1)


def test_prototype_outside_the_plot_gets_an_arrow_in_its_direction():
    initial_prototypes = np.array([[0.0, 0.0], [50.0, 0.0], [0.0, -1e6]])
    viewer = NotebookViewer(RaceModel(ns.Quantizer(initial_prototypes), X))
    ax = viewer.figure.axes[2]
    (arrows,) = ax.collections
    assert arrows.Umask.tolist() == [True, False, False]
    assert np.c_[arrows.U, arrows.V][1:] == pytest.approx(np.array([[1, 0], [0, -1]]), abs=0.02)
    assert all(ax.viewLim.contains(*point) for point in arrows.get_offsets())
    assert "Arrows: 2 prototypes outside the plot" in [text.get_text() for text in ax.texts]


def test_live_accepts_a_table(monkeypatch):
    live_models = []
    monkeypatch.setattr(
        window, "show_window", lambda live_model, speed: live_models.append(live_model)
    )
    table = ns.read_table("iris")
    ns.live(ns.LVQ(1, presentations=20), table)
    ns.live(ns.LVQ(1, presentations=20), table.X, table.y)
    from_table, from_arrays = (live_model.simulation.run().weights() for live_model in live_models)
    assert np.array_equal(from_table, from_arrays)


def test_prototypes_merge_as_the_prompt_in_section_5_of_the_chapter_says(monkeypatch):
    viewers = []
    monkeypatch.setattr(
        window, "show_window", lambda *arguments: viewers.append(NotebookViewer(*arguments))
    )
    ns.live("competitive", speed=15)
    (viewer,) = viewers
    noise_slider = viewer.sliders["brownian_noise"]
    viewer.toggle_pause()
    noise_slider.value = noise_slider.max
    viewer.advance(3)
    noise_slider.value = 0
    viewer.sliders["inhibition_delay"].value = viewer.sliders["inhibition_delay"].max
    viewer.advance(8)
    assert "3 prototypes merged" in viewer.model.format_status()
    noise_slider.value = noise_slider.max
    viewer.advance(1)
    assert "merged" not in viewer.model.format_status()


@pytest.mark.parametrize(
    "graph",
    [
        equip_leaky_neurons(nx.DiGraph([("$a^$", "$a^$"), ("", "_b")])),
        equip_leaky_neurons(nx.DiGraph((k, k + 100) for k in range(100))),
        ns.race_graph(
            ns.Trials(X, np.zeros(450, int)), INITIAL_PROTOTYPES, labels=[0, 1, 2], law=ns.LVQ1()
        ),
        ns.bam_graph(np.eye(3), x=1.0),
    ],
)
def test_every_control_works_on_unusual_graphs(graph):
    viewer = NotebookViewer(GraphModel(graph))
    for slider in viewer.sliders.values():
        slider.value = slider.max / 10
    for name in ("Step", "Restart", "Pause"):
        viewer.buttons[name].click()
    viewer.advance(1)
    assert viewer.error is None and viewer.model.simulation.now == 4
    assert all(
        parameter.value == parameter.maximum / 10 for parameter in viewer.model.parameters.values()
    )


def test_spike_is_displayed_for_one_frame():
    model = GraphModel(ns.hebbian_graph([ns.SpikeTimes([0.5])], [ns.LIF()], law=ns.STDP()))
    model.advance(1)
    assert model.activity.neuron_states["x", 0] == "spike"
    model.advance(1)
    assert ("x", 0) not in model.activity.neuron_states


def test_random_competitive_law_moves_the_winner_in_continuous_time():
    samples = np.ones((2, 1))
    initial_prototypes = np.array([[0.0], [-5.0]])
    model = RandomCompetitiveModel(
        ns.Quantizer(initial_prototypes, learning_rate=0.5, presentations=3), samples
    )
    model.set_parameter("brownian_noise", 0)
    assert model.simulation.run().weights()[:2] == pytest.approx([1 - np.exp(-1.5), -5])


def test_losers_diffuse_under_the_brownian_slider():
    initial_prototypes = np.r_[[[0.0, 0.0]], np.full((50, 2), 9.0)]
    model = RandomCompetitiveModel(
        ns.Quantizer(initial_prototypes, learning_rate=0.1, presentations=3), X
    )
    model.set_parameter("brownian_noise", 0.05)
    simulation = model.simulation.run()
    displacements = simulation.weights()[: initial_prototypes.size].reshape(2, -1)[:, 1:] - 9
    expected = 0.05**2 * simulation.now
    assert np.mean(displacements**2) == pytest.approx(
        expected, rel=4 * np.sqrt(2 / displacements.size)
    )


def test_brownian_slider_gives_the_stationary_variance():
    model = HebbianModel()
    weights = []
    model.set_parameter("loss", 1.0)  # Only the noise then drives the weights.
    model.set_parameter("brownian_noise", 1.5)
    model.restart()
    for _ in range(25):
        model.advance(3 / LAW.decay)
        weights.extend(model.simulation.weights())
    expected = 1.5**2 / (2 * LAW.decay)
    relative_error = np.sqrt(2 / len(weights))
    assert np.mean(np.square(weights)) == pytest.approx(expected, rel=4 * relative_error)


def test_browser_timer_requests_frames_until_a_view_is_removed():
    viewer = NotebookViewer(GraphModel(equip_leaky_neurons(nx.path_graph(3))))
    viewer.timer._view_count = 1
    first_frame = viewer.image.value
    assert viewer.buttons["Pause"].description == "Run" and not viewer.timer.playing
    viewer.buttons["Pause"].click()
    viewer.timer.value += 1
    assert viewer.timer.playing and viewer.model.simulation.now > 0
    assert viewer.image.value != first_frame and Image.open(io.BytesIO(first_frame)).width == 1024
    viewer.timer._view_count = 2  # A reload adds a view, and does not remove the old one.
    assert not viewer.is_paused and viewer.timer.playing
    viewer.timer._view_count = 1
    assert viewer.is_paused and not viewer.timer.playing


def test_live_opens_a_window_for_a_data_frame_outside_a_notebook(monkeypatch):
    import pandas as pd

    live_models = []
    monkeypatch.setattr(window, "show_window", lambda model, speed: live_models.append(model))
    ns.live(ns.LVQ(1), pd.DataFrame(X, columns=["a", "b"]), ["p", "q", "r"] * 150)
    viewer = NotebookViewer(*live_models)
    viewer.step()
    assert "trial 0 begins" in viewer.caption


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hebian"], "Did you mean 'hebbian'"),
        ([ns.LVQ()], "requires X"),
        (["race", X], "only valid with an estimator"),
        ([nx.path_graph(3, nx.DiGraph)], "needs a neuron"),
        ([nx.complete_graph(101, nx.DiGraph)], "1 to 10,000 edges, not 10,100"),
        ([ns.Simulation(ns.bam_graph(np.eye(2)))], "a name, a graph or an estimator"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, message):
    with pytest.raises(ns.InputError, match=message):
        ns.live(*arguments)
