"""Transmission from a neuron to a synapse: delay, loss, noise and shared buses."""

from dataclasses import dataclass, fields
from typing import Any

from netsim.descriptions.checks import Description, check_float, check_instance, check_int
from netsim.descriptions.distributions import MAX_TIME, Distribution, check_duration
from netsim.errors import InputError


@dataclass(frozen=True)
class Bursts(Description):
    """Burst loss: runs of consecutive signals are lost, independently on each edge.

    Parameters
    ----------
    share : float, default 0.1
        The fraction of all signals that is lost.
    length : float, default 5
        Mean number of signals in a burst: after each lost signal the burst ends with probability
        ``1 / length``. It must be at least 1, and at least ``share / (1 - share)``.
    """

    share: float = 0.1
    length: float = 5.0

    def __post_init__(self) -> None:
        self._check_field("share", 0, 1)
        self._check_field("length", 1)
        if self.share < 1 and self.share > self.length * (1 - self.share):
            min_length = self.share / (1 - self.share)
            raise InputError(
                f"with share={self.share:g}, Bursts.length must be {min_length:g} or more"
            )


@dataclass(frozen=True, eq=False)
class Bus(Description):
    """A first-in, first-out channel, shared by all links that hold this same object.

    Each signal on each of their edges occupies the bus, and is then subject to the loss and delay
    of its own link.

    Parameters
    ----------
    service : float, default 0.01
        How long one signal occupies the bus, in units of time.
    capacity : int, optional
        A signal is lost if this many others are already queued. By default the queue is unbounded.
    """

    service: float = 0.01
    capacity: int | None = None

    def __post_init__(self) -> None:
        self._check_field("service", 0, MAX_TIME)
        if self.capacity is not None:
            self._set_field("capacity", check_int("Bus.capacity", self.capacity))


def check_loss(name: str, loss: object) -> float | Bursts:
    """Return `loss` if it is a probability or `Bursts`, and else raise `InputError` for `name`."""
    return loss if isinstance(loss, Bursts) else check_float(name, loss, 0, 1)


def encode_loss(loss: float | Bursts) -> tuple[float, float]:
    """Return the fraction of signals lost and the mean burst length, 0 for independent loss."""
    return (loss.share, loss.length) if isinstance(loss, Bursts) else (loss, 0.0)


@dataclass(frozen=True, slots=True)
class Link(Description):
    """How signals are transmitted along an edge. The defaults describe an ideal link.

    Parameters
    ----------
    delay : float or Distribution, default 0
        Transmission time, in units of time. A distribution is sampled for each signal.
    loss : float or Bursts, default 0
        Probability that a signal never arrives.
    noise : float, default 0
        Standard deviation of Gaussian noise that is added to each signal's value.
    drop_overtaken : bool, default True
        Whether to drop a value that was sent before the one that the synapse holds. If false, the
        last value to arrive is held. Spikes and pulses are never dropped.
    bus : Bus, optional
        A shared channel for which the signals queue.
    """

    delay: float | Distribution = 0.0
    loss: float | Bursts = 0.0
    noise: float = 0.0
    drop_overtaken: bool = True
    bus: Bus | None = None

    def __post_init__(self) -> None:
        check_duration("Link.delay", self.delay)
        check_loss("Link.loss", self.loss)
        check_float("Link.noise", self.noise, 0)
        if self.bus is not None:
            check_instance("Link.bus", self.bus, Bus, "Bus(service=0.01)")

    def __setstate__(self, values: list[Any]) -> None:
        # A pickle lists the fields in order, and one from release 0.1.0 ends before `bus`.
        for index, field in enumerate(fields(self)):
            self._set_field(field.name, values[index] if index < len(values) else field.default)
