"""Compile many small functions as parts of one program.

With `register_jitable`, each function is optimised and turned into machine code together with all
that it calls, and again for each of its callers. Here only the entry point is, which halves the
first compile.
"""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any

from numba import typeof, types
from numba.core import cgutils, compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


class _UnoptimizedLibrary(JITCodeLibrary):
    """Code that is only linked into other code. It lists its callees without copying them."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self._dependencies: dict[_UnoptimizedLibrary, None] = {}  # each after those that it calls

    def add_linking_library(self, library: Any) -> None:
        if isinstance(library, _UnoptimizedLibrary):
            self._dependencies |= library._dependencies | {library: None}
        else:
            super().add_linking_library(library)

    def get_link_order(self) -> list[Any]:
        """Return it and its callees, callers first: the linker drops unreferenced code."""
        return [self, *reversed(self._dependencies)]

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _optimize_once(library: Any) -> None:
    """Optimize in one pass. numba's second is for reference counts, and the rules have none."""
    passes, builder = library.codegen._module_pass_manager()
    passes.run(library._final_module, builder)


def register_function(
    function: Callable[..., Any],
    body: Callable[..., Any],
    options: dict[str, Any],
    omitted: dict[Any, Any],
) -> None:
    """Let compiled code call a plain function, by compiling `body` for it.

    `omitted` maps a type of first argument to an example result. For that type a call only
    raises, but is typed like the example.
    """

    @functools.cache
    def compile_for(argument_types: tuple[types.Type, ...]) -> Any:
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
        flags.error_model = "numpy"
        flags.forceinline = options.get("forceinline", False)
        flags.fastmath = FastMathOptions(options.get("fastmath", False))
        typing = cpu_target.typing_context
        target = cpu_target.target_context
        library = _UnoptimizedLibrary(function.__name__)
        return compiler.compile_extra(
            typing, target, body, argument_types, None, flags, {}, library
        )

    class CallTemplate(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            parameters = inspect.signature(body, annotation_format=Format.FORWARDREF)
            arguments = parameters.bind(*arguments, **keywords).args
            if arguments[0] in omitted:
                signature = typeof(omitted[arguments[0]])(*arguments)
            else:
                signature = compile_for(tuple(map(types.unliteral, arguments))).signature
            return signature.replace(pysig=parameters)  # by which numba orders keyword arguments

    infer_global(function, types.Function(CallTemplate))

    @lower_builtin(function, types.VarArg(types.Any))
    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if signature.args[0] in omitted:
            with builder.if_then(cgutils.true_bit):
                context.call_conv.return_user_exc(builder, NotImplementedError, (body.__name__,))
            return context.get_constant_null(signature.return_type)
        compiled = compile_for(signature.args)
        caller = context.active_code_library
        if isinstance(caller, _UnoptimizedLibrary):
            context.add_linking_libs([compiled.library])
        else:
            context.add_linking_libs(compiled.library.get_link_order())
            caller._optimize_final_module = functools.partial(_optimize_once, caller)
        return context.call_internal(builder, compiled.fndesc, signature, arguments)
