"""The benchmarks' data and settings, so that netsim and its peers get identical inputs.

scikit-learn is imported only where its data are needed, to keep it out of other start-up times.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

LVQ_PRESENTATIONS = {"digits": 200_000, "letter": 200_000, "synthetic": 20_000}


@dataclass(frozen=True, kw_only=True)
class Hebbian:
    """Two fields of `size` telegraphs, joined all to all, with a fixed delay on each synapse.

        dm = (pre * post - decay * m) dt + noise dB

    The weights start at 0 and end with a variance of 0.22, to within 0.01 at full size.
    """

    size: int = 316
    duration: float = 100.0
    rate: float = 1.0
    decay: float = 1.0
    noise: float = 0.2
    longest_delay: float = 0.5

    @property
    def updates(self) -> float:
        """The expected number of times that a synapse sees a flip at either end."""
        return 2 * self.size**2 * self.rate * self.duration

    def draw_delays(self) -> np.ndarray:
        """Return the delay from source i to target j, at [i, j]."""
        return np.random.default_rng(0).uniform(0, self.longest_delay, (self.size, self.size))


@dataclass(frozen=True, kw_only=True)
class Recurrent:
    """Leaky neurons that emit logistic(x) at Poisson times, over exponentially delayed links.

        dx = (sum of weight * held signal - decay * x) dt + noise dB

    Activations and held signals start at 0. A synapse drops a value older than the one it holds.
    """

    neurons: int = 200
    inputs: int = 20
    rate: float = 5.0
    decay: float = 1.0
    noise: float = 0.1
    mean_delay: float = 0.1

    @property
    def duration(self) -> float:
        """The simulated time of a run, which is shorter for larger networks."""
        return max(2.0, 20_000 / self.neurons)

    def draw_edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return sources, targets and weights of variance 1 / inputs, in order of source."""
        rng = np.random.default_rng(0)
        sources = _draw_other_neurons(self.neurons, self.inputs, rng).ravel()
        order = np.argsort(sources, kind="stable")
        return sources[order], order // self.inputs, rng.normal(0, self.inputs**-0.5, len(order))


