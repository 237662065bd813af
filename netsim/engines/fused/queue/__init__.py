"""The priority queues of signals, timers and reactions."""
