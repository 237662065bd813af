"""Validate a graph, and lay it out as the state from which any run of it starts."""
