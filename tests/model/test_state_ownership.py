"""Within the model, only the module that declares a state variable writes it."""

import ast
from pathlib import Path

import pytest

import netsim.model
from netsim.model.schema import Variable
from netsim.model.state import State

MODEL_DIRECTORY = Path(netsim.model.__file__).parent
OWNERS = {
    name: base.__module__
    for base in State.__mro__
    for name, value in vars(base).items()
    if isinstance(value, Variable)
} | {"trace_samples": "netsim.model.recording.traces"}


def find_written_variables(source):
    """Return the attributes of `state` that `source` assigns to, whole or by element."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            while isinstance(node, ast.Subscript):
                node = node.value
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "state":
                names.add(node.attr)
    return names


def test_every_form_of_assignment_is_found():
    source = "state.a = state.b[0] = x\nstate.c[0][1] += state.d\nstate.e, y = state.f[0]"
    assert find_written_variables(source) == {"a", "b", "c", "e"}


@pytest.mark.parametrize("path", sorted(MODEL_DIRECTORY.rglob("*.py")), ids=lambda path: path.stem)
def test_module_writes_only_the_variables_that_it_declares(path):
    parts = path.relative_to(MODEL_DIRECTORY).with_suffix("").parts
    module = ".".join(["netsim.model", *parts])
    written = find_written_variables(path.read_text(encoding="utf-8"))
    assert {name: OWNERS[name] for name in written if OWNERS[name] != module} == {}
