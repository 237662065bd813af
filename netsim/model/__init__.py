"""The rules of one agent, written once for both engines.

Each module declares the state variables that it owns, and no other module of the model writes
them. Its rules are plain functions of the whole `State`. A `neuron`, `competitor` or `synapse` is
an index, in the order of the nodes' names. Start reading at `dispatch`, which receives every event.

`agents` runs the rules as Python and `fused` compiles them, so they use only what gives bitwise
identical results in both: arithmetic, `math.sqrt`, `exp`, `expm1`, `log` and `tanh`, and single
array elements. What a hook returns goes through `float`, or a float32 would round all later values.
"""
