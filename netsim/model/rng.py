"""Counter-based random numbers: each is a pure function of a key and an index.

A key is the hash of a seed and an agent's name, combined with a stream identifier by `^`. Hashes
have 63 bits, so that Python's integers, NumPy's and the compiler's give the same results.
"""

import math
from typing import Any

from netsim.descriptions.distributions import EXPONENTIAL, FIXED, GAMMA, LOG_NORMAL, NORMAL, UNIFORM
from netsim.model.inlining import inline

HASH_MASK = 2**63 - 1
INDEX_MULTIPLIER = 0x1E3779B97F4A7C15
FIRST_MULTIPLIER = 0x3F58476D1CE4E5B9
SECOND_MULTIPLIER = 0x14D049BB133111EB
ULP = 2.0**-52
ZIGGURAT_TAIL_START = 3.6541528853610088  # where the lowest of 256 layers of equal area ends

# Stream identifiers: arbitrary constants that differ in many bits.
DELAY_STREAM = 0x243F6A8885A308D3
LOSS_STREAM = 0x13198A2E03707344
VALUE_NOISE_STREAM = 0x24093822299F31D0
BROWNIAN_STREAM = 0x082EFA98EC4E6C89
PERTURBATION_STREAM = 0x452821E638D01377
JITTER_STREAM = 0x3E5466CF34E90C6C
MISMATCH_STREAM = 0x40AC29B7C97C50DD
PERIOD_STREAM = 0x3F84D5B5B5470917
HOOK_UNIFORM_STREAM = 0x1216D5D98979FB1B
HOOK_EXPONENTIAL_STREAM = 0x51310BA698DFB5AC
HOOK_NORMAL_STREAM = 0x7B54A41DC25A59B5
BRIDGE_STREAM = 0x2FFD72DBD01ADFB7
BATCH_STREAM = 0x38E1AFED6A267E96
CLOCK_STREAM = 0x1B7C2A5E93D4F681
CONTRIBUTION_STREAM = 0x3A7C9045F12C7F99
CROSSING_STREAM = 0x24A19947B3916CF7
REFLECTION_STREAM = 0x0801F2E2858EFC16
ROUNDING_STREAM = 0x636920D871574E69
WRITE_NOISE_STREAM = 0x2458FEA3F4933D7E
GAIN_STREAM = 0x0D95748F728EB658
STUCK_STREAM = 0x718BCD5882154AEE


def hash64(key: Any, index: Any) -> Any:
    """Return 63 random bits, from SplitMix64's finalizer. It also takes arrays of int64."""
    bits = (key ^ (index * INDEX_MULTIPLIER)) & HASH_MASK
    bits = ((bits ^ (bits >> 30)) * FIRST_MULTIPLIER) & HASH_MASK
    bits = ((bits ^ (bits >> 27)) * SECOND_MULTIPLIER) & HASH_MASK
    return bits ^ (bits >> 31)


@inline
def draw_uniform(key: int, index: int) -> float:
    """Return a uniform variate on the open interval (0, 1)."""
    return ((hash64(key, index) >> 11) + 0.5) * ULP


@inline
def draw_exponential(key: int, index: int) -> float:
    """Return an exponential variate with mean 1."""
    return convert_uniform_to_exponential(draw_uniform(key, index))


def convert_uniform_to_exponential(uniform: float) -> float:
    """Return the exponential variate that corresponds to `uniform`."""
    return -math.log(uniform)


@inline
def draw_normal(key: int, index: int) -> float:
    """Return a standard normal variate, by the ziggurat method."""
    return convert_bits_to_normal(hash64(key, index))


@inline
def convert_bits_to_normal(bits: int) -> float:
    """Return the standard normal variate that corresponds to the hash `bits`."""
    value = _get_ziggurat_candidate(bits)
    return value if abs(value) < LAYER_WIDTH[(bits & 255) + 1] else _reject_or_accept(bits)


