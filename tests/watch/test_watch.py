"""`netsim watch`, the live models of races, and the window viewer."""

import os
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.backend_bases import KeyEvent, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial.distance import pdist

import netsim as ns
from netsim.cli import main
from netsim.watch.hebbian import FLIP_RATE, LAW, HebbianModel
from netsim.watch.race import RaceModel, make_demo_data
from netsim.watch.viewer import FIGURE_SIZE, Viewer

X, INITIAL_PROTOTYPES = make_demo_data()


def build_race_model(**settings):
    return RaceModel(
        ns.Quantizer(INITIAL_PROTOTYPES, learning_rate=0.1, schedule="constant", **settings), X
    )


def create_viewer(model):
    return Viewer(model, FigureCanvasAgg(Figure(FIGURE_SIZE, 20)).figure)


def get_prototypes(model):
    return model.simulation.weights()[: INITIAL_PROTOTYPES.size].reshape(2, -1).T


def click_widget(viewer, widget, x_fraction=0.5):
    canvas = viewer.figure.canvas
    position = widget.ax.transAxes.transform((x_fraction, 0.5))
    for name in ("button_press_event", "button_release_event"):
        canvas.callbacks.process(name, MouseEvent(name, canvas, *position, button=1))


def press_key(viewer, key):
    canvas = viewer.figure.canvas
    canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", canvas, key))


def invoke_watch(*arguments):
    return CliRunner().invoke(main, ["watch", *map(str, arguments)])


def test_dragging_the_inhibition_delay_up_merges_the_prototypes():
    viewer = create_viewer(build_race_model(jitter=0.05, inhibition_delay=0.3))
    viewer.advance(10)
    assert pdist(get_prototypes(viewer.model)).min() > 1.3  # The clusters are 1.73 apart.
    click_widget(viewer, viewer.sliders["inhibition_delay"], x_fraction=0.95)
    viewer.advance(25)
    assert pdist(get_prototypes(viewer.model)).max() < 0.01
    assert "3 prototypes merged" in viewer.model.format_status()
    click_widget(viewer, viewer.buttons["Restart"])
    assert np.array_equal(get_prototypes(viewer.model), INITIAL_PROTOTYPES)
    assert viewer.model.parameters["inhibition_delay"].value > 2.5


@pytest.mark.parametrize(
    "extra_faults",
    [{}, {"period": 1.5}, {"burst_length": 4}, {"bus_service": 0.05}, {"bits": 5}],
    ids=str,
)
def test_advancing_and_stepping_match_a_plain_fit(extra_faults):
    faults = {"jitter": 0.1, "inhibition_delay": ns.Exponential(0.5), "inhibition_loss": 0.1}
    faults |= {"input_delay": 0.2, "input_loss": 0.1, "input_noise": 0.1, **extra_faults}
    estimator = ns.Quantizer(INITIAL_PROTOTYPES, presentations=30, engine="agents", **faults)
    model = RaceModel(estimator, X)
    while not model.is_finished:
        model.advance(0.7)
        for _ in range(5):
            model.step()
        assert len(model.activity.in_flight_signals) == model.simulation.counts.in_flight
    simulation = estimator.start(X).run()
    assert np.array_equal(get_prototypes(model), estimator.read_prototypes(simulation))


def test_each_slider_changes_its_own_links():
    labels = np.repeat([0, 1, 2], 150)
    model = RaceModel(ns.LVQ(1, inhibition_delay=ns.Uniform(0.1, 0.3)), X, labels)
    values = {"inhibition_delay": 0.4, "inhibition_loss": 0.5, "input_delay": 0.6}
    for name, value in (values | {"input_loss": 0.7, "input_noise": 0.2}).items():
        model.set_parameter(name, value)
    edges = model.simulation.graph.edges
    competitor = ("competitor", 2)
    inhibition = edges["interneuron", competitor]["link"]
    assert (inhibition.delay.low, inhibition.delay.high) == pytest.approx((0.2, 0.6))
    assert inhibition.loss == 0.5
    assert edges[("input", 1), competitor]["link"] == ns.Link(0.6, 0.7, 0.2)
    assert edges["teacher", competitor]["link"] == ns.Link(0.6, 0.7)


def test_jitter_slider_gives_the_theoretical_wrong_winner_rate():
    samples = np.array([[-1.0], [1.0]])
    initial_prototypes = np.array([[-0.05], [0.05]])
    model = RaceModel(ns.Quantizer(initial_prototypes, learning_rate=0, presentations=600), samples)
    model.set_parameter("jitter", 0.3)
    result = model.simulation.run().race()
    expected = ns.theory.win_probabilities([0, 0.2], jitter=0.3)[1]
    standard_error = np.sqrt(expected * (1 - expected) / 600)
    assert result.wrong_winner_rate == pytest.approx(expected, abs=4 * standard_error)
    assert result.late_spikes == 0


def test_delay_and_loss_sliders_give_the_theoretical_correlation():
    model = HebbianModel()
    weights = []
    model.set_parameter("delay", 1.0)
    model.set_parameter("loss", 0.2)
    for _ in range(42):
        model.advance(3 / LAW.decay)  # Three time constants decorrelate the samples.
        weights.append(LAW.decay * model.simulation.weights().reshape(3, 3).diagonal())
    stationary_weights = np.ravel(weights[2:])
    expected = ns.theory.link_correlation(rate=FLIP_RATE, delay=1.0, loss=0.2)
    assert stationary_weights.mean() == pytest.approx(
        expected, abs=4 * stationary_weights.std() / np.sqrt(stationary_weights.size)
    )


