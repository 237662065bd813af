"""Imports respect the layers, including imports inside functions and for type checkers."""

import ast
import graphlib
from pathlib import Path

import pytest

import netsim

PACKAGE = Path(netsim.__file__).parent
# From the bottom up. Each may import only those before it.
LAYERS = [
    *("version", "errors", "arrays", "cores", "atomic", "terminal", "theory", "measures"),
    *("descriptions", "model", "engines", "simulation", "builders"),
    *("estimators", "execution", "files", "explanations", "studies"),
    *("plots", "reports", "scenarios", "watch", "cli", "__main__", "__init__"),
]


def find_modules(package):
    """Return each module's path, keyed by a name such as "studies.sweeps" or "plots.__init__"."""
    paths = package.rglob("*.py")
    return {".".join(path.relative_to(package).with_suffix("").parts): path for path in paths}


def build_import_graph(package):
    """Return, for each module, the modules of netsim that it imports."""
    modules = find_modules(package)
    graph = {}
    for module, path in modules.items():
        names = []
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                names += [f"{node.module}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.Attribute) and not node.attr.startswith("__"):
                is_netsim_attribute = getattr(node.value, "id", "") == "netsim"
                if is_netsim_attribute:
                    names.append(f"netsim.{node.attr}")
        netsim_names = [name.split(".")[1:] for name in names if name.startswith("netsim.")]
        graph[module] = {resolve_module(name_parts, modules) for name_parts in netsim_names} - {
            module
        }
    return graph


def resolve_module(name_parts, modules):
    """Return the module that `name_parts` names, or the module that defines that name."""
    candidates = (
        name_parts,
        [*name_parts, "__init__"],
        name_parts[:-1],
        [*name_parts[:-1], "__init__"],
    )
    return next(name for name in map(".".join, candidates) if name in modules)


def get_layer(module):
    return module.split(".")[0]


def get_imported_layers(name):
    return {
        get_layer(imported)
        for module in IMPORT_GRAPH
        if get_layer(module) == name
        for imported in IMPORT_GRAPH[module]
    }


IMPORT_GRAPH = build_import_graph(PACKAGE)


@pytest.mark.parametrize("name", sorted(set(map(get_layer, IMPORT_GRAPH))))
def test_no_layer_imports_a_higher_one(name):
    assert get_imported_layers(name) <= set(LAYERS[: LAYERS.index(name) + 1])


def test_import_graph_has_no_cycle():
    # `State` inherits the variables of the model's modules, which import it only for annotations.
    graph = {
        module: imported - {"model.state"} if get_layer(module) == "model" else imported
        for module, imported in IMPORT_GRAPH.items()
    }
    graphlib.TopologicalSorter(graph).prepare()


def test_cycle_through_a_function_and_a_package_is_detected(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "a.py").write_text("def f():\n    from netsim.b import thing")
    (tmp_path / "b/__init__.py").write_text("from netsim.b import c")
    (tmp_path / "b/c.py").write_text("import netsim.a")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(build_import_graph(tmp_path)).prepare()


@pytest.mark.parametrize("name", ["theory", "measures"])
def test_theory_and_measures_do_not_import_the_simulator(name):
    assert get_imported_layers(name) <= {"errors", name}
