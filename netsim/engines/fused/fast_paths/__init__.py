"""Faster ways to reach the results of the model, bitwise identical to them."""
