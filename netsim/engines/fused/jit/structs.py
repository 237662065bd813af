"""numba types for raw memory that is accessed by name: `state.now`, `law.flow(pre, post)`.

Passing a hundred arrays to each rule would spend the run on copying and reference counting. So a
struct is one pointer to 8-byte slots, and an array is one pointer to its elements. Indices are not
checked here; they are when the same rules run on `agents`.
"""

import ctypes
import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.core.typing.templates import infer_global as infer_function
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
)

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class Pointer(types.Type):
    """A pointer to elements. Integers of any width are read as int64."""

    def __init__(self, storage_type: types.Type) -> None:
        self.storage_type = storage_type
        self.value_type = types.int64 if isinstance(storage_type, types.Integer) else storage_type
        super().__init__(f"Pointer({storage_type})")


class RecordField(Pointer):
    """Elements `stride` bytes apart, from `offset` bytes into the struct's `records`."""

    def __init__(self, storage_type: types.Type, offset: int, stride: int) -> None:
        super().__init__(storage_type)
        self.offset = offset
        self.stride = stride
        self.name = f"RecordField({storage_type}, {offset}, {stride})"


class MaskedPointer(Pointer):
    """A pointer, and in the next slot a mask for each index: -1, or 0 to read the first element."""

    def __init__(self, storage_type: types.Type) -> None:
        super().__init__(storage_type)
        self.name = f"MaskedPointer({storage_type})"


class Struct(types.Type):
    """A pointer to named slots, after `header` slots of other use.

    `write_errors` maps each read-only field to the message that an assignment to it raises.
    """

    def __init__(
        self,
        name: str,
        fields: Mapping[str, types.Type],
        header: int = 0,
        write_errors: Mapping[str, str] | None = None,
    ) -> None:
        self.fields = dict(fields)
        self.write_errors = dict(write_errors or {})
        self.slots = {field: header + index for index, field in enumerate(fields)}
        super().__init__(name)


register_model(Pointer)(models.OpaqueModel)
register_model(RecordField)(models.OpaqueModel)
register_model(MaskedPointer)(lambda manager, value_type: manager[types.UniTuple(types.int64, 2)])
register_model(Struct)(models.OpaqueModel)


@infer_getattr
class _FieldTemplate(AttributeTemplate):
    key = Struct

    def generic_resolve(self, struct: Struct, name: str) -> types.Type | None:
        return struct.fields.get(name)


def make_struct_type(name: str, fields: Mapping[str, types.Type], header: int = 0) -> Struct:
    """Return a struct type with its own class, by which numba looks up methods."""
    cls = type(name, (Struct,), {})
    register_model(cls)(models.OpaqueModel)
    return cls(name, fields, header)


def add_methods(struct: Struct, methods: Mapping[str, Callable[..., Any]], **options: Any) -> None:
    """Let compiled code call plain functions as a struct's methods."""
    for name, method in methods.items():
        register = overload_method(type(struct), name, strict=False, jit_options=OPTIONS | options)
        register(_make_overload(method))


def _make_overload(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.wraps(function)(lambda *arguments: function)  # numba reads its signature


def make_caster(struct: Struct) -> Any:
    """Return a compiled function that casts an address, or another struct, to `struct`."""

    @intrinsic
    def cast(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            convert = builder.bitcast if isinstance(address, Struct) else builder.inttoptr
            return convert(arguments[0], context.get_value_type(struct))

        return struct(address), generate

    return cast


def make_ctypes_class(struct: Struct) -> type[ctypes.Structure]:
    """Return a ctypes class with the layout of `struct`. Pointers are integer addresses."""
    slots = [
        (name, ctypes.c_double if value_type == types.float64 else ctypes.c_int64)
        for name, value_type in struct.fields.items()
    ]
    return type(struct.name, (ctypes.Structure,), {"_fields_": slots, "__slots__": ()})


def get_address(array: Any) -> int:
    """Return `array.ctypes.data`, several times faster where the array allows it."""
    if not array.size:
        return 0
    is_writable = array.flags.writeable
    return ctypes.addressof(ctypes.c_char.from_buffer(array)) if is_writable else array.ctypes.data


def get_element_pointer(
    context: Any, builder: Any, pointer: Any, value_type: types.Type, index: Any
) -> Any:
    """Emit the address of element `index` of type `value_type`, from `pointer`."""
    elements = builder.bitcast(pointer, context.get_data_type(value_type).as_pointer())
    return builder.gep(elements, [index], inbounds=True)


def locate_element(
    context: Any, builder: Any, array_type: Pointer, pointer: Any, index: Any
) -> Any:
    """Emit the address of element `index`, for any kind of `array_type`."""
    if isinstance(array_type, MaskedPointer):
        address, mask = (builder.extract_value(pointer, index) for index in (0, 1))
        pointer = builder.inttoptr(address, context.get_value_type(types.voidptr))
        index = builder.and_(index, mask)
    elif isinstance(array_type, RecordField):
        record = builder.mul(index, index.type(array_type.stride))
        pointer = get_element_pointer(context, builder, pointer, types.uint8, record)
        index = index.type(array_type.offset * 8 // array_type.storage_type.bitwidth)
    return get_element_pointer(context, builder, pointer, array_type.storage_type, index)


def get_slot_pointer(
    context: Any, builder: Any, pointer: Any, index: int, value_type: types.Type
) -> Any:
    """Emit the address of slot `index` of the struct at `pointer`."""
    word = get_element_pointer(context, builder, pointer, types.int64, ir.IntType(64)(index))
    return builder.bitcast(word, context.get_data_type(value_type).as_pointer())


@lower_getattr_generic(Struct)
def _get_field(context: Any, builder: Any, struct: Struct, pointer: Any, name: str) -> Any:
    value_type = struct.fields[name]
    slot_index = struct.slots["records" if isinstance(value_type, RecordField) else name]
    value = context.unpack_value(
        builder, value_type, get_slot_pointer(context, builder, pointer, slot_index, value_type)
    )
    if isinstance(value_type, Pointer | Struct):
        # Pointers never change during a call. Saying so lets loops be vectorised.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_setattr_generic(Struct)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct, given_type = signature.args
    if name in struct.write_errors:
        with builder.if_then(cgutils.true_bit):
            context.call_conv.return_user_exc(builder, AttributeError, (struct.write_errors[name],))
    value_type = struct.fields[name]
    address = get_slot_pointer(context, builder, arguments[0], struct.slots[name], value_type)
    context.pack_value(
        builder, value_type, context.cast(builder, arguments[1], given_type, value_type), address
    )


@infer_function(operator.getitem)
class _GetItemTemplate(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        array_type = arguments[0]
        return (
            array_type.value_type(array_type, types.int64)
            if isinstance(array_type, Pointer)
            else None
        )


@infer_function(operator.setitem)
class _SetItemTemplate(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        array_type = arguments[0]
        return (
            types.none(array_type, types.int64, array_type.value_type)
            if isinstance(array_type, Pointer)
            else None
        )


@lower_builtin(operator.getitem, Pointer, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    value = builder.load(locate_element(context, builder, array_type, *arguments))
    return context.cast(builder, value, array_type.storage_type, array_type.value_type)


@lower_builtin(operator.setitem, Pointer, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    value = context.cast(builder, arguments[2], array_type.value_type, array_type.storage_type)
    builder.store(value, locate_element(context, builder, array_type, *arguments[:2]))
    return context.get_dummy_value()
