"""Traces, recorded events and their limits."""

import copy

import numpy as np
import pytest
from generated import build_pair

import netsim as ns


def test_a_trace_past_the_limit_is_rejected_and_the_run_can_continue(engine):
    simulation = ns.Simulation(build_pair(), engine=engine)
    simulation.record(every=1e-3)
    with pytest.raises(ns.InputError, match="samples"):
        simulation.run(1e9)
    assert simulation.run(1).now == 1


def test_a_trace_keeps_the_samples_before_a_divergence(engine):
    graph = build_pair(ns.Telegraph(low=1.0), law=ns.SignalHebbian(decay=-5.0))
    simulation = ns.Simulation(graph, engine=engine)
    trace = simulation.record()
    with pytest.raises(ns.SimulationError, match="diverged"):
        simulation.run(500)
    assert trace.values[:100, 0] == pytest.approx(np.expm1(5 * trace.times[:100]) / 5)
    assert not np.isinf(trace.values).any()


def test_a_trace_finer_than_the_clock_is_rejected(engine):
    simulation = ns.Simulation(
        build_pair(ns.Constant(), law=ns.SignalHebbian()), engine=engine
    ).run(1e9)
    with pytest.raises(ns.InputError, match="too fine"):
        simulation.record(every=1e-14)
    assert simulation.run(2e9).weights() == pytest.approx([1])


def test_a_trace_that_exceeds_its_limit_in_mid_run_stays_an_error(engine):
    simulation = ns.Simulation(build_pair(ns.Replay([1e9, 2e9], [1, 2])), engine=engine)
    simulation.record(every=1e-3)
    for _ in range(2):
        with pytest.raises(ns.NetsimError, match="samples"):
            simulation.run()


def test_polling_events_copies_each_row_a_bounded_number_of_times():
    simulation = ns.Simulation(build_pair(ns.SpikeTimes(np.arange(500)), weight=0.0))
    spikes = simulation.record_spikes()
    buffer = spikes._buffer
    copied_row_count = 0
    for step in range(1, 501):
        simulation.run(step)
        assert len(spikes) == step
        if spikes._buffer is not buffer:
            buffer = spikes._buffer
            copied_row_count += step
    assert spikes.times.tolist() == list(range(500))
    assert copied_row_count <= 3 * 500  # the geometric series with ratio 2/3


@pytest.mark.parametrize(
    ("methods", "expected_interval", "expected_count"),
    [
        ([], (0, 100), 50),
        (["stop"], (0, 10), 5),
        (["drain"], (10, 100), 45),
        (["stop", "drain"], (10, 10), 0),
    ],
)
def test_neo_trains_span_the_recorded_interval(methods, expected_interval, expected_count):
    simulation = ns.Simulation(build_pair(ns.SpikeTimes(range(1, 100, 2)), weight=0.0))
    spikes = simulation.record_spikes()
    simulation.run(10)
    for method in methods:
        getattr(spikes, method)()
    simulation.run(100)
    for events in (spikes, copy.deepcopy(spikes)):
        (train,) = events.to_neo()
        assert (float(train.t_start), float(train.t_stop)) == expected_interval
        assert len(train) == expected_count
