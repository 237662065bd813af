"""Make compiled hooks raise where CPython does: numba's `math` and `**` return inf or NaN."""

import math
import operator
from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, lowering, typed_passes
from numba.cpython import mathimpl

OVERFLOWING_FUNCTIONS = {
    *(math.exp, math.exp2, math.expm1, math.sinh, math.cosh, math.gamma, math.lgamma, math.ldexp),
    *(math.pow, pow, operator.pow, operator.ipow),
}
RESTRICTED_DOMAIN_FUNCTIONS = {
    *(math.sqrt, math.log, math.log2, math.log10, math.log1p),
    *(math.sin, math.cos, math.tan, math.asin, math.acos, math.acosh, math.atanh),
}
INTEGER_CONVERSIONS = {int, round, math.floor, math.ceil, math.trunc}
CHECKED_FUNCTIONS = OVERFLOWING_FUNCTIONS | RESTRICTED_DOMAIN_FUNCTIONS | INTEGER_CONVERSIONS


class _CheckedLower(lowering.Lower):
    """Emits a check after each checked operation. The operation, and so its result, is numba's."""

    def lower_expr(self, result_type: types.Type, expression: Any) -> Any:
        result = super().lower_expr(result_type, expression)
        if expression.op == "call":
            function = getattr(self.typeof(expression.func.name), "typing_key", None)
            operands = expression.args
        elif expression.op in ("binop", "inplace_binop"):
            function = expression.fn
            operands = [expression.lhs, expression.rhs]
        else:
            return result
        if function in CHECKED_FUNCTIONS:
            names = [operand.name for operand in operands]
            floats = [self.loadvar(n) for n in names if isinstance(self.typeof(n), types.Float)]
            if isinstance(result_type, types.Float):
                self._check_result(function, result, floats)
            elif isinstance(result_type, types.Integer) and floats:
                self._check_conversion(floats[0])
        return result

    def _check_result(self, function: Any, result: Any, operands: list[Any]) -> None:
        """Apply CPython's rule: NaN must come from a NaN, and infinity from a non-finite value."""
        builder = self.builder
        is_finite = mathimpl.is_finite(builder, result)
        with builder.if_then(builder.not_(is_finite), likely=False):
            is_new_nan = mathimpl.is_nan(builder, result)
            is_new_infinity = builder.not_(is_new_nan)
            for operand in operands:
                is_number = builder.not_(mathimpl.is_nan(builder, operand))
                is_new_nan = builder.and_(is_new_nan, is_number)
                is_finite = mathimpl.is_finite(builder, operand)
                is_new_infinity = builder.and_(is_new_infinity, is_finite)
            if function in OVERFLOWING_FUNCTIONS:
                self._raise_if(is_new_infinity, OverflowError, "math range error")
            is_outside_domain = builder.or_(is_new_nan, is_new_infinity)
            self._raise_if(is_outside_domain, ValueError, "math domain error")

    def _check_conversion(self, operand: Any) -> None:
        is_nan = mathimpl.is_nan(self.builder, operand)
        self._raise_if(is_nan, ValueError, "cannot convert float NaN to integer")
        is_infinite = mathimpl.is_inf(self.builder, operand)
        self._raise_if(is_infinite, OverflowError, "cannot convert float infinity to integer")

    def _raise_if(self, condition: Any, error_type: type[Exception], message: str) -> None:
        with self.builder.if_then(condition, likely=False):
            self.call_conv.return_user_exc(self.builder, error_type, (message,))


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _CheckedLowering(typed_passes.BaseNativeLowering):
    _name = "netsim_checked_lowering"
    lowering_class = _CheckedLower


class CheckedMathCompiler(compiler.CompilerBase):
    """numba's nopython pipeline, with overflow and domain checks. Pass it as `pipeline_class`."""

    def define_pipelines(self) -> list[Any]:
        """Return the default pipeline with its lowering pass replaced."""
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_CheckedLowering if stage is typed_passes.NativeLowering else stage, description)
            for stage, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
