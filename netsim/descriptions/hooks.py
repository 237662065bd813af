"""Determine which hooks a law, neuron or distance defines, and validate them.

A hook is a method that the simulation calls, such as `flow` or `tick`. Its context is the `Cell`,
`Synapse` or `Win` that it receives.
"""

import functools
from dataclasses import fields, is_dataclass
from numbers import Real
from types import FunctionType

from netsim.descriptions.checks import Description, get_parameters
from netsim.descriptions.code import get_method, returns_a_value
from netsim.descriptions.competitive import CompetitiveLaw, Win
from netsim.descriptions.dataflow import HookUsage, analyze_function, analyze_hooks, is_rng
from netsim.descriptions.distances import Distance
from netsim.descriptions.laws import DifferentialLaw, Law, NonlinearLaw, Synapse
from netsim.descriptions.neurons import Cell, Neuron
from netsim.errors import InputError, format_suggestion

MAX_STATE_VARIABLES = 8

_WRITABLE_CELL_FIELDS = {"activation", "memory", "next_tick", "threshold", "current", "rest_until"}
READ_ONLY_FIELDS = {
    "tick": frozenset(Cell.__annotations__) - _WRITABLE_CELL_FIELDS,
    "react": frozenset(Cell.__annotations__) - _WRITABLE_CELL_FIELDS,
    "on_pre": frozenset(Synapse.__annotations__) - {"weight"},
    "on_post": frozenset(Synapse.__annotations__) - {"weight"},
    "gain": frozenset(Win.__annotations__) - {"memory"},
    "reweigh": frozenset(Win.__annotations__),
}
"""For each hook that has a context, the fields that the simulation does not read back."""
_CONTEXT_INDICES = dict.fromkeys(READ_ONLY_FIELDS, 0) | {"reweigh": 3}

_usage_cache: dict[tuple[type, tuple[str, ...]], HookUsage] = {}


def get_hooks(component: object) -> tuple[str, ...]:
    """Return the names of the methods that the model may call on `component`."""
    cls: type = type(component)
    return _get_class_hooks(cls)


@functools.cache
def _get_class_hooks(cls: type) -> tuple[str, ...]:
    if issubclass(cls, Neuron):
        hooks = _get_overrides(cls, Neuron, "tick", "react")
        if not hooks:
            raise _make_missing_hook_error(cls, "tick", "react")
        return (*hooks, *_get_overrides(cls, Neuron, "flow"))
    if issubclass(cls, Distance):
        if cls is not Distance and not _get_overrides(cls, Distance, "term", "finish"):
            raise _make_missing_hook_error(cls, "term", "finish")
        return "term", "finish", "_sum_all"
    hooks = _get_overrides(cls, Law, "on_arrival", "on_pre", "on_post")
    if issubclass(cls, NonlinearLaw):
        if not _get_overrides(cls, NonlinearLaw, "drift"):
            raise _make_missing_hook_error(cls, "drift")
        return (*hooks, "drift")
    if issubclass(cls, CompetitiveLaw):
        if not _get_overrides(cls, CompetitiveLaw, "gain"):
            raise _make_missing_hook_error(cls, "gain")
        if cls.state[:1] == ("relevance",):
            hooks += ("reweigh",)
        elif _get_overrides(cls, CompetitiveLaw, "reweigh"):
            raise InputError(f'{cls.__name__} defines reweigh, so it needs state = ("relevance",)')
        return (*hooks, "flow", "gain", "_jump_all")
    needs_hook = cls is not Law and not issubclass(cls, DifferentialLaw)
    if needs_hook and not hooks and not _get_overrides(cls, Law, "flow"):
        raise _make_missing_hook_error(cls, "flow", "on_arrival", "on_pre", "on_post")
    return (*hooks, "flow", "_flow_all")


def get_state_names(component: object) -> tuple[str, ...]:
    """Return the names of the state variables that the class of `component` declares."""
    return _get_declared_names(component, "state")


def _get_declared_names(component: object, attribute: str) -> tuple[str, ...]:
    names = getattr(type(component), attribute, ())
    if isinstance(names, str):
        return (names,)
    return names if isinstance(names, tuple) else ()  # a numeric field may have the same name


def get_hook_usage(component: object, hooks: tuple[str, ...] | None = None) -> HookUsage:
    """Return what the methods of `component` in `hooks` access, by default all of its hooks."""
    key = type(component), hooks or get_hooks(component)
    usage = _usage_cache.get(key)
    if usage is None or not usage.is_current():
        usage = _usage_cache[key] = analyze_hooks(*key, _CONTEXT_INDICES)
    return usage


