"""The live view of a running network, behind `netsim watch` and `netsim.live`.

A `LiveModel` is a simulation with adjustable parameters, and a `Viewer` draws it with its controls.
The modules `window`, `animation` and `notebook` present a viewer in a GUI, a GIF and Jupyter.
"""
