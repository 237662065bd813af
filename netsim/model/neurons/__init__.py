"""The rules of neurons outside a race."""
