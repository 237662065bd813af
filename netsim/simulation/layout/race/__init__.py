"""Find the races in a network, validate their edges, and lay them out."""
