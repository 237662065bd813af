"""Carry out many runs: in this process, on all cores, or on a cluster."""
