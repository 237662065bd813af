"""SIGINT, and access from other threads, during a run."""

import signal
import subprocess
import sys
import threading
import time

import pytest
from generated import build_pair

import netsim as ns


def test_access_from_another_thread_during_a_run_raises(engine):
    simulation = ns.Simulation(build_pair(law=ns.SignalHebbian()), engine=engine)
    errors = []

    def read_weights():
        try:
            simulation.weights()
        except ns.SimulationError as error:
            errors.append(str(error))

    def start_reader():
        yield simulation.env.timeout(1)
        reader = threading.Thread(target=read_weights)
        reader.start()
        reader.join()

    simulation.env.process(start_reader())
    assert simulation.run(2).now == 2
    assert len(errors) == 1
    assert "another thread" in errors[0]


LONG_RUN_SCRIPT = """
import networkx as nx, netsim as ns
graph = nx.complete_graph(100, nx.DiGraph)
nx.set_node_attributes(graph, ns.{neuron}(), "neuron")
nx.set_edge_attributes(graph, ns.SignalHebbian(noise=0.2), "law")
sim = ns.Simulation(graph, engine="fused").run(1)
try:
    print(flush=True)
    sim.run(1e12)
except KeyboardInterrupt:
    print(flush=True)
    uninterrupted = ns.Simulation(graph, engine="fused").run(sim.now + 1)
    print(sim.now > 1, (sim.run(sim.now + 1).weights() == uninterrupted.weights()).all())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("neuron", ["Telegraph", "Leaky"])
def test_sigint_stops_a_compiled_run_that_can_then_resume(neuron):
    command = [sys.executable, "-c", LONG_RUN_SCRIPT.format(neuron=neuron)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(0.4)
            child.send_signal(signal.SIGINT)
            signal_time = time.monotonic()
            child.stdout.readline()
            assert time.monotonic() - signal_time < 1
            assert child.stdout.read().split() == ["True", "True"]
        finally:
            child.kill()