def reads_spikes(neuron: Neuron) -> bool | None:
    """Return whether `neuron` reads `cell.spikes`, or None if that is undeclared and unknown."""
    if neuron.reads_spikes is not None:
        return bool(neuron.reads_spikes)
    usage = get_hook_usage(neuron)
    if "spikes" in usage.read_fields:
        return True
    return None if usage.context_escapes else False


def get_time_state(component: Law | Neuron) -> set[str]:
    """Return the names of the variables of `component` that hold points in simulation time."""
    if component.time_state is None:
        return get_hook_usage(component).time_fields
    return set(_get_declared_names(component, "time_state"))


def format_read_only_error(hook: str, field: str) -> str:
    """Return the message for an assignment by `hook` to the read-only `field` of its context."""
    return (
        f"{hook} assigns to {field!r}, which is read-only there. Store the value in a local "
        "variable, or in a variable that the class declares in `state`"
    )


def check_component(component: object) -> None:
    """Raise `InputError` if a user-defined law, neuron or distance cannot behave as written."""
    hooks = get_hooks(component)
    if type(component).__module__.startswith("netsim.") and "signal" not in vars(component):
        return
    _check_defaults(component)
    _check_state(component)
    class_name = type(component).__name__
    for hook in {"on_pre", "on_post"}.intersection(hooks):
        if returns_a_value(getattr(component, hook)):
            raise InputError(f"{class_name}.{hook} must return nothing: write to synapse.weight")
    usage = get_hook_usage(component)
    for hook, field in sorted(usage.written_fields):
        if field in READ_ONLY_FIELDS[hook]:
            raise InputError(f"{class_name}.{format_read_only_error(hook, field)}")
    if getattr(component, "reads_spikes", None) is False and "spikes" in usage.read_fields:
        raise InputError(f"{class_name} declares reads_spikes = False, but reads cell.spikes")
    if _uses_unseeded_rng(component, usage):
        raise InputError(
            f"{class_name} draws random numbers that the seed does not fix. Use its `noise`, a "
            "neuron's cell.uniform in tick, or a law's synapse.uniform or synapse.normal in on_pre"
        )


def _check_state(component: object) -> None:
    class_name = type(component).__name__
    state = get_state_names(component)
    reserved_names = (Cell if isinstance(component, Neuron) else Synapse).__annotations__
    if len(set(state) - set(reserved_names)) != len(state) or len(state) > MAX_STATE_VARIABLES:
        raise InputError(
            f"{class_name}.state must be up to {MAX_STATE_VARIABLES} different new names: {state}"
        )
    if isinstance(component, DifferentialLaw) and state[:2] != DifferentialLaw.state:
        raise InputError(f"{class_name}.state must begin with {DifferentialLaw.state}")
    for name in _get_declared_names(component, "time_state"):
        if name not in (*state, "memory"):
            raise InputError(
                f"{class_name}.time_state has {name!r}, which is not in its state."
                f"{format_suggestion(name, state)}"
            )


def _uses_unseeded_rng(component: object, usage: HookUsage) -> bool:
    """Check the hooks, the attributes that they read, and any signal function in a field."""
    attributes = [getattr(component, name, None) for name in usage.instance_attributes]
    functions = (value for value in attributes if isinstance(value, FunctionType))
    usages = [usage, *map(analyze_function, functions)]
    if any(each.uses_unseeded_rng for each in usages) or any(map(is_rng, attributes)):
        return True
    return any(
        _uses_unseeded_rng(value, get_hook_usage(value, ("of",)))
        for value in get_parameters(component).values()
        if isinstance(value, Description) and get_method(value, "of")
    )


def _check_defaults(component: object) -> None:
    """Reject a class attribute that overrides a field's default without `@dataclass`."""
    for field in fields(component) if is_dataclass(component) else ():
        name = field.name
        class_value = getattr(type(component), name, None)
        if (
            class_value is not field.default
            and isinstance(class_value, Real)
            and class_value != field.default == getattr(component, name)
        ):
            raise InputError(
                f"{type(component).__name__} sets {name} = {class_value!r}, which has no effect. "
                f"Write `{name}: float = {class_value!r}` under "
                "@dataclass(frozen=True, kw_only=True)"
            )


def defines_flow(law: Law) -> bool:
    """Return whether the class of `law` overrides `Law.flow`."""
    return bool(_get_overrides(type(law), Law, "flow"))


def _get_overrides(cls: type, base: type, *names: str) -> tuple[str, ...]:
    return tuple(name for name in names if getattr(cls, name) is not getattr(base, name))


def _make_missing_hook_error(cls: type, *hooks: str) -> InputError:
    hints = "".join(
        format_suggestion(name, hooks) for name in vars(cls) if not name.startswith("_")
    )
    return InputError(f"{cls.__name__} must define {' or '.join(hooks)}.{hints}")
