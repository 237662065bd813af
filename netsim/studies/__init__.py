"""Experiments over many seeds: fits on held-out data, sweeps and tolerance limits."""
