"""The state as the rules see it when they run as plain Python."""

import functools
from typing import Any

from netsim.descriptions.competitive import Win
from netsim.descriptions.hooks import (
    READ_ONLY_FIELDS,
    format_read_only_error,
    get_hook_usage,
    get_state_names,
)
from netsim.descriptions.laws import Synapse
from netsim.descriptions.neurons import Cell
from netsim.model.schema import get_variables
from netsim.model.state import State


@functools.cache
def _get_context_class(context_type: type, state_names: tuple[str, ...]) -> type:
    """Return a class with a property for each slot. As when compiled, other names are errors."""

    def make_property(slot: int) -> property:
        return property(
            lambda context: context.slots[slot],
            lambda context, value: context.slots.__setitem__(slot, float(value)),
        )

    fields = tuple(context_type.__annotations__)
    properties = {
        name: make_property(slot) for slot, name in enumerate(state_names) if name not in fields
    }
    return type(context_type.__name__, (), {"__slots__": fields, **properties})


def _make_context(context_type: type, state_names: tuple[str, ...]) -> Any:
    context = _get_context_class(context_type, state_names)()
    context.slots = [0.0] * len(state_names)
    return context


class _GuardedContext:
    """A proxy for the context of `hook` that rejects assignments to read-only fields."""

    def __init__(self, context: Any, hook: str) -> None:
        vars(self).update(_context=context, _hook=hook)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in READ_ONLY_FIELDS[self._hook]:
            raise AttributeError(format_read_only_error(self._hook, name))
        setattr(self._context, name, value)


class _GuardedComponent:
    """A proxy for a component, whose hooks receive a `_GuardedContext`."""

    def __init__(self, component: Any) -> None:
        self._component = component

    def __getattr__(self, name: str) -> Any:
        if name in READ_ONLY_FIELDS:
            return functools.partial(self._call_hook, name)
        return getattr(self._component, name)

    def _call_hook(self, hook: str, *arguments: Any) -> Any:
        context = _GuardedContext(arguments[-1], hook)
        return getattr(self._component, hook)(*arguments[:-1], context)


def _guard_component(component: Any) -> Any:
    """Check at run time only where `check_component` could not see every assignment."""
    return _GuardedComponent(component) if get_hook_usage(component).context_escapes else component


class StateView:
    """A `State` whose arrays are memoryviews, which return Python numbers faster than NumPy."""

    __slots__ = (
        *get_variables(State),
        *("cell_records", "components", "trace_samples", "synapse_records", "win"),
        *("schedule_delivery", "reschedule_timer", "schedule_reaction"),
    )

    def __init__(self, state: State, engine: Any) -> None:
        self.win = _get_context_class(Win, ())()
        self.components = [_guard_component(component) for component in state.components]
        state_names = [get_state_names(component) for component in state.components]
        self.cell_records = [_make_context(Cell, names) for names in state_names]
        self.synapse_records = [_make_context(Synapse, names) for names in state_names]
        self.schedule_delivery = engine.schedule_delivery
        self.schedule_reaction = engine.schedule_reaction
        self.reschedule_timer = engine.reschedule_timer
        for name, value in state.get_scalars().items():
            setattr(self, name, value)
        self.bind_arrays(state)

    def bind_arrays(self, state: State) -> None:
        """Point each memoryview at the present array of `state`."""
        self.trace_samples = state.trace_samples
        for name, array in state.get_arrays().items():
            setattr(self, name, array.data)
