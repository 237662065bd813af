"""Parse the values of command line options."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import click

from netsim.descriptions import distributions
from netsim.errors import InputError, format_suggestion

DISTRIBUTIONS = {
    name.lower(): getattr(distributions, name)
    for name in ("Uniform", "Exponential", "Gamma", "LogNormal", "Normal", "Gumbel", "Empirical")
}
KEYWORD_VALUES = {"none": None, "true": True, "false": False}


def parse_value(text: str) -> Any:
    """Parse `text` without evaluating it as code.

    Return a Python literal, None for "none", a bool for "true" or "false", or a distribution such
    as "1+exponential(0.3)". Any other `text` is returned as a string.
    """
    text = text.strip()
    if text.lower() in KEYWORD_VALUES:
        return KEYWORD_VALUES[text.lower()]
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    try:
        node = ast.parse(text, mode="eval").body
        match node:
            case ast.BinOp(
                ast.Constant(int(offset) | float(offset)), ast.Add(), ast.Call() as call
            ) | ast.BinOp(ast.Call() as call, ast.Add(), ast.Constant(int(offset) | float(offset))):
                return offset + parse_value(ast.unparse(call))
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            return ast.literal_eval(node)
        arguments = [ast.literal_eval(argument) for argument in node.args]
        keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
    except InputError:
        raise
    except SyntaxError, ValueError, TypeError:
        return text
    name = node.func.id.lower()
    if name not in DISTRIBUTIONS:
        raise InputError(
            f"there is no distribution {name!r}.{format_suggestion(name, DISTRIBUTIONS)}"
        )
    try:
        return DISTRIBUTIONS[name](*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"cannot parse {text!r}: {error}") from None


def parse_assignments(option: str, texts: Iterable[str], expected_format: str) -> dict[str, str]:
    """Parse the NAME=VALUE `texts` of the repeatable `option`. Errors show `expected_format`."""
    values: dict[str, str] = {}
    for text in texts:
        name, separator, value = map(str.strip, text.partition("="))
        if not separator:
            raise InputError(f"{option} needs {expected_format}, not {text!r}")
        if (name := name.replace("-", "_").replace(" ", "_")) in values:
            raise InputError(f"{name} is set twice")
        values[name] = value
    return values


class ValueType(click.ParamType):
    """The type of an option that `parse_value` parses, and that the library then validates."""

    name = "value"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Parse `value` if it is a string."""
        try:
            return parse_value(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)
