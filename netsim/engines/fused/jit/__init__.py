"""All that netsim needs from numba beyond `njit`."""
