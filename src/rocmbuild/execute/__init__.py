"""Builds a graph, on this host or on a cluster."""
