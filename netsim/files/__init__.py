"""Readers and writers for tables, spike trains, graphs and models."""
