"""Lay out the laws of synapses, and reject those that could have no effect on their edge."""

from netsim.arrays import Array, take_with_default
from netsim.descriptions.code import uses_argument
from netsim.descriptions.hooks import defines_flow, get_hook_usage, get_hooks, get_state_names
from netsim.descriptions.laws import DifferentialLaw, Law, NonlinearLaw
from netsim.model.enums import EdgeType
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.components import map_components, read_float_parameter
from netsim.simulation.layout.network import Network

# The positions of the two signals among the arguments of `Law.flow`.
PRE_ARGUMENT = 1
POST_ARGUMENT = 2


def lay_out_laws(state: State, network: Network) -> None:
    """Fill in each law's flags and parameters, and mark the neurons with continuous weights."""
    for index, component in enumerate(state.components):
        state.slot_count[index] = len(get_state_names(component))
        if isinstance(component, Law):
            _lay_out_law(state, index, component)
    state.weight_noise_amplitude = map_components(
        state, state.law, lambda law: read_float_parameter(law, "noise"), default=0.0
    )
    if (state.law == NONE).all():
        return
    has_arrival_hook = state.has_on_arrival_hook | state.has_on_pre_hook
    acts_on_arrival = take_with_default(has_arrival_hook, state.law) != 0
    is_continuous = take_with_default(state.has_continuous_dynamics, state.law) != 0
    is_continuous |= state.weight_noise_amplitude > 0
    is_continuous |= acts_on_arrival & (state.edge_type != EdgeType.SPIKE)
    state.has_continuous_weights[state.target[is_continuous]] = 1
    _check_law_edges(state, network, acts_on_arrival)


def _lay_out_law(state: State, index: int, law: Law) -> None:
    hooks = get_hooks(law)
    is_continuous = defines_flow(law) or isinstance(law, NonlinearLaw | DifferentialLaw)
    state.has_continuous_dynamics[index] = is_continuous
    state.has_on_arrival_hook[index] = "on_arrival" in hooks
    state.has_on_pre_hook[index] = "on_pre" in hooks
    state.has_on_post_hook[index] = "on_post" in hooks
    state.uses_random_draws[index] = get_hook_usage(law).may_access("uniform", "normal")
    if isinstance(law, NonlinearLaw):
        state.is_nonlinear[index] = 1
        state.tolerance[index] = read_float_parameter(law, "tolerance", minimum=1e-14)
        state.max_substep[index] = read_float_parameter(law, "step", minimum=1e-300)
    if isinstance(law, DifferentialLaw):
        state.coupling[index] = law.coupling
        state.filter_rate[index] = law.filter_rate


def _check_law_edges(state: State, network: Network, acts_on_arrival: Array) -> None:
    """Raise `InputError` if a law depends on a kind of signal that its edge never has."""
    is_spike = state.edge_type == EdgeType.SPIKE
    is_inhibition = is_spike & (state.in_race[state.target] != 0)
    network.check_edges(
        (state.law != NONE) & (is_inhibition | (state.edge_type == EdgeType.LABEL)),
        "a race's label and inhibition edges cannot have a law",
    )
    has_spiking_target = network.spiking[state.target]
    network.check_edges(
        (take_with_default(state.has_on_post_hook, state.law) != 0) & ~has_spiking_target,
        "its law waits for spikes that its target never sends",
    )
    if not network.spiking.any():
        return
    reads_pre = map_components(state, state.law, lambda law: _reads_signal(law, PRE_ARGUMENT))
    network.check_edges(
        is_spike & ~acts_on_arrival & reads_pre,
        "its law needs a held value, and a spike is never held. Use STDP, or PoissonPulses",
    )
    reads_post = map_components(state, state.law, lambda law: _reads_signal(law, POST_ARGUMENT))
    network.check_edges(
        has_spiking_target & reads_post,
        "its law needs the target's signal, but that sends spikes. Use STDP, or define on_post",
    )


def _reads_signal(law: Law, argument: int) -> bool:
    """Return whether the dynamics of `law` use the signal at the position `argument` of `flow`."""
    if isinstance(law, NonlinearLaw):
        return uses_argument(type(law).drift, argument + 1)  # `drift` takes the weight first
    return isinstance(law, DifferentialLaw) or uses_argument(type(law).flow, argument)
