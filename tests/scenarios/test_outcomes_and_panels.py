"""Test `Outcome`, `run_scenario`, and the splitting and saving of figures."""

import base64
import io
import re
import sys

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import netsim as ns


def test_outcome_html_embeds_the_figure_and_escapes_names():
    figure, _ = ns.plots.new_figure(size=(2, 1))
    page = ns.Outcome([ns.Comparison("<b>", 1.0, 2.0)], figure)._repr_html_()
    png_bytes = base64.b64decode(re.search('base64,([^"]+)', page)[1])
    assert Image.open(io.BytesIO(png_bytes)).size == (200, 100)
    assert "&lt;b&gt;" in page and "DOES NOT HOLD" in page
    assert "<img" not in ns.Outcome([])._repr_html_()


def test_run_scenario_validates_settings_and_has_no_side_effects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    original_sys_path = list(sys.path)
    outcome = ns.run_scenario("lvq_step", rate=0.2)
    assert outcome["repel: share of the way moved"] == pytest.approx(-0.2)
    assert not list(tmp_path.iterdir()) and sys.path == original_sys_path
    with pytest.raises(ns.InputError, match="Did you mean 'rate'"):
        ns.run_scenario("lvq_step", rat=0.2)


def test_panels_keep_their_colorbars_and_twin_axes_without_modifying_the_figure():
    figure, (matrix_ax, network_ax, twin_ax) = ns.plots.new_figure(1, 3, equation="$x = y$")
    ns.plots.weight_matrix(np.eye(2), title="a", key="of a", ax=matrix_ax)
    ns.plots.weighted_network(nx.path_graph(3), title="b", ax=network_ax)
    twin_ax.twinx().set_ylabel("of c")
    original_bounds = [ax.get_window_extent().bounds for ax in figure.axes]
    panels = ns.plots.panels(figure)
    assert [panel.axes[-1].get_ylabel() for panel in panels] == ["of a", "weight", "of c"]
    for panel in panels:
        panel.draw_without_rendering()
        assert len(panel.axes) == 2 and panel.get_suptitle() == "$x = y$"
        assert panel.axes[0].get_position().width > 0.6
    assert [ax.get_window_extent().bounds for ax in figure.axes] == original_bounds


def test_a_panel_restores_shared_tick_labels_and_fits_its_title():
    figure, _ = ns.plots.new_figure(1, 2, sharey=True, equation="$x$ is long, " * 8)
    panel = ns.plots.panels(figure)[1]
    panel.draw_without_rendering()
    assert panel.axes[0].get_yticklabels()
    assert panel.texts[0].get_window_extent().x0 > 0


def test_plots_accept_axes_properties_and_reject_unknown_keywords():
    points = np.eye(2)
    (ax,) = ns.plots.decision_regions(points, None, points, title="custom", xlim=(-3, 3)).axes
    assert (ax.get_title("left"), ax.get_xlim()) == ("custom", (-3, 3))
    (ax,) = ns.plots.covariance_ellipses(points, [points] * 2, label="line", alpha=0.5).axes
    assert (ax.lines[0].get_label(), ax.lines[0].get_alpha()) == ("line", 0.5)
    with pytest.raises(TypeError, match="titel"):
        ns.plots.weight_matrix(points, titel="custom")


def test_save_figure_expands_the_home_directory_and_creates_parents(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    ns.plots.save_figure(ns.plots.new_figure()[0], "~/slides/one.svg")
    assert "<svg" in (tmp_path / "home/slides/one.svg").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_save_figure_errors_name_the_cause(tmp_path):
    figure, _ = ns.plots.new_figure()
    (tmp_path / "file").touch()
    for argument, name, message in (
        (figure, "one.pfd", "Did you mean '.pdf'"),
        (figure, "file/slides/one.png", "cannot write .*Not a directory"),
        (ns.Outcome([], figure), "one.png", "an outcome's `figure`"),
    ):
        with pytest.raises(ns.InputError, match=message):
            ns.plots.save_figure(argument, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "expected_source"),
    [
        ("prototype_paths", r"ns\.prototype_paths"),
        ("race_timeline", r"ns\.explain"),
        ("u_matrix", r"ns\.SOM"),
        ("sweep_lines", r"ns\.sweep"),
        ("tolerance_border", r"ns\.tolerance"),
        ("panels", "a plot"),
    ],
)
def test_wrong_argument_type_error_names_the_expected_result(name, expected_source):
    with pytest.raises(ns.InputError, match=f"{expected_source}.*not.*LVQ"):
        getattr(ns.plots, name)(ns.LVQ())
