"""The compiled entry point of each variant, and the registration of all that it calls."""

import functools
from collections.abc import Iterator
from typing import Any

from numba import from_dtype, types

import netsim.model
from netsim.engines.fused import event_loop, fast_paths, queue
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths import shared_drift
from netsim.engines.fused.jit.cache import compile_cached, copy_with_globals
from netsim.engines.fused.jit.hooks import CELL, COMPONENT, SYNAPSE, WIN
from netsim.engines.fused.jit.linking import import_submodules, register_functions
from netsim.engines.fused.jit.structs import (
    MaskedPointer,
    Pointer,
    RecordField,
    add_methods,
    make_caster,
    make_struct_type,
)
from netsim.engines.fused.queue import heap, scheduler
from netsim.engines.fused.variants import VARIANTS, Variant
from netsim.model.schema import get_record_dtype, get_variables
from netsim.model.state import State
from netsim.model.synapses import integration

COMPILED_PACKAGES = netsim.model, queue, fast_paths
REPLACEMENTS = {integration.step_input_weights: shared_drift.step_input_weights}


def _iterate_variable_types() -> Iterator[tuple[str, types.Type]]:
    record_dtype: Any = get_record_dtype(State)
    yield "records", Pointer(types.uint8)
    for name, variable in get_variables(CompiledState).items():
        element_type = from_dtype(variable.dtype)
        if variable.in_record:
            offset = record_dtype.fields[name][1]
            yield name, RecordField(element_type, offset, record_dtype.itemsize)
        elif variable.is_broadcastable:
            yield name, MaskedPointer(element_type)
            yield f"{name}_mask", types.int64
        else:
            yield name, element_type if variable.dimension is None else Pointer(element_type)


STATE_FIELDS = dict(_iterate_variable_types()) | {
    "components": Pointer(COMPONENT),
    "trace_samples": Pointer(Pointer(types.float64)),
    "cell_records": Pointer(CELL),
    "synapse_records": Pointer(SYNAPSE),
    "win": WIN,
}
# Each variant has its own type, so that it gets its own compiled copy of each function.
STRUCTS = {variant: make_struct_type(f"State_{variant.name}", STATE_FIELDS) for variant in VARIANTS}
STATE_STRUCT = STRUCTS[VARIANTS[-1]]
cast_to_state = make_caster(STATE_STRUCT)


def run_kernel(address: int, job: int, first: int, stop: int, time: float) -> int:
    """Call `run_job` on the state at `address`."""
    return event_loop.run_job(cast_to_state(address), job, first, stop, time)


@functools.cache
def _register_functions() -> None:
    omitted = {STRUCTS[variant]: variant.omitted_functions for variant in VARIANTS}
    register_functions(event_loop, omitted, REPLACEMENTS)
    for package in COMPILED_PACKAGES:
        for module in import_submodules(package):
            register_functions(module, omitted, REPLACEMENTS)
    methods: dict[str, Any] = {
        "schedule_delivery": heap.schedule_delivery,
        "schedule_reaction": scheduler.schedule_reaction,
        "reschedule_timer": scheduler.reschedule_timer,
    }
    for struct in STRUCTS.values():
        add_methods(struct, methods, forceinline=True)


@functools.cache
def compile_kernel(variant: Variant) -> Any:
    """Return `run_kernel` compiled for `variant`, from the disk cache if possible."""
    _register_functions()
    caster = make_caster(STRUCTS[variant])
    return compile_cached(
        copy_with_globals(run_kernel, f"run_{variant.name}", cast_to_state=caster),
        "int64(int64, int64, int64, int64, float64)",
        f"netsim: compiling the fused engine for {variant.name}, once for each install.",
        nogil=True,
    )
