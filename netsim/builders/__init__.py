"""Functions that build graphs from the public neurons, laws and links."""
