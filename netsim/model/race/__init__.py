"""The race: winner-take-all by time to first spike.

In each trial every competitor runs a timer, its ramp, whose duration grows with the distance
between its weights and the sample. The first spike inhibits the other competitors.
"""
