"""The list of fault parameters agrees with the estimators' parameters."""

import dataclasses

import netsim as ns
from netsim.estimators.faults import IDEAL_PARAMETERS, Quantity, select_faults
from netsim.estimators.parameters import RaceParameters

ALGORITHM_PARAMETERS = {
    *("prototypes", "rule", "learning_rate", "schedule", "presentations", "distance"),
    *("conscience", "engine", "random_state", "progress"),
}


def test_every_shared_parameter_is_listed_as_fault_or_belongs_to_algorithm():
    names = {field.name for field in dataclasses.fields(RaceParameters)}
    assert names - ALGORITHM_PARAMETERS == IDEAL_PARAMETERS.keys()


def test_ideal_values_are_the_defaults():
    for model in (ns.LVQ(), ns.Quantizer(), ns.SOM()):
        assert model.get_params().items() >= IDEAL_PARAMETERS.items()


def test_select_faults_omits_auxiliary_parameters():
    expected = ("jitter", "mismatch", "inhibition_delay", "input_delay", "bus_service")
    assert select_faults(Quantity.TIME) == expected
