"""Array parameters are isolated from later edits, and keep their time scale."""

import neo
import numpy as np
import pandas as pd
import pytest

import netsim as ns


def test_descriptions_are_isolated_from_later_edits_of_a_data_frame():
    frame = pd.DataFrame({"time": [1.0, 2.0], "value": [1.0, 1.0]})
    neuron = ns.Replay(frame.time, frame.value)
    trials = ns.Trials(frame[["value"]])
    frame.loc[:, "value"] = 5.0
    assert neuron.values.tolist() == trials.samples.ravel().tolist() == [1.0, 1.0]


def test_read_only_memory_is_not_copied(tmp_path):
    np.save(tmp_path / "samples.npy", np.eye(3))
    owner = np.eye(3)
    owner.flags.writeable = False
    for samples in (owner, owner[1:], np.load(tmp_path / "samples.npy", mmap_mode="r")):
        assert np.shares_memory(ns.Trials(samples).samples, samples)


def test_fit_does_not_copy_the_samples():
    samples = np.random.default_rng(0).normal(size=(20, 2))

    class Inspecting(ns.Quantizer):
        def finish(self, simulation):
            self.shares_memory = np.shares_memory(simulation._races[0].samples, samples)
            return self

    assert Inspecting(2, engine="agents").fit(samples).shares_memory


@pytest.mark.parametrize(
    "build", [ns.SpikeTimes, ns.Empirical, lambda times: ns.Replay(times, [1.0])]
)
def test_times_in_a_unit_other_than_milliseconds_are_rejected(build):
    train = neo.SpikeTrain([0.01], 1, units="s")
    for times in (train, list(train), np.array([10], "timedelta64[us]")):
        with pytest.raises(ns.InputError, match="has the unit"):
            build(times)
    assert ns.SpikeTimes(train.rescale("ms")).times.tolist() == [10.0]
