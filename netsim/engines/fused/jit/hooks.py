"""The calling convention by which compiled rules call a hook of a law, neuron or distance.

A description becomes a block of slots: the addresses of its compiled hooks, then its parameters.
The rules call through those addresses, so a new law does not recompile the engine.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from netsim.descriptions.competitive import Win
from netsim.descriptions.laws import Synapse
from netsim.descriptions.neurons import Cell
from netsim.engines.fused.jit.structs import (
    Pointer,
    Struct,
    add_methods,
    get_slot_pointer,
    make_struct_type,
)

NUMBER_TYPES = {float: types.float64, int: types.int64, bool: types.boolean}


def _make_context_struct(cls: type) -> Struct:
    fields = {
        name: NUMBER_TYPES.get(annotation, FLOATS)
        for name, annotation in cls.__annotations__.items()
    }
    return Struct(cls.__name__, fields)


FLOAT = types.float64
INT = types.int64
FLOAT_PAIR = types.UniTuple(FLOAT, 2)
FLOATS = Pointer(FLOAT)
FLAGS = Pointer(types.uint8)
CELL = _make_context_struct(Cell)
SYNAPSE = _make_context_struct(Synapse)
WIN = _make_context_struct(Win)
SIGNATURES = {
    name: return_type(INT, types.Tuple(arguments))
    for name, (return_type, arguments) in {
        "flow": (FLOAT_PAIR, [FLOAT, FLOAT]),
        "drift": (FLOAT, [FLOAT, FLOAT, FLOAT]),
        "on_arrival": (FLOAT, [FLOAT, FLOAT, FLOAT]),
        "on_pre": (types.none, [SYNAPSE]),
        "on_post": (types.none, [SYNAPSE]),
        "gain": (FLOAT, [WIN]),
        "reweigh": (FLOAT, [FLOAT, FLOAT, FLOAT, WIN]),
        "term": (FLOAT, [FLOAT, FLOAT]),
        "finish": (FLOAT, [FLOAT]),
        "_sum_all": (FLOAT, [FLOATS, FLOATS, FLOATS, INT, INT, INT, INT]),
        "tick": (FLOAT_PAIR, [CELL]),
        "react": (FLOAT, [CELL]),
        "_flow_all": (types.none, [FLOATS, FLOATS, FLOATS, FLOATS, INT]),
        "_jump_all": (types.none, [FLOATS, FLOATS, FLAGS, INT, INT, FLOAT, FLOATS]),
    }.items()
}
"""Each hook takes the address of its block, and a tuple of arguments."""

COMPONENT = make_struct_type("Component", {})


def _prevent_merged_load(builder: Any, pair: Any) -> Any:
    """Keep two loads apart: one wide load of two narrow stores would stall store forwarding."""
    for index in range(2):
        number = builder.extract_value(pair, index)
        fence = builder.module.declare_intrinsic("llvm.arithmetic.fence", [number.type])
        pair = builder.insert_value(pair, builder.call(fence, [number]), index)
    return pair


def _make_hook_caller(name: str) -> Callable[..., Any]:
    hook = SIGNATURES[name]
    slot_index = list(SIGNATURES).index(name)

    @intrinsic
    def call(typing_context: Any, component: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            # numba's own calling convention, unlike a cfunc, passes exceptions on.
            convention = context.call_conv
            function_type = convention.get_function_type(hook.return_type, hook.args)
            address = builder.load(get_slot_pointer(context, builder, values[0], slot_index, INT))
            function = builder.inttoptr(address, function_type.as_pointer())
            block = builder.ptrtoint(values[0], context.get_value_type(INT))
            status, result = convention.call_function(
                builder, function, hook.return_type, hook.args, [block, values[1]]
            )
            with builder.if_then(status.is_error, likely=False):
                convention.return_status_propagate(builder, status)
            return (
                _prevent_merged_load(builder, result) if hook.return_type == FLOAT_PAIR else result
            )

        return hook.return_type(COMPONENT, hook.args[1]), generate

    by_arity: dict[int, Callable[..., Any]] = {  # numba's methods cannot take *arguments
        1: lambda component, a: call(component, (a,)),
        2: lambda component, a, b: call(component, (a, b)),
        3: lambda component, a, b, c: call(component, (a, b, c)),
        4: lambda component, a, b, c, d: call(component, (a, b, c, d)),
        5: lambda component, a, b, c, d, e: call(component, (a, b, c, d, e)),
        7: lambda component, a, b, c, d, e, f, g: call(component, (a, b, c, d, e, f, g)),
    }
    return by_arity[len(hook.args[1])]


add_methods(COMPONENT, {name: _make_hook_caller(name) for name in SIGNATURES}, forceinline=True)