@dataclass(frozen=True, kw_only=True)
class Spiking:
    """Leaky integrate-and-fire neurons at about 6 Hz, a fifth of them inhibitory. In ms and mV.

        tau v' = I - v,    tau_synapse I' = -I,    and a spike adds its weight to I

    They rest above the threshold, so they need no input.
    """

    neurons: int = 4000
    outputs: int = 80
    tau: float = 20.0
    tau_synapse: float = 5.0
    threshold: float = -1.0
    reset: float = -11.0
    refractory: float = 5.0

    @property
    def duration(self) -> float:
        """The simulated time of a run in ms, which is shorter for larger networks."""
        return max(150.0, 4e6 / self.neurons)

    def draw_potentials(self) -> np.ndarray:
        """Return the initial potentials, in mV."""
        return np.random.default_rng(1).uniform(self.reset, self.threshold, self.neurons)

    def draw_edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return sources, targets, weights and delays."""
        rng = np.random.default_rng(0)
        sources = np.arange(self.neurons).repeat(self.outputs)
        targets = _draw_other_neurons(self.neurons, self.outputs, rng).ravel()
        weights = np.where(sources < 0.8 * self.neurons, 1.62, -18.0)
        return sources, targets, weights, rng.uniform(0.5, 2.0, len(sources))

    def compute_metrics(self, spikes: int) -> dict:
        """Return the work and the mean firing rate of a run with `spikes` spikes."""
        hertz = 1000 * spikes / self.neurons / self.duration
        return {"work": spikes * self.outputs, "unit": "spikes", "hertz": hertz}


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """One neuron with STDP finds a pattern in its inputs. Times are in ms.

    Half of the inputs repeat the same `slot` a quarter of the time, at no higher rate (Masquelier,
    Guyonneau and Thorpe, 2008; with inputs of constant rate, and a deep reset in place of their
    after-potential). The neuron's equations are those of `Spiking`. A spike pairs only with the
    other side's latest, and only once. Weights stay between 0 and 1.
    """

    seconds: int = 60
    inputs: int = 2000
    slot: float = 50.0
    tau: float = 10.0
    tau_synapse: float = 2.5
    threshold: float = 500 / 4 ** (4 / 3)  # as high as the peak of 500 spikes of weight 1
    reset: float = -2000 / 4 ** (4 / 3)
    weight: float = 0.475
    a_plus: float = 1 / 32
    a_minus: float = 0.85 / 32
    tau_plus: float = 16.8
    tau_minus: float = 33.7

    @property
    def duration(self) -> float:
        """The simulated time of a run, in ms."""
        return 1000.0 * self.seconds

    def draw_pattern_mask(self) -> np.ndarray:
        """Return a mask of the time slots that contain the pattern. No two are adjacent."""
        slots = round(self.duration / self.slot)
        return (np.random.default_rng(1).random(slots) < 0.5) & (np.arange(slots) % 2 == 0)

    def load_trains(self, scratch: Path) -> list[np.ndarray]:
        """Return each input's spike times, cached in `scratch` for whole-script benchmarks."""
        cache = scratch / f"pattern-{self.seconds}.npz"
        if not cache.exists():
            rng = np.random.default_rng(0)
            temporary_path = scratch / f"{os.getpid()}.npz"
            trains = [
                self._draw_train(rng, has_pattern=2 * i < self.inputs) for i in range(self.inputs)
            ]
            np.savez(temporary_path, times=np.concatenate(trains), counts=[*map(len, trains)])
            temporary_path.replace(cache)
        with np.load(cache) as stored:
            return np.split(stored["times"], stored["counts"].cumsum()[:-1])

    def compute_metrics(self, trains: list[np.ndarray], spikes: np.ndarray) -> dict:
        """Return the work, the early firing rate, and the last third's hit and false alarm rates.

        Learning is chaotic: a change of 1e-13 in the initial state can change the hit rate.
        Programs can be compared by the firing rate in the first five seconds, which depression
        already lowers.
        """
        pattern_mask = self.draw_pattern_mask()
        late_spikes = spikes[spikes >= 2 / 3 * self.duration]
        slots = (late_spikes / self.slot).astype(int)
        return {
            "work": sum(map(len, trains)),
            "unit": "spikes",
            "early_hertz": np.count_nonzero(spikes < 5000) / 5,
            "hits": pattern_mask[np.unique(slots)].sum()
            / pattern_mask[2 * len(pattern_mask) // 3 :].sum(),
            "false_alarms": np.mean(~pattern_mask[slots]),
        }

    def _draw_train(self, rng: np.random.Generator, *, has_pattern: bool) -> np.ndarray:
        def draw_poisson_times(hertz: float, duration: float) -> np.ndarray:
            return rng.uniform(0, duration, rng.poisson(hertz * duration / 1000))

        times = draw_poisson_times(54, self.duration)
        pattern_mask = self.draw_pattern_mask()
        if has_pattern:
            copies = self.slot * np.flatnonzero(pattern_mask)[:, None] + draw_poisson_times(
                54, self.slot
            )
            between = times[~pattern_mask[(times / self.slot).astype(int)]]
            times = np.append(between, np.abs(rng.normal(copies, 1.0)))
        return np.sort(np.append(times, draw_poisson_times(10, self.duration)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Race:
    """Unsupervised competitive learning by a race of squared distances, at a constant rate."""

    data: np.ndarray
    prototypes: np.ndarray
    order: np.ndarray
    learning_rate: float = 0.05
    jitter: float = 0.2
    inhibition_delay: float = 0.1
    mean_input_delay: float = 0.0
    input_loss: float = 0.0

    def compute_metrics(self, prototypes: np.ndarray, mean_winners: float) -> dict:
        """Return the work, `mean_winners` and the quantization error of `prototypes`."""
        error = compute_squared_distances(self.data, prototypes).min(axis=1).mean()
        return {
            "work": len(self.order),
            "unit": "samples",
            "mean_winners": mean_winners,
            "quantization_error": float(error),
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class Split:
    """Labelled training and test rows."""

    data: np.ndarray
    labels: np.ndarray
    test_data: np.ndarray
    test_labels: np.ndarray

    def compute_accuracy(self, prototypes: np.ndarray, prototype_labels: np.ndarray) -> float:
        """Return the test accuracy of the nearest-prototype classifier."""
        nearest = compute_squared_distances(self.test_data, prototypes).argmin(axis=1)
        return float(np.mean(prototype_labels[nearest] == self.test_labels))


@dataclass(frozen=True, kw_only=True, eq=False)
class Lvq:
    """LVQ1, with a learning rate that falls linearly to 0."""

    split: Split
    prototypes: np.ndarray
    prototype_labels: np.ndarray
    order: np.ndarray
    learning_rate: float = 0.03

    @staticmethod
    def from_split(split: Split, per_class: int, presentations: int, seed: int = 0) -> "Lvq":
        """Return a workload with `per_class` random rows of each class as its prototypes."""
        rng = np.random.default_rng(seed)
        classes = [np.flatnonzero(split.labels == label) for label in np.unique(split.labels)]
        initial_rows = np.concatenate(
            [rng.choice(rows, per_class, replace=False) for rows in classes]
        )
        return Lvq(
            split=split,
            prototypes=split.data[initial_rows],
            prototype_labels=split.labels[initial_rows],
            order=rng.integers(len(split.data), size=presentations),
        )

    def compute_rates(self) -> np.ndarray:
        """Return the learning rate of each presentation."""
        return np.linspace(self.learning_rate, 0, len(self.order), endpoint=False)

    def compute_accuracy(self, prototypes: np.ndarray) -> float:
        """Return the test accuracy of `prototypes`."""
        return self.split.compute_accuracy(prototypes, self.prototype_labels)


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """LVQ1 by a race on the wine data, for each jitter, inhibition delay and seed.

    A seed holds out a quarter of the rows. They score the weights, and the race's first spikes.
    """

    jitters: tuple[float, ...] = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
    inhibition_delays: tuple[float, ...] = (0.0, 0.25, 1.0, 4.0)
    seeds: int = 50
    per_class: int = 3
    presentations: int = 600
    learning_rate: float = 0.03


def build_race(samples: int = 20_000, **faults: float) -> Race:
    """Return 100 competitors on all the digits, started on distinct rows."""
    data, _ = _load_digits()
    rng = np.random.default_rng(0)
    initial_rows = rng.choice(len(data), 100, replace=False)
    order = rng.integers(len(data), size=samples)
    return Race(data=data, prototypes=data[initial_rows], order=order, **faults)


def build_faulty_race(samples: int = 5000) -> Race:
    """Return the race with an exponential delay and loss on each of its 6,400 input synapses."""
    return build_race(samples, mean_input_delay=0.05, input_loss=0.02)


def build_lvq(name: str, scratch: Path, presentations: int | None = None) -> Lvq:
    """Return "digits" (64 features, 100 prototypes), "letter" (16, 520) or "synthetic" (784, 200).

    Letter needs R and its mlbench package, the first time; it is then kept in `scratch`.
    """
    presentations = presentations or LVQ_PRESENTATIONS[name]
    if name == "digits":
        return Lvq.from_split(_split_stratified(*_load_digits()), 10, presentations)
    data, labels, rows = (
        (*_load_letter(scratch), 16_000) if name == "letter" else (*_generate_clusters(), 10_000)
    )
    split = Split(
        data=data[:rows], labels=labels[:rows], test_data=data[rows:], test_labels=labels[rows:]
    )
    return Lvq.from_split(split, 20, presentations)


def load_wine_data() -> tuple[np.ndarray, np.ndarray]:
    """Return the UCI wine data that comes with scikit-learn, and its labels."""
    from sklearn.datasets import load_wine

    return load_wine(return_X_y=True)


def compute_squared_distances(data: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """Return the squared Euclidean distances, with shape (rows, prototypes)."""
    norms = np.square(data).sum(axis=1, keepdims=True) + np.square(prototypes).sum(axis=1)
    return norms - 2 * data @ prototypes.T


def _draw_other_neurons(neurons: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` distinct other neurons for each neuron, with shape (neurons, count)."""
    steps = np.array([rng.choice(neurons - 1, count, replace=False) for _ in range(neurons)])
    return (np.arange(neurons)[:, None] + 1 + steps) % neurons


def _load_digits() -> tuple[np.ndarray, np.ndarray]:
    """Return the UCI handwritten digits that come with scikit-learn, scaled to [0, 1]."""
    from sklearn.datasets import load_digits

    data, labels = load_digits(return_X_y=True)
    return data / 16, labels


def _load_letter(scratch: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return David Slate's letter recognition data from the UCI repository, unscaled."""
    cache = scratch / "letter.csv"
    if not cache.exists():
        program = (
            'data(LetterRecognition, package = "mlbench");'
            "write.csv(data.matrix(LetterRecognition), row.names = FALSE)"
        )
        scratch.mkdir(parents=True, exist_ok=True)
        temporary_path = scratch / f"{os.getpid()}.partial"
        temporary_path.write_bytes(subprocess.check_output(["Rscript", "-e", program]))
        temporary_path.replace(cache)
    table = np.loadtxt(cache, delimiter=",", skiprows=1)
    return np.ascontiguousarray(table[:, 1:]), table[:, 0].astype(int) - 1


def _generate_clusters() -> tuple[np.ndarray, np.ndarray]:
    """Return ten classes of five 20-dimensional clusters, projected into 784 with unit noise."""
    rng = np.random.default_rng(0)
    rows = 12_000
    clusters = rng.integers(50, size=rows)
    latent = rng.normal(rng.normal(size=(50, 20))[clusters])
    projection = rng.normal(0, 20**-0.5, (20, 784))
    return rng.normal(latent @ projection), clusters % 10


def _split_stratified(data: np.ndarray, labels: np.ndarray) -> Split:
    from sklearn.model_selection import train_test_split

    data, test_data, labels, test_labels = train_test_split(
        data, labels, test_size=0.25, stratify=labels, random_state=0
    )
    return Split(data=data, labels=labels, test_data=test_data, test_labels=test_labels)