def test_pause_stops_time_and_step_processes_one_event():
    viewer = create_viewer(build_race_model(input_delay=0.5))
    press_key(viewer, " ")
    viewer.advance(1)
    assert viewer.model.simulation.now == 0
    captions = []
    for _ in range(4):
        press_key(viewer, "right")
        captions.append(viewer.caption)
    assert "trial 0 begins" in captions[0] and "sends 6 signals" in captions[0]
    assert captions[1] == "At time 0.5: a signal from input 0 reaches competitor 0."
    click_widget(viewer, viewer.buttons["Pause"])
    viewer.advance(1)
    assert viewer.model.simulation.now > 0.5


def test_signal_progress_is_the_elapsed_fraction_of_its_delay():
    model = build_race_model(input_delay=2.0)
    model.simulation.run(0.5)
    model.advance(0)
    assert [sent.compute_progress(0.5) for sent in model.activity.in_flight_signals.values()] == [
        0.25
    ] * 6


def test_failed_simulation_shows_its_error_and_can_be_restarted():
    viewer = create_viewer(
        RaceModel(ns.Quantizer(INITIAL_PROTOTYPES + 3, learning_rate=1e308, schedule="constant"), X)
    )
    viewer.advance(3)
    assert viewer.is_paused and viewer.caption.startswith("Stopped: ")
    viewer.sliders["jitter"].set_val(0.1)
    viewer.restart()
    assert not viewer.is_paused and viewer.model.parameters["jitter"].value == 0.1


@pytest.mark.parametrize(
    "arguments",
    [
        "iris --drag input-delay=2",
        "--hebbian",
        "wine --competitive",
        "iris --shape 2x3",
        "--rule som",
    ],
)
def test_save_writes_an_animation(tmp_path, arguments):
    result = invoke_watch(
        *arguments.split(), "--save", tmp_path / "animation.gif", "--seconds", 0.4
    )
    assert result.exit_code == 0, result.output
    with Image.open(tmp_path / "animation.gif") as animation:
        assert (animation.n_frames, animation.size) == (4, (960, 540))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--save animation.mp4", "must end in .gif"),
        ("--save animation.gif --seconds 1e6", "seconds must be a number from 0.1 to 120"),
        ("--save animation.gif --speed 0", "speed must be"),
        ("--save animation.gif --drag jiter=0.1", "Did you mean 'jitter'"),
        ("--save animation.gif --drag input-loss=2", "input_loss must be a number from 0 to 1"),
        ("--save animation.gif --drag jitter", "SLIDER=VALUE"),
        ("--drag jitter=0.1", "add --save"),
        ("--jitter -1", "jitter must be"),
        ("--engine fused", "can only be agents"),
        ("--hebbian --jitter 0", "--jitter has no meaning with --hebbian"),
        ("--hebbian --competitive", "--competitive has no meaning with --hebbian"),
        ("--competitive --rule dcl", "--rule has no meaning with --competitive"),
        ("--hebbian iris", "omit DATA"),
        ("--label kind", "--label has no meaning without DATA"),
    ],
)
def test_invalid_options_are_rejected(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = invoke_watch(*arguments.split())
    assert result.exit_code == 1 and message in result.output
    assert not list(tmp_path.iterdir())


def test_error_without_a_display_suggests_save():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    result = invoke_watch("--hebbian")
    assert result.exit_code == 1
    assert "cannot open a window" in result.output and "--save" in result.output


@pytest.fixture
def display_environment():
    if not (shutil.which("Xvfb") and shutil.which("xdotool") and find_spec("_tkinter")):
        pytest.skip("needs Xvfb, xdotool and tkinter")
    options = ["-displayfd", "1", "-screen", "0", "1280x720x24", "-dpi", "96", "-nolisten", "tcp"]
    with subprocess.Popen(["Xvfb", *options], stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


# Runs `netsim watch`, and prints each status line.
STATUS_PRINTING_SCRIPT = """
from netsim.cli import main
from netsim.watch.race import RaceModel

format_status = RaceModel.format_status
RaceModel.format_status = lambda race: print(line := format_status(race), flush=True) or line
main(["watch", "--speed", "40", "--presentations", "3000"])
"""


def test_dragging_a_slider_in_a_real_window_merges_the_prototypes(display_environment):
    def run_xdotool(*arguments):
        subprocess.run(
            ["xdotool", *map(str, arguments)], env=display_environment, check=True, timeout=60
        )

    def wait_for_line(expected_text):
        for line in process.stdout:
            if expected_text in line or "Trial 2,999" in line:
                return line
        return process.stderr.read()

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", STATUS_PRINTING_SCRIPT]
    environment = display_environment | {"MPLBACKEND": "TkAgg"}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            assert "1.0 winners" in wait_for_line("In the last 50")
            run_xdotool("mousemove", 178, 536, "mousedown", 1, "mousemove", 330, 536, "mouseup", 1)
            assert "3 prototypes merged" in wait_for_line("3 prototypes merged")
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == "" and process.returncode == 0
        finally:
            process.kill()
