"""The compiled engine, which users select as "fused"."""
