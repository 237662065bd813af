"""Explain one trial of a fit: its spikes, its inhibition, and its late and lost signals."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils import _safe_indexing, check_array  # both are documented as public

from netsim.descriptions.checks import check_int
from netsim.descriptions.competitive import ALL_COMPETITORS, FIRST
from netsim.estimators.base import RaceEstimator
from netsim.estimators.codebook import Codebook
from netsim.explanations.explanation import Explanation
from netsim.explanations.rerun import FitArguments, check_same_race, restart_fit
from netsim.explanations.trial_log import InhibitionRule, TrialLog
from netsim.simulation.race_result import RaceResult
from netsim.simulation.simulation import Simulation


def explain(
    model: RaceEstimator,
    X: ArrayLike,
    y: ArrayLike | None = None,
    trial: int | None = None,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Explanation:
    """Repeat a fit on a copy of `model`, up to one trial, and describe that trial.

    Parameters
    ----------
    model : LVQ, Quantizer or SOM
        The estimator, fitted or not. It is not modified.
    X, y, order, sample_weight : array-like
        The arguments of `fit`. For a fitted `model` they must be those of its fit.
    trial : int, optional
        The trial's index, from 0. By default, the first trial of the first of these kinds that
        occurs: extra winners with the wrong one first, extra winners, a wrong winner, no winner.
    """
    arguments = FitArguments(X, y, order, sample_weight)
    replica, simulation = restart_fit(model, arguments)
    winner_mode = replica.build_law().winners
    trial_count = arguments.count_trials(replica)
    required_winners = {ALL_COMPETITORS: len(replica.prototypes_), FIRST: 1}.get(winner_mode, 2)
    if trial is None:
        race = getattr(model, "race_", None)
        if race is None:
            race = simulation.run(progress=replica.progress).race()
            replica, simulation = restart_fit(replica, arguments)
        trial = _find_most_anomalous_trial(race, required_winners)
    trial = check_int("trial", trial, 0, trial_count - 1)
    log = _log_trial(simulation.run(trials=trial, progress=replica.progress), trial, trial_count)
    check_same_race(model, simulation, trial + 1)

    sample = check_array(_safe_indexing(X, [log.row]), dtype=np.float64, order="C")
    codebook = _get_codebook_at_first_spike(replica, arguments, log)
    distances = codebook.compute_distances(sample).ravel().tolist()
    label = None
    prototype_labels = [None] * len(distances)
    if is_classifier(replica):
        label = np.ravel(np.asarray(y))[[log.row]].tolist()[0]
        prototype_labels = replica.prototype_labels_.tolist()
    rule = InhibitionRule(winner_mode, [each == label for each in prototype_labels])
    race = simulation.race()
    competitors = [
        log.build_competitor_record(
            index,
            label=prototype_labels[index],
            distance=distance,
            feature_count=replica.n_features_in_,
            slowness=float(race.slowness[index]),
        )
        for index, distance in enumerate(distances)
    ]
    return Explanation(
        trial=trial,
        row=log.row,
        label=label,
        start=log.start_time,
        next_start=log.next_start,
        needed=required_winners,
        wrong_winner=bool(race.wrong[trial]),
        winners=tuple(log.spikes),
        competitors=tuple(competitors),
        signals=tuple(log.iterate_signal_records(rule)),
    )


def _find_most_anomalous_trial(race: RaceResult, required_winners: int) -> int:
    severity = 4 * (race.winners > required_winners) + 2 * race.wrong + (race.winners == 0)
    return int(np.argmax(severity))


def _log_trial(simulation: Simulation, trial: int, trial_count: int) -> TrialLog:
    """Run `simulation` until `trial` has ended, which with a `period` can be many trials later."""
    log = TrialLog(trial)
    events = simulation.log_events()
    for started_count in range(trial + 1, trial_count):
        simulation.run(trials=started_count, progress=False)
        log.add_events(events.drain())
        if log.is_complete:
            log.next_start = float(np.fmin(log.next_start, simulation.now - log.start_time))
            return log
    simulation.run(progress=False)
    log.add_events(events.drain())
    return log


def _get_codebook_at_first_spike(
    model: RaceEstimator, arguments: FitArguments, log: TrialLog
) -> Codebook:
    """Return the codebook at the first spike; noise and earlier trials can change it until then.

    This needs a separate run, because reading a noisy weight changes its path.
    """
    replica, simulation = restart_fit(model, arguments)
    simulation.run(trials=log.trial, progress=replica.progress)
    if log.spikes:
        simulation.run(max(log.first_spike_time, simulation.now), progress=False)
    return replica.get_codebook(simulation)
