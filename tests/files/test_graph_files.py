"""Reading edge lists, GraphML and GML, and writing GraphML."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import openpyxl
import pytest

from netsim.errors import InputError
from netsim.files.graphs import edge_lists, read_graph
from netsim.files.graphs.graphml import write_graphml

EDGES = [("a", "b", 1.5), ("b", "c", 2.0), ("c", "a", 3.0)]
GML = """Creator "graph [ maker"
graph [ directed {} node [ id 0 label " a" ] node [ id 1 label "b" ] node [ id 2 label "c" ]
edge [ source 0 target 1 value 1.5 ] edge [ source 1 target 2 value 2 ]
edge [ source 2 target 0 weight 3 ] {} ]"""


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, name="edges.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_graph(tmp_path / name, **options)

    return write_and_read


def list_weighted_edges(graph):
    return sorted(graph.edges(data="weight"))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,1.5\nb,c,2\nc,a,3",
        "Source,Target,Weight,Type\na , b  ,1.5,x\nb , c,2,x\n\nc , a,3,y",
        "My network\nsynapses;post;pre\n1,5;b;a\n2;c;b\n3;a;c\n",
        "# A graph, by hand\n# FromNodeId\tToNodeId\na\tb\t1.5\nb\tc\t2\nc\ta\t3\n",
        "# source target weight\na b 1.5\nb  c 2\nc a 3\n",
        "My network\n\na,b,1.5\nb,c,2\nc,a,3",
        ",one,other,w\n0,a,b,1.5\n1,b,c,2\n2,c,a,3",
        '"from" "to" "weight"\n"1" "a" "b" 1.5\n"2" "b" "c" 2\n"3" "c" "a" 3',
        '"from" "to" "weight"\n"9" "a" "b" 1.5\n"2" "b" "c" 2\n"5" "c" "a" 3',
        '"V1" "V2" "w"\n"1" "a" "b" 1.5\n"2" "b" "c" 2\n"3" "c" "a" 3',
        "source,target,weight\na,b,1.5\nb,c,2\nc,a,3\nTotal,,6.5\n,Mean,2.17",
        "a\tb\t1.5\nb\tc\t2\nc\ta\t3\n\nTotal\t6.5",
        "a b 1.5\nb c 2\nc a 3\nTotal: 3 6.5",
        "a\u00a0,\u200bb,1.5\nb,c,2\n\ufeffc,a,3",
        "Von;Nach;Gewicht\na;b;1,5\nb;c;2\nc;a;3",
        "%asym posweighted\n%3 3 3\na b 1.5\nb c 2\nc a 3",
        "#Nodes: 3 Edges: 3\n#made by my script\na b 1.5\nb c 2\nc a 3",
        "a b {'weight': np.float64(1.5)}\nb c {'weight': np.int64(2)}\nc a {'weight': 3}\n",
        "Sending cell,Receiving cell,Number of synapses\na,b,1.5\nb,c,2\nc,a,3",
        "one,other,weight\na,b,1.5\nb,c,2\nc,a,3",
        "a b {'weight': 1.5, 'k': 'x'}\nb c {'weight': 2, 'k': 'x'}\nc a {'weight': 3, 'k': 'x'}\n",
        "a b {'weight': 1.5}\nb c {'weight': 2}\nc a {'weight': 3, 'k': 1}\n",
    ],
)
def test_edge_list_variants_give_the_same_graph(read_text, text):
    graph = read_text(text)
    assert list_weighted_edges(graph) == EDGES
    assert type(graph) is nx.DiGraph


@pytest.mark.parametrize("header", ["", "from,to\n"])
def test_node_names_are_preserved_as_text(read_text, header):
    assert list(read_text(header + "007,7\n7,NA\nNA,na\n")) == ["007", "7", "NA", "na"]


@pytest.mark.parametrize("first_row", ["neuron,partner", "gene1,gene2", "V1,V2", "0,1"])
def test_first_row_with_unique_names_requires_the_header_option(read_text, first_row):
    text = f"{first_row}\nA1,A2\nA2,B1\nB1,A1\n"
    with pytest.raises(InputError, match=r"line 1 .* --header .* --no-header"):
        read_text(text)
    assert (len(read_text(text, header=True)), len(read_text(text, header=False))) == (3, 5)


def test_name_that_recurs_after_the_sample_is_a_node(read_text):
    path_edges = "".join(f"n{i},n{i + 1}\n" for i in range(500))
    assert read_text(f"eye,ear\n{path_edges}n0,eye\n").number_of_edges() == 502


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u2009", " \u200b"])
def test_unicode_spaces_in_node_names_are_normalized(read_text, space):
    assert list(read_text(f"from,to\nred cell,b\nb,red{space}cell\n")) == ["red cell", "b"]


def test_node_may_be_named_like_a_total_keyword(read_text):
    assert list(read_text("from,to\n1,sum\nMax,total\n").edges) == [("1", "sum"), ("Max", "total")]


def test_unnamed_text_column_is_not_the_weight(read_text):
    assert read_text("a,b,gap\nb,c,chemical\n").edges["a", "b"] == {"column 3": "gap"}


@pytest.mark.parametrize("text", ["V1,V2\nV2,V4\n", "x,node1\nnode1,node2\n", "1001,1002\n5,6\n"])
def test_first_edge_is_not_mistaken_for_a_header(read_text, text):
    assert list(read_text(text).edges) == [tuple(line.split(",")) for line in text.split()]


@pytest.mark.parametrize(
    ("comment", "edge_count"),
    [("% sym unweighted", 4), ("# Undirected graph: g.txt", 4), ("% asym unweighted", 2)],
)
def test_first_comment_declares_the_direction(read_text, comment, edge_count):
    assert read_text(f"{comment}\n1\t2\n2\t3\n").number_of_edges() == edge_count


def test_symmetric_undirected_edges_are_not_duplicated(read_text):
    graph = read_text("# Undirected graph: g.txt\n0\t1\n1\t0\n1\t2\n2\t1\n")
    assert list(graph.edges()) == [("0", "1"), ("1", "0"), ("1", "2"), ("2", "1")]
    assert "first edge joins '0' and '1'" in read_text("% sym\n0 1\n1 2\n").graph["summary"]


def test_third_column_of_unix_times_is_not_the_weight(read_text):
    assert read_text("1 2 1082040961\n3 4 1082155839\n").edges["1", "2"] == {"time": 1082040961}


@pytest.mark.parametrize(
    ("text", "expected_edges"),
    [
        (",0,1\n0,5,6\n1,6,7\n2,7,5\n", ["56", "67", "75"]),
        ("#a,#b\n#b,c\n", [("#a", "#b"), ("#b", "c")]),
    ],
)
def test_pandas_header_and_hashtag_nodes_are_recognized(read_text, text, expected_edges):
    assert list(read_text(text).edges) == [tuple(edge) for edge in expected_edges]


def test_labels_replace_generated_node_ids(read_text):
    format_node = '<node id="{}"><data key="k">{}</data></node>'.format
    text = f"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="k" for="node" attr.name="name" attr.type="string"/>
    <key id="w" for="edge" attr.name="weight" attr.type="double"><default/></key>
    <graph edgedefault="directed">{format_node("n0", "a")}{format_node("n1", "007")}
    <edge source="n0" target="n1"><data key="w"/></edge></graph></graphml>"""
    assert list_weighted_edges(read_text(text, "g.graphml")) == [("a", "007", None)]
    assert list(read_text(text.replace("007", "a"), "g.graphml")) == ["n0", "n1"]
    assert list(read_text(text.replace("n0", "x"), "g.graphml")) == ["x", "n1"]
    gml = GML.format(1, "\nCreator Gephi\n").replace("label", "name")
    assert list_weighted_edges(read_text(gml, "g.gml")) == EDGES


