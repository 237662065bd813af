"""Save and restore a state, with its signals in flight. docs/checkpoints.md gives the format."""
