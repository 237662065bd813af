"""The Hebbian workload in SimPy, with a process per synapse and the exact step at each flip."""

import math
import random
import statistics
from collections.abc import Callable, Iterator

import simpy
import workloads
from harness import build_parser, iterate_turns, print_result, time_call


class Synapse:
    """A weight that relaxes towards pre * post / decay, which a flip at either end negates."""

    __slots__ = (
        "decay",
        "env",
        "fixed_point",
        "gauss",
        "inbox",
        "last_time",
        "stationary_sd",
        "weight",
    )

    def __init__(
        self, env: simpy.Environment, workload: workloads.Hebbian, product: int, rng: random.Random
    ) -> None:
        self.env = env
        self.gauss = rng.gauss
        self.inbox = simpy.Store(env)
        self.decay = workload.decay
        self.stationary_sd = workload.noise / math.sqrt(2 * workload.decay)
        self.weight = 0.0
        self.fixed_point = product / workload.decay
        self.last_time = 0.0
        env.process(self.process_flips())

    def process_flips(self) -> Iterator[simpy.Event]:
        """Process each flip that arrives in the inbox."""
        while True:
            yield self.inbox.get()
            self.advance()
            self.fixed_point = -self.fixed_point

    def advance(self) -> float:
        """Advance the weight to the current time, and return it."""
        now = self.env.now
        fixed_point = self.fixed_point
        retention = math.exp(self.decay * (self.last_time - now))
        mean = fixed_point + retention * (self.weight - fixed_point)
        self.weight = self.gauss(mean, self.stationary_sd * math.sqrt(1 - retention * retention))
        self.last_time = now
        return self.weight


def run_telegraph(
    env: simpy.Environment, rate: float, links: list[tuple[Callable, float]], rng: random.Random
) -> Iterator[simpy.Event]:
    """Flip at Poisson times of `rate`, and deliver each flip over the (callback, delay) `links`."""
    while True:
        yield env.timeout(rng.expovariate(rate))
        for deliver, delay in links:
            if delay:
                env.timeout(delay).callbacks.append(deliver)
            else:
                deliver(None)


def main() -> None:
    """Time the workload in SimPy."""
    options = build_parser(__doc__, size=100, duration=10.0).parse_args()
    workload = workloads.Hebbian(size=options.size, duration=options.duration)
    for _ in iterate_turns():
        env = simpy.Environment()
        rng = random.Random(1)
        sources, targets = (rng.choices([-1, 1], k=workload.size) for _ in range(2))
        rows = [[Synapse(env, workload, pre * post, rng) for post in targets] for pre in sources]
        for row, delays in zip(rows, workload.draw_delays().tolist(), strict=True):
            links = [(synapse.inbox.put, delay) for synapse, delay in zip(row, delays, strict=True)]
            env.process(run_telegraph(env, workload.rate, links, rng))
        for column in zip(*rows, strict=True):
            links = [(synapse.inbox.put, 0.0) for synapse in column]
            env.process(run_telegraph(env, workload.rate, links, rng))
        _, seconds = time_call(env.run, workload.duration)
        print_result(
            f"SimPy {simpy.__version__}, a process per synapse",
            work=workload.updates,
            unit="updates",
            seconds=seconds,
            variance=statistics.pvariance([synapse.advance() for row in rows for synapse in row]),
        )


if __name__ == "__main__":
    main()
