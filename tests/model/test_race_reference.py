"""Races with random faulty links, against a reference implementation in one event loop."""

import heapq
import itertools
import math
from dataclasses import dataclass, field

import numpy as np
import pytest

import netsim as ns

RATE = 0.2
LAWS = {
    name: law(rate=RATE, schedule="constant")
    for name, law in {"ucl": ns.UCL, "dcl": ns.DCL, "lvq1": ns.LVQ1, "lvq2.1": ns.LVQ21}.items()
}


@dataclass
class ReferenceCompetitor:
    label: int
    weights: np.ndarray
    held: np.ndarray
    trial: int = -1
    start_time: float = 0.0
    due_time: float = math.inf
    distance: float = 0.0
    fired_trials: list = field(default_factory=list)
    is_update_pending: bool = False
    labels_by_trial: dict = field(default_factory=dict)
    spikes_by_trial: dict = field(default_factory=dict)


class ReferenceRace:
    """A race over the links of `graph`, each of which has a fixed delay and a loss of 0 or 1."""

    def __init__(self, graph, trials, prototypes, labels, rule, base):
        self.graph = graph
        self.trials = trials
        self.rule = rule
        self.base = base
        self.competitors = [
            ReferenceCompetitor(label, prototype.copy(), 0 * prototype)
            for label, prototype in zip(labels, prototypes, strict=True)
        ]
        self.queue = []
        self.spikes = []
        self.now = 0.0
        self.sequence_numbers = itertools.count()

    def run(self):
        next_trial = 0
        period = self.trials.period
        while True:
            arrival_time = self.queue[0][0] if self.queue else math.inf
            due_time, first = min(
                (competitor.due_time, index) for index, competitor in enumerate(self.competitors)
            )
            if next_trial < len(self.trials) and (
                next_trial * period < min(arrival_time, due_time)
                if period
                else min(arrival_time, due_time) == math.inf
            ):
                self.now = next_trial * period if period else self.now
                self.present_trial(next_trial)
                next_trial += 1
            elif min(arrival_time, due_time) == math.inf:
                return self
            elif arrival_time <= max(due_time, self.now):
                self.deliver_signals(arrival_time)
            else:
                self.fire(first)

    def send(self, source, *message):
        for _, (_, index), link in self.graph.out_edges(source, data="link"):
            if not link.loss:
                heapq.heappush(
                    self.queue,
                    (self.now + link.delay, next(self.sequence_numbers), index, *message),
                )

    def present_trial(self, trial):
        for feature, value in enumerate(self.trials.samples[trial]):
            self.send(("input", feature), trial, feature, value)
        self.send("teacher", trial, "label", self.trials.labels[trial])

    def deliver_signals(self, time):
        self.now = time
        receivers = set()
        while self.queue and self.queue[0][0] == time:
            _, _, index, trial, kind, value = heapq.heappop(self.queue)
            competitor = self.competitors[index]
            receivers.add(index)
            if kind == "spike":
                competitor.spikes_by_trial.setdefault(trial, []).append(value)
                continue
            if kind == "label":
                competitor.labels_by_trial[trial] = value
            else:
                competitor.held[kind] = value
            if trial > competitor.trial:
                competitor.trial = trial
                competitor.start_time = time
                competitor.due_time = time
                competitor.is_update_pending = False
        for index in receivers:
            self.react(index, self.competitors[index])

    def react(self, index, competitor):
        if competitor.due_time < math.inf:
            competitor.distance = np.square(competitor.held - competitor.weights).sum()
            competitor.due_time = competitor.start_time + self.base + competitor.distance
            is_inhibited = len(competitor.spikes_by_trial.get(competitor.trial, [])) > (
                self.rule == "lvq2.1"
            )
            if is_inhibited or max(competitor.spikes_by_trial, default=-1) > competitor.trial:
                competitor.due_time = math.inf
        if (
            competitor.is_update_pending
            and (sign := self.get_update_sign(index, competitor)) is not None
        ):
            competitor.weights += sign * RATE * (competitor.held - competitor.weights)
            competitor.is_update_pending = False

    def fire(self, index):
        competitor = self.competitors[index]
        self.now = max(self.now, competitor.due_time)
        self.spikes.append((self.now, index, competitor.trial))
        competitor.fired_trials.append(competitor.trial)
        competitor.due_time = math.inf
        competitor.is_update_pending = True
        self.send("interneuron", competitor.trial, "spike", (index, competitor.distance))
        self.react(index, competitor)

    def get_update_sign(self, index, competitor):
        """Return the sign of a winner's update, or None while its label or partner is pending."""
        if self.rule in ("ucl", "dcl"):
            return self.rule == "ucl" or competitor.trial - 1 not in competitor.fired_trials
        if (label := competitor.labels_by_trial.get(competitor.trial)) is None:
            return None
        sign = 1 if label == competitor.label else -1
        if self.rule == "lvq1":
            return sign
        for partner, distance in competitor.spikes_by_trial.get(competitor.trial, []):
            if partner != index:
                near, far = sorted([distance, competitor.distance])
                is_split = (self.competitors[partner].label == label) != (sign == 1)
                return sign * (is_split and near / far > 0.7 / 1.3)
        return None


def generate_race(seed, rule):
    rng = np.random.default_rng(seed)
    competitor_count = rng.integers(2, 7)
    feature_count = rng.integers(1, 4)
    period = rng.choice([None, 0.9, 2.5])
    base = rng.choice([0.0, 0.4])
    trials = ns.Trials(
        rng.normal(size=(30, feature_count)), rng.integers(2, size=30), period=period
    )
    prototypes = rng.normal(size=(competitor_count, feature_count))
    labels = np.arange(competitor_count) % 2
    competitor = ns.Competitor(base=base)
    graph = ns.race_graph(trials, prototypes, labels=labels, law=LAWS[rule], competitor=competitor)
    # Some sources use one link for all of their edges, as in the estimators' graphs.
    for source in [
        *(("input", feature) for feature in range(feature_count)),
        "teacher",
        "interneuron",
    ]:
        shared_link = ns.Link(rng.choice([0, 1]) * rng.exponential(0.5)) if seed % 3 else None
        is_mixed = shared_link is None or rng.random() < 0.2
        for edge in graph.out_edges(source):
            edge_link = ns.Link(rng.exponential(0.5), float(rng.random() < 0.1))
            graph.edges[edge]["link"] = edge_link if is_mixed else shared_link
    return graph, ReferenceRace(graph, trials, prototypes, labels, rule, base)


@pytest.mark.parametrize("rule", LAWS)
def test_spikes_and_weights_match_the_reference_loop(rule, engine):
    for seed in range(8 if engine == "agents" else 60):
        graph, reference = generate_race(seed, rule)
        simulation = ns.Simulation(graph, engine=engine)
        spikes = simulation.record_spikes()
        weights = simulation.run().weights()
        actual = [(spike.time, spike.where[1], spike.trial) for spike in spikes]
        np.testing.assert_allclose(
            actual, reference.run().spikes, atol=1e-9, err_msg=f"seed {seed}"
        )
        expected = np.transpose(
            [competitor.weights for competitor in reference.competitors]
        ).ravel()
        assert weights[: expected.size] == pytest.approx(expected, abs=1e-9), seed
