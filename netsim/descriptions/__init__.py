"""The components of a network: frozen dataclasses that hold parameters and no run-time state."""
