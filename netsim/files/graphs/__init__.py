"""Graphs as GraphML, GML and edge lists."""

from netsim.files.graphs.graphml import write_graphml
from netsim.files.graphs.reader import read_graph
