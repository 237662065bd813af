"""Support for scenarios: scripts that run an experiment and compare it with a prediction.

A script defines a function `scenario`, whose keyword arguments are its parameters and which returns
an `Outcome`. The script's docstring states the claim that it tests.
"""
