"""Targets, the host's GPUs, and the GPU code inside files."""
