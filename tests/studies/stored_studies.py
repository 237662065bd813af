"""The studies that are stored in data/studies-*."""

import numpy as np

import netsim as ns

X = np.column_stack([np.sin(np.arange(40.0)).round(3), np.arange(40) % 2])
Y = np.arange(40) % 2
COMMON_OPTIONS = {"seeds": 2, "jobs": 1, "progress": False}


# Stored settings include the names of the swept functions and of the globals that they use.
def product(x, word, seed):
    return {"y": x * (seed + 1) / 8, "letters": len(word)}


def run_function_sweep(out):
    return ns.sweep(product, vary={"x": [1, 2.5], "word": ["a", "bc"]}, out=out, **COMMON_OPTIONS)


def model(**parameters):
    return ns.LVQ(2, presentations=50, input_noise=0.05, **parameters)


def sweep(out, **parameters):
    vary = {"jitter": [0, ns.Gumbel(0.5)], "prototypes": [1, [1, 2]]}
    return ns.sweep(model(**parameters), X, Y, vary=vary, out=out, **COMMON_OPTIONS)


def run_tolerance(out, **parameters):
    faults = {"jitter": [1, 8], "input_delay": [ns.Exponential(2)], "input_noise": [0.05, 2]}
    return ns.tolerance(
        model(**parameters), X, Y, faults=faults, drop=0.1, out=out, **COMMON_OPTIONS
    )


GAIN = 0.5
OFFSETS = {"score": 1.0}


def attenuate(value, power=2):
    return GAIN * value**power


def score_channel(loss=0.0, delay=0.0, seed=0):
    noise = np.random.default_rng(seed).integers(100, size=10)[:4].mean() / 1024
    return {"score": OFFSETS["score"] - attenuate(loss) - delay * (0.25 + noise)}


def run_function_tolerance(out):
    faults = {"loss": (0, 1), "delay": [0.25, 1]}
    return ns.tolerance(score_channel, faults=faults, drop=0.125, out=out, **COMMON_OPTIONS)


def make_linear_activation(parameters):
    return lambda value: parameters["slope"] * value


def apply_activation(activation, seed):
    return sum(activation(value) for value in range(seed + 1) if value == seed)


def run_activation_sweep(out):
    linear_activations = [make_linear_activation({"slope": slope}) for slope in (1, 2)]
    vary = {"activation": [attenuate, *linear_activations]}
    return ns.sweep(apply_activation, vary=vary, out=out, **COMMON_OPTIONS | {"seeds": 4})


STUDIES = {
    "function-sweep": run_function_sweep,
    "function-tolerance": run_function_tolerance,
    "sweep": sweep,
    "tolerance": run_tolerance,
}
"""The function that wrote each stored directory, by its name."""
