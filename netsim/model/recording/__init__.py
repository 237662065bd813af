"""Recording of events and of sampled values. It never changes a run."""
