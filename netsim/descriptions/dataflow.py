"""Infer what hooks do with their context argument, by abstract interpretation of their bytecode.

The context is the `Cell`, `Synapse` or `Win` that a hook receives. The analysis follows it through
local variables, closures, helper methods and functions, so a result never depends on the name of a
variable or on an attribute of another object. Bytecode is used because the source of a class may
be unavailable. An instruction without a rule here that consumes the context sets
`HookUsage.context_escapes`, so an unknown instruction cannot hide an access.
"""

import builtins
import dis
import enum
import inspect
import random
import re
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from netsim.descriptions.code import get_closure_variables, resolve_lazy_import

TIME_FIELDS = frozenset({"time", "next_tick", "rest_until"})
NO_FALL_THROUGH = "RETURN_VALUE", "RAISE_VARARGS", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD"
NO_RESULT = (
    *("POP_", "STORE_", "DELETE_", "JUMP_", "MAKE_", "COPY_FREE_VARS"),
    *("NOP", "NOT_TAKEN", "RESUME", "EXTENDED_ARG"),
)


@dataclass
class HookUsage:
    """What the hooks of one class access."""

    read_fields: set[str] = field(default_factory=set)
    """The fields of the context that are read."""
    written_fields: set[tuple[str, str]] = field(default_factory=set)
    """A pair (hook, field) for each field of the context that is assigned."""
    time_fields: set[str] = field(default_factory=set)
    """The fields of the context that are assigned a point in simulation time."""
    context_escapes: bool = False
    """Whether the context reaches code that cannot be analyzed, which may access any field."""
    instance_attributes: set[str] = field(default_factory=set)
    """The attributes of `self` that are read."""
    uses_unseeded_rng: bool = False
    """Whether a generator of `random` or `numpy.random` is referenced."""
    global_bindings: list[tuple[dict[str, Any], str, Any]] = field(default_factory=list)
    """A triple (namespace, name, value) for each global variable that the result depends on."""

    def may_access(self, *names: str) -> bool:
        """Return whether a hook may read or write any of the context's fields in `names`."""
        accessed = self.read_fields.union(name for _, name in self.written_fields)
        return self.context_escapes or not accessed.isdisjoint(names)

    def is_current(self) -> bool:
        """Return whether no global variable, such as a helper function, was rebound since."""
        return all(namespace.get(name) is value for namespace, name, value in self.global_bindings)


def is_rng(value: Any) -> bool:
    """Return whether `value` is a random number generator, a method of one, or their module."""
    generator_types = np.random.Generator, np.random.RandomState, random.Random
    is_factory = value is np.random or value is random or value is np.random.default_rng
    return is_factory or isinstance(getattr(value, "__self__", value), generator_types)


def analyze_hooks(cls: type, hooks: Iterable[str], context_indices: Mapping[str, int]) -> HookUsage:
    """Analyze the methods of `cls` that are named in `hooks`.

    `context_indices` gives the index of the context argument, not counting `self`, for each hook
    that has one.
    """
    interpreter = _Interpreter()
    for hook in hooks:
        arguments: list[Value] = []
        if hook in context_indices:
            arguments = [Symbol.UNKNOWN] * context_indices[hook] + [_Context(hook)]
        for method in interpreter.load_attribute(_Instance(cls), hook):
            interpreter.call(method, arguments, {})
    return interpreter.run_to_fixed_point()


def analyze_function(function: FunctionType) -> HookUsage:
    """Analyze a plain `function` that receives no context."""
    interpreter = _Interpreter()
    interpreter.register_function(function)
    return interpreter.run_to_fixed_point()


class Symbol(enum.Enum):
    """The abstract values that carry no data."""

    UNKNOWN = enum.auto()
    TIME = enum.auto()
    SELECTOR = enum.auto()  # min, max or float, whose result is a time if an argument is
    PRINTER = enum.auto()  # print or repr, which access no field


@dataclass(frozen=True)
class _Context:
    hook: str


