"""Reader for GraphML and GML, with workarounds for files that networkx misreads or rejects."""

import re
import warnings
from collections.abc import Hashable
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx

from netsim.errors import InputError
from netsim.files.graphs.edges import MAX_EDGES, Attributes, Edge
from netsim.files.tables.notation import is_number, normalize_text
from netsim.files.text import check_limit, get_format_suffix, open_text

MAX_MARKUP_CHARACTERS = 500_000_000

_PARSER_ERRORS = (nx.NetworkXError, SyntaxError, ValueError, LookupError, TypeError, AttributeError)
_XML_ENCODING = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w-]+)""", re.IGNORECASE)
_GML_GRAPH_START = re.compile(r"^[^#\"\n]*?\bgraph\s*\[", re.MULTILINE)
# Strings and comments are matched too, so that their content is not modified.
_GML_NUMBER = re.compile(
    r'"[^"]*"|#.*|(?<=\s)(?P<mantissa>[-+]?\d+(?=[eE][-+]?\d))|(?<=\s)(?P<special>NaN|[-+]?Inf)\b'
)
_GENERATED_NODE_ID = re.compile(r"n\d+(::n\d+)*")  # As igraph and yEd write them.


def read_markup(file: Path, encoding: str | None, graph: nx.DiGraph) -> list[Edge]:
    """Add the nodes and graph attributes of `file` to `graph`, and return the edges."""
    check_limit(file.stat().st_size, MAX_MARKUP_CHARACTERS, "bytes")
    with open_text(file, encoding or _read_declared_encoding(file)) as stream:
        text = stream.read(MAX_MARKUP_CHARACTERS + 1)
    check_limit(len(text), MAX_MARKUP_CHARACTERS, "characters")
    is_gml = get_format_suffix(file) == ".gml"
    check_limit(text.count("source" if is_gml else "<edge"), MAX_EDGES, "edges")
    try:
        parsed = _parse_gml(text) if is_gml else _parse_graphml(text)
    except _PARSER_ERRORS as error:
        raise InputError(f"not valid {'GML' if is_gml else 'GraphML'}: {error}") from None
    except RecursionError:
        raise InputError("its brackets are nested too deeply.") from None

    has_generated_ids = is_gml or all(map(_GENERATED_NODE_ID.fullmatch, parsed))
    names = _select_node_names(parsed, prefer_labels=has_generated_ids)
    node_defaults = parsed.graph.pop("node_default", {})
    edge_defaults = parsed.graph.pop("edge_default", {})
    graph.graph.update(parsed.graph)
    graph.add_nodes_from(
        (names[node], node_defaults | attributes) for node, attributes in parsed.nodes.items()
    )
    return [
        Edge(
            names[source],
            names[target],
            _normalize_attributes(edge_defaults | attributes),
            parsed.is_directed(),
        )
        for source, target, attributes in parsed.edges(data=True)
    ]


def _read_declared_encoding(file: Path) -> str | None:
    """Return the encoding in an XML declaration, unless it is one that `open_text` detects."""
    with open_text(file, "latin-1") as stream:
        match = _XML_ENCODING.match(stream.read(200))
    return match[1] if match else None


def _parse_gml(text: str) -> nx.MultiGraph:
    text = re.sub(r"^\s*multigraph\s+\d\s*$", "", text, flags=re.MULTILINE)
    text = _GML_NUMBER.sub(_normalize_gml_number, text)
    text = re.sub(r"(?m)^\s*Creator +\w+$", "", text)  # Gephi does not quote its name.
    # networkx rejects repeated edges unless the file declares them, and published files do not.
    text = _GML_GRAPH_START.sub(r"\g<0> multigraph 1 ", text, count=1)
    parsed = nx.parse_gml(text, label=None)
    if {flag for *_, flag in parsed.edges(data="directed")} - {None, parsed.is_directed()}:
        raise ValueError("an edge's own 'directed' differs from the graph's. They must be equal.")
    return parsed


def _normalize_gml_number(match: re.Match[str]) -> str:
    """Rewrite a number for networkx, which parses 1e-05 as 1 and requires NAN and INF."""
    if match["mantissa"]:
        return match["mantissa"] + ".0"
    return match["special"].upper() if match["special"] else match[0]


def _parse_graphml(text: str) -> nx.MultiGraph:
    reader = nx.GraphMLReader(force_multigraph=True)
    text = text.lstrip().replace("<graphml>", f'<graphml xmlns="{reader.NS_GRAPHML}">')
    text = re.sub(r"<default\b[^<>]*/>", "", text)  # networkx parses an empty default as "None".
    root = ElementTree.fromstring(text.replace(" yfiles.foldertype=", " foldertype="))
    graphs = root.findall(".//{*}graph")
    directions = {graph.get("edgedefault") for graph in graphs} - {None}
    if len(root.findall("{*}graph")) != 1 or len(directions) > 1:
        raise ValueError("it must have one graph, whose edges are all directed or all undirected.")
    for index, edge in enumerate(root.findall(".//{*}edge")):
        edge.set("id", str(index))  # networkx merges edges that share an ID.

    parsed = nx.MultiDiGraph() if directions == {"directed"} else nx.MultiGraph()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # About ports, and keys without a type.
        keys, defaults = reader.find_graphml_keys(root)
        for graph in graphs:  # networkx skips most nested graphs.
            reader.make_graph(graph, keys, defaults, parsed)
    # networkx also skips the defaults that apply to both nodes and edges.
    shared_defaults = {
        keys[key]["name"]: value
        for key, value in defaults.items()
        if keys[key]["for"] in ("all", None)
    }
    for key in ("node_default", "edge_default"):
        parsed.graph[key] = shared_defaults | parsed.graph[key]
    return parsed


def _select_node_names(parsed: nx.MultiGraph, *, prefer_labels: bool) -> dict[Hashable, str]:
    """Return each node's ID or, with `prefer_labels`, its label or name if those are unique."""
    ids = {node: normalize_text(str(node)) for node in parsed}
    if prefer_labels:
        for key in ("label", "name"):
            labels = {
                node: normalize_text(str(label))
                for node, label in parsed.nodes(data=key)
                if label not in (None, "")
            }
            names = ids | labels
            if labels and len(set(names.values())) == len(names):
                return names
    return ids


def _normalize_attributes(attributes: Attributes) -> Attributes:
    """Rename a numeric "Weight" or "value" to "weight", and remove empty values."""
    aliases = [key for key in ("Weight", "value") if key in attributes]
    if "weight" not in attributes and aliases and is_number(str(attributes[aliases[0]])):
        attributes["weight"] = attributes.pop(aliases[0])
    return {key: value for key, value in attributes.items() if value not in (None, "")}
