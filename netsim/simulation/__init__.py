"""Lay a graph out as a state, run it on an engine, and read, record or change that state."""