@inline
def try_draw_normal(key: int, index: int) -> float:
    """Return `draw_normal` for the 99% of draws inside a layer, else NaN. It has no branch."""
    bits = hash64(key, index)
    value = _get_ziggurat_candidate(bits)
    return value if abs(value) < LAYER_WIDTH[(bits & 255) + 1] else math.nan


def _get_ziggurat_candidate(bits: int) -> float:
    return (((bits >> 10) - 2**52) + 0.5) * ULP * LAYER_WIDTH[bits & 255]


def _reject_or_accept(bits: int) -> float:
    """Run the ziggurat's rejection loop, for a candidate near the density's curve."""
    while True:
        layer = bits & 255
        value = _get_ziggurat_candidate(bits)
        if abs(value) < LAYER_WIDTH[layer + 1]:
            return value
        if layer == 0:
            return math.copysign(_draw_normal_tail(bits), value)
        low, high = LAYER_HEIGHT[layer], LAYER_HEIGHT[layer + 1]
        if low + draw_uniform(bits, 1) * (high - low) < math.exp(-0.5 * value * value):
            return value
        bits = hash64(bits, 2)


def _draw_normal_tail(key: int) -> float:
    attempt = 1
    while True:
        excess = draw_exponential(key, 2 * attempt) / ZIGGURAT_TAIL_START
        if 2 * draw_exponential(key, 2 * attempt + 1) > excess * excess:
            return ZIGGURAT_TAIL_START + excess
        attempt += 1


def _draw_gamma(shape: float, key: int) -> float:
    """Return a gamma variate of scale 1. `d` and `x` are as in Marsaglia and Tsang's method."""
    if shape < 1:
        boost = math.exp(-draw_exponential(key, 1) / shape)
        d = shape + 2 / 3
    else:
        boost = 1.0
        d = shape - 1 / 3
    attempt = 1
    while True:
        x = draw_normal(key, 2 * attempt)
        root = 1 + x / math.sqrt(9 * d)
        cube = root * root * root
        if cube > 0:
            uniform = draw_uniform(key, 2 * attempt + 1)
            square = x * x
            if uniform < 1 - 0.0331 * square * square:  # the squeeze, which needs no logarithm
                return d * cube * boost
            if math.log(uniform) < 0.5 * square + d * (1 - cube + math.log(cube)):
                return d * cube * boost
        attempt += 1


def scale_normal(mean: float, sd: float, normal: float) -> float:
    """Return the standard normal variate `normal`, scaled to `mean` and `sd`."""
    return mean + sd * normal


@inline
def draw_sample(family: int, a: float, b: float, key: int, index: int) -> float:
    """Return a variate of the distribution that `family` and its parameters `a`, `b` encode."""
    if family == FIXED:
        return a
    if family == NORMAL:
        return scale_normal(a, b, draw_normal(key, index))
    if family == EXPONENTIAL:
        return a * draw_exponential(key, index)
    if family == UNIFORM:
        return a + b * draw_uniform(key, index)
    if family == GAMMA:
        return b * _draw_gamma(a, hash64(key, index))
    if family == LOG_NORMAL:
        return math.exp(min(a + b * draw_normal(key, index), 700.0))
    return a * math.log(draw_exponential(key, index))  # the negative of a Gumbel variate


def _build_ziggurat() -> tuple[list[float], list[float]]:
    """Return the half-widths and heights of 256 layers of equal area over exp(-x**2 / 2)."""
    start = ZIGGURAT_TAIL_START
    base = math.exp(-0.5 * start**2)
    area = start * base + math.sqrt(math.pi / 2) * math.erfc(start / math.sqrt(2))
    widths = [area / base, start]
    heights = [0.0, base]
    for _ in range(254):
        heights.append(heights[-1] + area / widths[-1])
        widths.append(math.sqrt(-2 * math.log(heights[-1])))
    return [*widths, 0.0], [*heights, 1.0]


LAYER_WIDTH, LAYER_HEIGHT = _build_ziggurat()
