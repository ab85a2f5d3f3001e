"""A workspace's settings and paths."""
