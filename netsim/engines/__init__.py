"""Engines decide which event comes next. `netsim.model` defines what each event does."""