@dataclass(frozen=True)
class _Instance:
    cls: type


class _Function:
    """A function, with the abstract values that its variables and its result can take."""

    def __init__(self, code: CodeType, namespace: dict[str, Any]) -> None:
        self.code = code
        self.namespace = namespace
        self.variables: defaultdict[str, set[Value]] = defaultdict(set)
        self.results: set[Value] = set()
        self.wrapped: Value | None = None
        package = str(namespace.get("__name__")).partition(".")[0]
        is_library = "-packages" in code.co_filename or package in sys.stdlib_module_names
        # Library code is analyzed only once it receives the context or `self`.
        self.is_analyzed = not is_library


@dataclass(frozen=True)
class _BoundMethod:
    function: Value
    receiver: Value


type Value = Hashable  # a Symbol, an instance of a class above, a module or a class
type Stack = tuple[Value, ...]


class _Interpreter:
    """A variable holds every value that is ever assigned to it; the stack is tracked per path."""

    def __init__(self) -> None:
        self._usage = HookUsage()
        self._functions: dict[Hashable, _Function] = {}

    def run_to_fixed_point(self) -> HookUsage:
        previous_count = -1
        while previous_count != (count := self._count_facts()):
            previous_count = count
            for function in list(self._functions.values()):
                if function.is_analyzed:
                    self._run(function)
        return self._usage

    def _count_facts(self) -> int:
        return len(self._usage.time_fields) + sum(
            function.is_analyzed + sum(map(len, [function.results, *function.variables.values()]))
            for function in self._functions.values()
        )

    def _run(self, function: _Function) -> None:
        bytecode: Any = dis.Bytecode(function.code)
        instructions = {instruction.offset: instruction for instruction in bytecode}
        pending: list[tuple[int, Stack]] = [
            (handler.target, (Symbol.UNKNOWN,) * (handler.depth + handler.lasti + 1))
            for handler in bytecode.exception_entries
        ]
        pending.append((0, ()))
        visited = set()
        while pending:
            offset, stack = position = pending.pop()
            if position in visited:
                continue
            visited.add(position)
            instruction = instructions[offset]
            successors = []
            if instruction.jump_target is not None:
                successors.append((instruction.jump_target, True))
            if not instruction.opname.startswith(NO_FALL_THROUGH):
                successors.append((instruction.end_offset, False))
            new_stacks = self._execute(function, instruction, stack)
            for target, is_jump in successors:
                effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=is_jump)
                depth = len(stack) + effect
                padding = (Symbol.UNKNOWN,) * depth
                pending += [(target, (new_stack + padding)[:depth]) for new_stack in new_stacks]

    def _execute(self, function: _Function, instruction: Any, stack: Stack) -> list[Stack]:
        """Return the possible stacks after `instruction`. The caller pads them with UNKNOWN."""
        name = instruction.argval
        results: Iterable[Value]
        match instruction.opname:
            case opname if re.match("(LOAD|STORE)_(FAST|DEREF)", opname):
                return self._access_variables(function, instruction, stack)
            case "LOAD_GLOBAL":
                return [(*stack, self._load_global(function, name))]
            case "LOAD_CONST" if isinstance(name, CodeType):
                return [(*stack, self._load_nested_function(function, name))]
            case "SET_FUNCTION_ATTRIBUTE":
                return [(*stack[:-2], stack[-1])]
            case "COPY":
                return [(*stack, stack[-name])]
            case "SWAP":
                return [(*stack[:-name], stack[-1], *stack[-name:][1:-1], stack[-name])]
            case "STORE_ATTR":
                self._store_attribute(stack[-1], name, stack[-2])
                return [stack]
            case "RETURN_VALUE":
                function.results.add(stack[-1])
                return []
            case "IMPORT_NAME":  # the result is the module or its top-level package
                operand_count = 2
                modules = (sys.modules.get(each) for each in (name, name.partition(".")[0]))
                results = map(self._to_abstract_value, modules)
            case "IMPORT_FROM":
                operand_count = 0
                results = self.load_attribute(stack[-1], name)
            case "LOAD_ATTR":
                operand_count = 1
                results = self.load_attribute(stack[-1], name)
            case "LOAD_SUPER_ATTR":
                operand_count = 3
                results = self._load_super_attribute(stack[-2], stack[-1], name)
            case "CALL" | "CALL_KW":
                operand_count = instruction.arg + 2 + (instruction.opname == "CALL_KW")
                results = self._call_from_stack(stack[-operand_count:], instruction.arg)
            case "LOAD_CONST" if isinstance(name, tuple):  # may be the keywords of a CALL_KW
                return [(*stack, name)]
            case "BINARY_OP" if instruction.argrepr in ("+", "+=") and Symbol.TIME in stack[-2:]:
                return [(*stack[:-2], Symbol.TIME)]
            case opname:
                effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=False)
                has_result = not opname.startswith(NO_RESULT)
                remaining_count = len(stack) - max(has_result - effect, 0)
                if not opname.startswith(("POP_", "IS_OP")):
                    self._mark_escaped(stack[remaining_count:])
                return [stack[:remaining_count]]
        return [(*stack[: len(stack) - operand_count], result) for result in results]

    def _access_variables(self, function: _Function, instruction: Any, stack: Stack) -> list[Stack]:
        """Execute a load or store of a variable, or a superinstruction that combines two."""
        names = instruction.argval
        names = names if isinstance(names, tuple) else (names,)
        cell_names = function.code.co_cellvars + function.code.co_freevars
        stacks = [stack]
        for action, name in zip(re.findall("LOAD|STORE", instruction.opname), names, strict=True):
            values = function.variables[name]
            if action == "STORE":
                values.update(each[-1] for each in stacks)
                stacks = [each[:-1] for each in stacks]
                continue
            is_closure_cell = name in cell_names and "FAST" in instruction.opname
            if is_closure_cell or not values:
                values = {Symbol.UNKNOWN}
            stacks = [(*each, value) for each in stacks for value in values]
        return stacks

    def _mark_escaped(self, values: Iterable[Value]) -> None:
        if any(isinstance(value, _Context) for value in values):
            self._usage.context_escapes = True

    def _load_global(self, function: _Function, name: str) -> Value:
        binding = function.namespace.get(name)
        self._usage.global_bindings.append((function.namespace, name, binding))
        if name not in function.namespace:
            binding = getattr(builtins, name, None)
        return self._to_abstract_value(resolve_lazy_import(binding))

    def _load_nested_function(self, parent: _Function, code: CodeType) -> _Function:
        if (parent, code) not in self._functions:
            function = self._functions[parent, code] = _Function(code, parent.namespace)
            function.is_analyzed = True
            function.variables.update({name: parent.variables[name] for name in code.co_freevars})
        return self._functions[parent, code]

    def _to_abstract_value(self, value: Any) -> Value:
        self._usage.uses_unseeded_rng |= is_rng(value)
        if any(value is selector for selector in (min, max, float)):
            return Symbol.SELECTOR
        if value is print or value is repr:
            return Symbol.PRINTER
        if isinstance(value, ModuleType | type):
            return value
        if isinstance(value, MethodType):
            function = self._to_abstract_value(value.__func__)
            return _BoundMethod(function, self._to_abstract_value(value.__self__))
        if isinstance(value, FunctionType):
            return self.register_function(value)
        if callable(value) and hasattr(value, "__wrapped__"):  # such as a numba dispatcher
            return self._to_abstract_value(value.__wrapped__)
        return Symbol.UNKNOWN

    def register_function(self, value: FunctionType) -> _Function:
        if value not in self._functions:
            function = self._functions[value] = _Function(value.__code__, value.__globals__)
            if hasattr(value, "__wrapped__"):
                function.wrapped = self._to_abstract_value(value.__wrapped__)
            for name, contents in get_closure_variables(value).items():
                function.variables[name].add(self._to_abstract_value(contents))
            for default in (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()):
                self._to_abstract_value(default)  # which may be a generator
        return self._functions[value]

    def load_attribute(self, owner: Value, name: str) -> Iterable[Value]:
        if isinstance(owner, _Context):
            self._usage.read_fields.add(name)
            is_time = name in TIME_FIELDS or name in self._usage.time_fields
            return [Symbol.TIME if is_time else Symbol.UNKNOWN]
        if isinstance(owner, _Instance):
            self._usage.instance_attributes.add(name)
            if is_dataclass(owner.cls) and name in (each.name for each in fields(owner.cls)):
                return [Symbol.UNKNOWN]
            return self._bind(inspect.getattr_static(owner.cls, name, None), owner)
        if isinstance(owner, ModuleType | type):
            return [self._to_abstract_value(getattr(owner, name, None))]
        return [Symbol.UNKNOWN]

    def _load_super_attribute(self, cls: Value, receiver: Value, name: str) -> Iterable[Value]:
        if isinstance(receiver, _Instance) and cls in receiver.cls.__mro__:
            bases: Sequence[Any] = receiver.cls.__mro__
            for base in bases[bases.index(cls) + 1 :]:
                if name in vars(base):
                    return self._bind(vars(base)[name], receiver)
        return [Symbol.UNKNOWN]

    def _bind(self, attribute: Any, receiver: _Instance) -> Iterable[Value]:
        """Apply the descriptor protocol to a class attribute."""
        if isinstance(attribute, property):
            return self.call(self._to_abstract_value(attribute.fget), [receiver], {})
        if isinstance(attribute, classmethod):
            return [_BoundMethod(self._to_abstract_value(attribute.__func__), receiver.cls)]
        value = self._to_abstract_value(attribute)
        is_method = isinstance(value, _Function) and not isinstance(attribute, staticmethod)
        return [_BoundMethod(value, receiver) if is_method else value]

    def _store_attribute(self, owner: Value, name: str, value: Value) -> None:
        self._mark_escaped([value])
        if isinstance(owner, _Context):
            self._usage.written_fields.add((owner.hook, name))
            if value is Symbol.TIME:
                self._usage.time_fields.add(name)

    def _call_from_stack(self, operands: Stack, argument_count: int) -> Iterable[Value]:
        """Call with `operands`: the callee, an unused slot, the arguments, any keyword names."""
        arguments = operands[2 : 2 + argument_count]
        names: Any = operands[-1] if len(operands) > 2 + argument_count else ()
        positional_count = argument_count - len(names)
        keywords = dict(zip(names, arguments[positional_count:], strict=True))
        return self.call(operands[0], arguments[:positional_count], keywords)

    def call(
        self, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Iterable[Value]:
        values = [*arguments, *keywords.values()]
        if isinstance(callee, _BoundMethod):
            return self.call(callee.function, [callee.receiver, *arguments], keywords)
        if callee is Symbol.SELECTOR and Symbol.TIME in values:
            return [Symbol.TIME]
        if not isinstance(callee, _Function):
            if callee is not Symbol.PRINTER:
                self._mark_escaped(values)
            return [Symbol.UNKNOWN]
        callee.is_analyzed |= any(isinstance(value, _Context | _Instance) for value in values)
        code = callee.code
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        bound = dict(zip(names[: code.co_argcount], arguments, strict=False))
        bound |= {name: value for name, value in keywords.items() if name in names}
        for name, value in bound.items():
            callee.variables[name].add(value)
        if callee.wrapped is not None:  # a decorator, which forwards *args and **kwargs
            return self.call(callee.wrapped, arguments, keywords)
        self._mark_escaped(arguments[code.co_argcount :])
        self._mark_escaped(value for name, value in keywords.items() if name not in names)
        return list(callee.results) or [Symbol.UNKNOWN]
