"""Inspect a fit by running it again: one trial in detail, or the trajectories of prototypes."""
