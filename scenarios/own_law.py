"""Your own law and SimPy process: a synapse tracks a reversing signal."""

import numpy as np

import netsim as ns


class Outstar(ns.Law):
    def flow(self, pre, post):  # dm = pre * (post - m) dt + noise dB
        return pre, pre * post


def reverse(sim, neuron, period):
    while True:
        yield sim.env.timeout(period)
        sim.send(neuron, -sim.signals([neuron])[0])


def scenario(noise=0.2, delay=0.5, period=5.0, synapses=400, seed=0, engine="agents"):
    x, y = [ns.Telegraph(rate=5.0, low=1.0)] * synapses, [ns.Constant(1.0)]  # x repeats a 1
    graph = ns.hebbian_graph(x, y, law=Outstar(noise=noise), link=ns.Link(delay, noise=0.1))
    sim = ns.Simulation(graph, seed, engine)
    sim.env.process(reverse(sim, ("y", 0), period))
    trace = sim.record(every=period / 40)
    sim.run(until=3 * period)

    changes = np.maximum([0, period, 2 * period], delay)
    mean = -np.expm1(-np.maximum(trace.times[:, None] - changes, 0)) @ [1, -2, 2]
    sd = np.sqrt(ns.theory.weight_variance(trace.times, decay=1.0, noise=noise))
    figure, ax = ns.plots.new_figure(equation=r"$dm = S_i\,(S_j - m)\,dt + \sigma\,dB$")
    ns.plots.weight_traces(trace.times, trace.values, mean=mean, sd=sd, ax=ax)
    ax.set_title("The process reverses the target twice")
    low, within = trace.values[80].mean(), 4 * trace.values[80].std() / np.sqrt(synapses)
    return ns.Outcome([ns.Comparison("mean when reversed", low, mean[80], within=within)], figure)


if __name__ == "__main__":
    ns.present(scenario)