def test_gml_exponent_without_a_decimal_point_is_parsed(read_text):
    text = GML.format(1, 'edge [ source 0 target 2 weight 2e-05 x NaN note "a 1e5" ]')
    edge = read_text(text, "g.gml").edges["a", "c"]
    assert (edge["weight"], edge["note"]) == (2e-5, "a 1e5")


def test_graphml_keeps_edges_in_collapsed_groups_and_with_duplicate_ids(read_text):
    format_edge = '<edge id="0" source="{}" target="{}"><data key="w">3</data></edge>'.format
    text = f"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="w" for="edge" attr.name="Weight" attr.type="string"/><graph edgedefault="directed">
    <node id="g" yfiles.foldertype="folder"><graph><node id="a"/><node id="b"/>
    {format_edge("a", "b")}</graph></node><!-- <edge /> -->
    {format_edge("g", "a") * 2}</graph></graphml>"""
    assert list_weighted_edges(read_text(text, "g.graphml")) == [
        ("a", "b", 3),
        ("g", "a", 3),
        ("g", "a", 3),
    ]


def build_graphml(body, keys=""):
    return f'<graphml>{keys}<graph edgedefault="directed">{body}</graph></graphml>'


@pytest.mark.parametrize("domain", ['for="edge"', 'for="all"', ""])
def test_graphml_default_applies_to_the_domain_of_its_key(read_text, domain):
    key = (
        f'<key id="w" {domain} attr.name="weight" attr.type="double"><default>0.25</default></key>'
    )
    edges = '<edge source="a" target="b"><data key="w">2</data></edge><edge source="b" target="c"/>'
    graph = read_text(build_graphml(edges, key), "g.graphml")
    assert list_weighted_edges(graph) == [("a", "b", 2), ("b", "c", 0.25)]
    assert graph.nodes["a"] == ({} if "edge" in domain else {"weight": 0.25})


def test_nested_graphs_are_flattened(read_text):
    nested_node = '<node id="c"><graph><node id="d"/><edge source="d" target="b"/></graph></node>'
    text = build_graphml(
        f'<node id="a"><graph><node id="b"/><node id="lone"/>{nested_node}</graph></node>'
    )
    graph = read_text(text, "g.graphml")
    assert (sorted(graph), list(graph.edges)) == (["a", "b", "c", "d", "lone"], [("d", "b")])
    with pytest.raises(InputError, match="all directed or all undirected"):
        read_text(text.replace("<graph>", '<graph edgedefault="undirected">'), "g.graphml")


def test_edge_list_is_read_from_a_sheet_with_number_formats(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Edges")
    for row in [["from", "to", "weight"], [7, 8, 1.125], [8, 9, "2,5"], [9, 7, 0.25]]:
        workbook.active.append([1, 2])
        sheet.append(row)
    sheet["A2"].number_format = sheet["B4"].number_format = "000"
    sheet["C4"].number_format = "0%"
    workbook.save(tmp_path / "g.xlsx")
    graph = read_graph(tmp_path / "g.xlsx", sheet="Edges")
    assert list_weighted_edges(graph) == [("007", "8", 1.125), ("8", "9", 2.5), ("9", "007", 25)]


def test_repeated_edges_are_kept_or_summed(read_text):
    text = GML.format(1, "edge [ source 0 target 1 value 4 ]")
    assert list_weighted_edges(read_text(text, "g.gml")) == sorted([*EDGES, ("a", "b", 4)])
    assert list_weighted_edges(read_text(text, "g.gml", repeated="sum")) == [
        ("a", "b", 5.5),
        *EDGES[1:],
    ]


def test_undirected_edges_are_duplicated_except_self_loops(read_text):
    symmetric_edges = sorted(EDGES + [(v, u, w) for u, v, w in EDGES])
    text = GML.format(0, "edge [ source 0 target 0 value 4 ]")
    assert list_weighted_edges(read_text(text, "g.gml")) == [("a", "a", 4), *symmetric_edges]
    assert list_weighted_edges(read_text(text, "g.gml", self_loops=False)) == symmetric_edges
    assert (
        list_weighted_edges(read_text("a,b,1.5\nb,c,2\nc,a,3", directed=False)) == symmetric_edges
    )
    assert sorted(read_text("Source,Target,Type\na,b,Undirected").edges) == [("a", "b"), ("b", "a")]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("from,to,weight\na,b,1\nb,c,heavy", "e.csv", "line 3.*'heavy'"),
        ("from;to;weight\na;b;1,250", "e.csv", "--decimal"),
        ("from,to\na,b\nc\n", "e.csv", "line 3 needs a source"),
        ("target,weight\na,1\nb,2\n", "e.csv", "both a source and a target"),
        (",a,b\na,0,1\nb,1,0\n", "e.csv", "adjacency matrix"),
        ("0 1 0\n1 0 1\n0 1 0\n", "e.txt", "adjacency matrix"),
        ("cell,a,b\na,0,1\nb,1,0\n", "e.csv", "adjacency matrix"),
        ("a,b,c\n0,1,2\n1,0,0\n0,3,0\n", "e.csv", "adjacency matrix"),
        ("V1 V2 V3\n1 0 1 0\n2 1 0 1\n3 0 1 0\n", "e.txt", "adjacency matrix"),
        (",V1,V2,V3\n1,0,1,0\n2,1,0,1\n3,0,1,0\n", "e.csv", "adjacency matrix"),
        ("% bip unweighted\n1 1\n1 2\n", "e.txt", "bipartite"),
        ("a pp b\n", "e.sif", "not read"),
        ("# a\nb 1.5\n", "e.lgl", "not read"),
        ("4 3\n0 1 0.5\n1 2 1.5\n2 3 1\n", "e.txt", "shorter .* counts nodes and edges"),
        ("My network, 2020\n\na,b,1.5\nb,c,2\n", "e.csv", "My network.* a title"),
        (GML.format(0, "edge [ source 0 target 2 directed 1 ]"), "g.gml", "own 'directed'"),
        ("name\n1\n", "e.csv", "line 1 needs a source"),
        ("", "e.csv", "no nodes"),
        ("graph [ node [", "g.gml", "not valid GML"),
        ("<graphml><graph/><graph/></graphml>", "g.graphml", "one graph"),
        ("1 a b 1.5\n2 b c 2\n3 c a 3", "e.txt", "name the columns in a header"),
        ("<graphml", "g.graphml", "not valid GraphML"),
    ],
)
def test_invalid_graph_raises_with_the_cause(read_text, text, name, message):
    with pytest.raises(InputError, match=message):
        read_text(text, name)


def test_edge_limit_is_enforced(read_text, monkeypatch):
    monkeypatch.setattr(edge_lists, "MAX_EDGES", 2)
    with pytest.raises(InputError, match="more than 2 edges"):
        read_text("a,b\nb,c\nc,d\n")


@dataclass(frozen=True)
class Law:
    decay: float


def test_written_graphml_supports_arbitrary_names_and_attributes(tmp_path):
    graph = nx.MultiDiGraph()
    graph.add_node(("in", np.int64(0)), pos=np.array([0.5, 2]), note="<b>\x1b", omitted=None)
    graph.add_edge(1, "1", weight=np.float32(0.5), law=Law(2.0), on=np.True_)
    graph.add_edge(1, "1", weight=2)
    graph.add_edge(("in", 0), 1, weight=np.int64(3))
    path = tmp_path / "g.graphml"
    write_graphml(graph, path)

    reloaded = nx.read_graphml(path)
    point = {"x": 0.5, "y": 2.0, "pos": "[0.5, 2.0]"}
    assert reloaded.nodes["('in', 0)"] == point | {"note": "<b>\ufffd"}
    assert reloaded.edges["1", "1'", "e1"] == {"weight": 0.5, "law": "Law(decay=2.0)", "on": True}
    assert path.read_text(encoding="utf-8").count('attr.name="weight"') == 1
    assert list_weighted_edges(read_graph(path)) == [
        ("('in', 0)", "1", 3),
        ("1", "1'", 0.5),
        ("1", "1'", 2),
    ]
    assert graph.edges[1, "1", 0]["law"] == Law(2.0)


def test_graphml_is_decoded_with_its_declared_encoding(tmp_path):
    text = "<?xml version='1.0' encoding='windows-1252'?>" + build_graphml('<node id="Zelle ü"/>')
    (tmp_path / "g.graphml").write_text(text, encoding="cp1252")
    assert list(read_graph(tmp_path / "g.graphml")) == ["Zelle ü"]


def test_edge_list_option_on_graphml_raises(read_text):
    with pytest.raises(InputError, match="--delimiter ';' does not apply"):
        read_text(build_graphml('<node id="a"/>'), "g.graphml", delimiter=";")
