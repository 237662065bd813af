"""Learning laws that act in continuous time or at spikes. Equation numbers are Kosko's."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from netsim.descriptions.checks import Description, NonNegative, Positive, Range, check_choice

PAIRINGS = "all", "nearest", "reduced"


class Synapse:
    """The context that `Law.on_pre` and `Law.on_post` receive.

    A hook may assign `weight` and each variable in the law's `state`. The rest is read-only.

    Attributes
    ----------
    time : float
        The simulation time of the event.
    weight : float
        The present weight.
    pre : float
        The arriving value; in `on_post`, the held value.
    post : float
        The target's signal, which is 0 if the target sends spikes.
    uniform : float
        A seeded draw from (0, 1), new at each event.
    normal : float
        An independent standard normal draw.
    """

    time: float
    weight: float
    pre: float
    post: float
    uniform: float
    normal: float
    slots: Any  # internal: the storage of the `state` variables


@dataclass(frozen=True, kw_only=True)
class Law(Description):
    """Base class of learning laws that are linear in the weight m, and so integrated exactly.

        dm = (drive - decay * m) dt + noise dB

    A subclass defines any of `flow`, `on_arrival`, `on_pre` and `on_post`, which may depend only on
    their arguments and the law's fields.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    """

    noise: NonNegative = 0.0

    state: ClassVar[tuple[str, ...]] = ()
    """The names of up to eight state variables of each synapse, which start at 0."""
    time_state: ClassVar[tuple[str, ...] | None] = None
    """The variables that hold points in time, which `Simulation.graph` makes relative.

    None infers them: those that a hook assigns `time`, or `time` plus an offset.
    """

    def flow(self, pre: float, post: float) -> tuple[float, float]:
        """Return the coefficients of the weight's equation while the signals are constant.

        Parameters
        ----------
        pre : float
            The last value that arrived over the link.
        post : float
            The target's signal.

        Returns
        -------
        decay : float
            The decay rate, per unit of time.
        drive : float
            The constant term, in weight per unit of time.
        """
        return 0.0, 0.0

    def on_arrival(self, weight: float, pre: float, post: float) -> float:
        """Return the weight just after `pre` arrives, given the target's signal `post`."""
        return weight

    def on_pre(self, synapse: Synapse) -> None:
        """Update `synapse` at an arrival. A spike was already delivered with the old weight."""

    def on_post(self, synapse: Synapse) -> None:
        """Update `synapse` at a spike of the target."""

    def _flow_all(self, pre: Any, post: Any, decay: Any, drive: Any, count: int) -> None:
        # This loop is compiled together with `flow`, so that it can be vectorized.
        for index in range(count):
            decay[index], drive[index] = self.flow(pre[index], post[index])


