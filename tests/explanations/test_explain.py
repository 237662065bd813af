"""`explain` and `prototype_paths`, and the plots of their results."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import netsim as ns
from netsim.explanations.paths import Paths

pytestmark = pytest.mark.filterwarnings("ignore::netsim.NetsimWarning")

RNG = np.random.default_rng(0)
Y = np.arange(60) % 3
X = RNG.normal(size=(60, 3)) + 1.5 * np.eye(3)[Y]
FAULTS = {
    "jitter": 0.4,
    "inhibition_delay": ns.Exponential(0.8),
    "inhibition_loss": 0.15,
    "input_delay": ns.Exponential(0.3),
    "input_loss": 0.15,
}


def create_1d_quantizer(**parameters):
    """Return a quantizer with squared distances of 1, 1.44 and 9 from the sample 0."""
    return ns.Quantizer(np.array([[1.0], [-1.2], [3.0]]), presentations=1, **parameters)


def render_figure(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    return figure.axes[0]


def test_explanation_matches_analytic_trial(engine):
    model = create_1d_quantizer(input_delay=0.25, inhibition_delay=0.5, engine=engine)
    explanation = ns.explain(model, [[0.0]], trial=0)
    first, second, third = explanation.competitors
    assert (explanation.winners, explanation.learners, explanation.nearest) == ((0, 1), (0, 1), 0)
    assert explanation.several_winners and not explanation.wrong_winner
    assert [first.ended, second.ended, third.ended] == pytest.approx([1.25, 1.69, 1.75])
    assert (third.outcome, third.inhibited_by, third.margin) == ("inhibited", 0, 7.5)
    (late,) = explanation.mishaps
    assert (late.kind, late.source, late.target, late.fate) == ("inhibition", 0, 1, "late")
    assert late.late_by == pytest.approx(0.06)
    for text in ("2 winners", "inhibited by 0 at 1.75, with 7.5 to go", "came 0.06 too late"):
        assert text in str(explanation)
    assert not hasattr(model, "prototypes_")


def test_explanation_follows_trial_that_overlaps_later_trials(engine):
    model = create_1d_quantizer(input_delay=5.0, period=2.0, inhibition_delay=0.25, engine=engine)
    explanation = ns.explain(model, [[0.0], [10.0]], trial=0, order=[0, 1, 1, 1, 1, 1])
    assert (explanation.winners, explanation.next_start) == ((0,), 2.0)
    assert [competitor.ended for competitor in explanation.competitors] == [6.0, 6.25, 6.25]
    explanation = ns.explain(model, [[0.0], [10.0]], trial=1, order=[0, 1, 1, 1, 1, 1])
    assert explanation.verdict == "no winner"
    assert {(each.outcome, each.ended) for each in explanation.competitors} == {("cut short", 7.0)}


def test_lost_signals_are_reported():
    explanation = ns.explain(create_1d_quantizer(input_loss=1.0), [[0.0]])
    assert {competitor.outcome for competitor in explanation.competitors} == {"no ramp"}
    assert [(each.fate, each.target) for each in explanation.mishaps] == [
        ("lost", j) for j in range(3)
    ]
    assert "input 0 to competitor 2 was lost" in str(explanation)
    render_figure(ns.plots.race_timeline(explanation))


@pytest.mark.parametrize("period", [None, 7.0, ns.Exponential(4.0)])
@pytest.mark.parametrize("rule", ["lvq1", "lvq2.1", "glvq"])
def test_explanations_agree_with_the_fit(rule, period):
    model = ns.LVQ(2, rule=rule, presentations=14, period=period, weight_noise=0.1, **FAULTS)
    race = model.fit(X, Y).race_
    explanations = [ns.explain(model, X, Y, trial=trial) for trial in range(14)]
    assert [len(explanation.winners) for explanation in explanations] == race.winners.tolist()
    assert [[*explanation.winners, -1][0] for explanation in explanations] == race.first.tolist()
    competitors = [
        competitor for explanation in explanations for competitor in explanation.competitors
    ]
    assert (
        sum(each.stale > 0 for each in competitors if each.outcome == "fired") == race.stale_spikes
    )
    for explanation in explanations:
        if explanation.winners:
            assert explanation.wrong_winner == (explanation.winners[0] != explanation.nearest)
        for competitor in explanation.competitors:
            failed_signals = [
                each for each in explanation.mishaps if each.target == competitor.number
            ]
            if not math.isnan(competitor.ended):
                assert competitor.stale == sum(each.kind == "input" for each in failed_signals)
            if competitor.outcome == "inhibited" and competitor.inhibited_by is not None:
                assert explanation.competitors[competitor.inhibited_by].ended <= competitor.ended
            if rule == "lvq1" and competitor.outcome == "fired":
                assert (competitor.gain is None) == any(
                    each.kind == "label" for each in failed_signals
                )
                if competitor.number != explanation.winners[0]:
                    assert any(each.kind == "inhibition" for each in failed_signals)
    assert str(ns.explain(clone(model).set_params(engine="agents"), X, Y, 13)) == str(
        explanations[13]
    )


def test_reported_gains_match_prototype_updates():
    model = ns.LVQ(2, presentations=10, jitter=0.5, inhibition_delay=1.0)
    path = ns.prototype_paths(model, X, Y).prototypes
    for trial in range(10):
        explanation = ns.explain(model, X, Y, trial)
        gains = np.array([[competitor.gain or 0.0] for competitor in explanation.competitors])
        assert path[trial + 1] == pytest.approx(
            path[trial] + gains * (X[explanation.row] - path[trial])
        )


def test_default_trial_is_most_anomalous():
    model = ns.LVQ(2, presentations=300, jitter=0.2, inhibition_delay=0.1)
    explanation = ns.explain(model, X, Y)
    assert explanation.several_winners and explanation.wrong_winner
    assert ns.explain(model.fit(X, Y), X, Y).trial == explanation.trial


def test_fit_without_fixed_seed_is_reproduced():
    frame = pd.DataFrame(X, columns=list("abc"), index=range(60, 0, -1))
    names = pd.Series(Y) + 7
    model = ns.LVQ(presentations=50, random_state=None, **FAULTS).fit(frame, names)
    assert np.array_equal(ns.prototype_paths(model, frame, names).prototypes[-1], model.prototypes_)
    explanation = ns.explain(model, frame, names, trial=49)
    assert (len(explanation.winners), explanation.label) == (
        model.race_.winners[49],
        7 + Y[explanation.row],
    )


@pytest.mark.parametrize("inspect_fit", [ns.explain, ns.prototype_paths])
def test_data_other_than_that_of_fit_is_rejected(inspect_fit):
    model = ns.LVQ(presentations=60).fit(X, Y, order=np.arange(60))
    for arguments in ((2 * X, Y), (X, Y)):
        with pytest.raises(ns.InputError, match="not the race that fitted"):
            inspect_fit(model, *arguments)
    with pytest.raises(ns.InputError, match="partial_fit"):
        inspect_fit(model.partial_fit(X, Y), X, Y, order=np.arange(60))


@pytest.mark.parametrize("trial", [-1, 1, 0.5])
def test_invalid_trial_index_is_rejected(trial):
    with pytest.raises(ns.InputError, match="trial must be an integer from 0 to 0"):
        ns.explain(create_1d_quantizer(), [[0.0]], trial=trial)


def test_coarse_time_resolution_is_reported():
    explanation = ns.explain(
        create_1d_quantizer(learning_rate=0), [[1e9], [0.0]], trial=1, order=[0, 1]
    )
    assert explanation.winners == (0,) and "rounded" in str(explanation)


@pytest.mark.parametrize("period", [None, 6.0])
def test_paths_run_from_initial_to_fitted_prototypes(engine, period):
    model = ns.LVQ(3, presentations=80, period=period, engine=engine, **FAULTS).fit(X, Y)
    paths = ns.prototype_paths(model, X, Y, snapshots=12)
    assert paths.prototypes.shape == (12, 9, 3)
    assert paths.presentations[[0, -1]].tolist() == [0, 80]
    assert (np.diff(paths.presentations) > 0).all()
    assert np.array_equal(paths.prototypes[[0, -1]], [model.initial_prototypes_, model.prototypes_])


def test_timeline_draws_spikes_at_their_times():
    ax = render_figure(
        ns.plots.race_timeline(ns.explain(create_1d_quantizer(inhibition_delay=0.5), [[0.0]]))
    )
    marks = [(line.get_label(), line.get_xdata()[0]) for line in ax.lines]
    assert [time for name, time in marks if name == "spike"] == pytest.approx([1, 1.44])
    assert [time for name, time in marks if name in ("too late", "inhibition")] == [1.5, 1.5]


@pytest.mark.parametrize("features", [1, 2, 3])
def test_plots_accept_any_feature_count_and_labels(features):
    data = X[:, :features]
    names = np.array([r"$\nope$", "_hidden", "c"])[Y]
    model = ns.LVQ(presentations=30, **FAULTS).fit(data, names)
    ax = render_figure(
        ns.plots.prototype_paths(ns.prototype_paths(model, data, names), data, names)
    )
    assert len(ax.get_legend().texts) == 5
    render_figure(
        ns.plots.decision_regions(model.prototypes_, model.prototype_labels_, data, names)
    )
    render_figure(ns.plots.race_timeline(ns.explain(model, data, names)))


def test_plot_subsamples_large_table():
    data = np.random.default_rng(1).normal(size=(100_000, 3))
    paths = Paths(np.array([0, 1]), data[:4].reshape(2, 2, 3))
    ax = ns.plots.prototype_paths(paths, data).axes[0]
    assert max(len(line.get_xdata()) for line in ax.lines) == 2000


def test_decision_boundary_is_perpendicular_bisector():
    ax = ns.plots.decision_regions([[0, 0], [1, 1]], None, X[:, :2]).axes[0]
    boundary = ax.collections[0].get_paths()[0].vertices
    assert boundary.sum(axis=1) == pytest.approx(1, abs=0.02)


def test_ellipse_has_given_mahalanobis_radius():
    covariance = np.array([[2.0, 1.2], [1.2, 1.0]])
    (line,) = ns.plots.covariance_ellipses([[3, 4]], [covariance], deviations=2).axes[0].lines
    offsets = line.get_xydata()[:-1] - [3, 4]
    assert (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1) == pytest.approx(4)


def test_learning_curve_ends_at_model_score():
    for model, y in (ns.LVQ(presentations=50), Y), (ns.Quantizer(presentations=50), None):
        paths = ns.prototype_paths(model.fit(X, y), X, y, snapshots=5)
        (line,) = ns.plots.learning_curves({"fit": paths}, X, y).axes[0].lines
        assert line.get_ydata()[-1] == pytest.approx(abs(model.score(X, y)))