@dataclass(frozen=True, kw_only=True)
class NonlinearLaw(Law):
    """Base class of the general noisy law (4-94), for any function f.

        dm = f(m, pre, post) dt + noise dB

    A subclass defines f as `drift`. There is no exact solution, so the weight is integrated along
    the linearization of f, in adaptive sub-steps.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    step : float, default 0.01
        Maximum length of a sub-step, in units of time.
    tolerance : float, default 1e-4
        Maximum linearization error of a sub-step, relative to the weight's magnitude.
    """

    step: Positive = 0.01
    tolerance: Annotated[float, Range(1e-14, 1)] = 1e-4

    def drift(self, weight: float, pre: float, post: float) -> float:
        """Return f(weight, pre, post): the weight's change per unit of time, without noise."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class DifferentialLaw(Law):
    """Base class of laws that also depend on the signals' velocities, integrated exactly.

        dm = (drive - decay * m + coupling * pre' * post') dt + noise dB

    Velocities are pulse-coded. The synapse low-pass filters each held signal x into S, starting
    from S = 0, and the velocity is S' = filter_rate * (x - S).

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    coupling : float, default 1
        Factor on the product of the two signal velocities.
    filter_rate : float, default 1
        Rate of the low-pass filter that estimates each velocity, per unit of time.
    """

    coupling: float = 1.0
    filter_rate: Positive = 1.0
    state = "smooth_pre", "smooth_post"


@dataclass(frozen=True, kw_only=True)
class SignalHebbian(Law):
    """Correlate two signals and forget at a constant rate (4-92).

        dm = (pre * post - decay * m) dt + noise dB

    Under constant signals m settles about pre * post / decay, with variance
    noise**2 / (2 * decay).

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    decay : float, default 1
        Decay rate, per unit of time. A negative value makes the weight grow without bound.
    """

    decay: float = 1.0

    def flow(self, pre: float, post: float) -> tuple[float, float]:
        """Return `decay` and the drive ``pre * post``."""
        return self.decay, pre * post


@dataclass(frozen=True, kw_only=True)
class DifferentialHebbian(DifferentialLaw):
    """Correlate the velocities of two signals, not their levels. See `DifferentialLaw`.

        dm = (coupling * pre' * post' - decay * m) dt + noise dB

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    coupling : float, default 1
        Factor on the product of the two signal velocities.
    filter_rate : float, default 1
        Rate of the low-pass filter that estimates each velocity, per unit of time.
    decay : float, default 1
        Decay rate, per unit of time.
    """

    decay: float = 1.0

    def flow(self, pre: float, post: float) -> tuple[float, float]:
        """Return `decay` and a drive of 0."""
        return self.decay, 0.0


@dataclass(frozen=True, kw_only=True)
class RandomCompetitive(Law):
    """Move the weight towards the input while the target's win signal is on.

        dm = rate * post * (pre - m) dt + noise dB

    The noise is not gated by `post`, so the weights of losers diffuse too. If the inputs send S(x)
    (see `Trials.signal`) this is the random competitive law; if they send x itself, the random
    linear competitive law.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    rate : float, default 1
        Learning rate, per unit of time.
    """

    rate: NonNegative = 1.0

    def flow(self, pre: float, post: float) -> tuple[float, float]:
        """Return the decay ``rate * post`` and the drive ``rate * post * pre``."""
        return self.rate * post, self.rate * post * pre


@dataclass(frozen=True, kw_only=True)
class STDP(Law):
    """Spike-timing-dependent plasticity.

    If the target fires a time t after an arrival,

        m += a_plus * exp(-t / tau_plus) for t >= 0, and else m -= a_minus * exp(t / tau_minus)

    To bound the weight, put a `Device` on the edge.

    Parameters
    ----------
    noise : float, default 0
        Brownian amplitude: it adds ``noise**2`` to the weight's variance per unit of time.
    a_plus, a_minus : float, default 0.01 and 0.0105
        Amplitudes of potentiation and depression, in units of weight.
    tau_plus, tau_minus : float, default 20
        Time constants of potentiation and depression, in units of time.
    pairing : {"all", "nearest", "reduced"}, default "all"
        Which spike pairs count. "nearest" pairs a spike only with the other side's latest spike,
        and "reduced" does so only if no spike of its own side came between them.
    """

    a_plus: float = 0.01
    a_minus: float = 0.0105
    tau_plus: Positive = 20.0
    tau_minus: Positive = 20.0
    pairing: str = "all"
    state = "pre_trace", "post_trace", "pre_time", "post_time"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("STDP.pairing", self.pairing, PAIRINGS)

    @property
    def accumulates_traces(self) -> bool:
        """Whether a spike adds 1 to its side's trace, instead of setting it to 1."""
        return self.pairing == "all"

    @property
    def resets_opposite_trace(self) -> bool:
        """Whether a spike sets the other side's trace to 0."""
        return self.pairing == "reduced"

    def on_pre(self, synapse: Any) -> None:
        """Depress the weight by the postsynaptic trace, and update the presynaptic trace."""
        if synapse.post_trace:
            synapse.weight -= self.a_minus * self.compute_post_trace(synapse)
        synapse.pre_trace = 1.0 + (
            self.compute_pre_trace(synapse) if self.accumulates_traces else 0.0
        )
        synapse.pre_time = synapse.time
        if self.resets_opposite_trace:
            synapse.post_trace = 0.0

    def on_post(self, synapse: Any) -> None:
        """Potentiate the weight by the presynaptic trace, and update the postsynaptic trace."""
        if synapse.pre_trace:
            synapse.weight += self.a_plus * self.compute_pre_trace(synapse)
        synapse.post_trace = 1.0 + (
            self.compute_post_trace(synapse) if self.accumulates_traces else 0.0
        )
        synapse.post_time = synapse.time
        if self.resets_opposite_trace:
            synapse.pre_trace = 0.0

    def compute_pre_trace(self, synapse: Any) -> float:
        """Return the presynaptic trace, decayed to `synapse.time`."""
        age = max(synapse.time - synapse.pre_time, 0.0)
        return synapse.pre_trace * math.exp(-age / self.tau_plus)

    def compute_post_trace(self, synapse: Any) -> float:
        """Return the postsynaptic trace, decayed to `synapse.time`."""
        age = max(synapse.time - synapse.post_time, 0.0)
        return synapse.post_trace * math.exp(-age / self.tau_minus)
