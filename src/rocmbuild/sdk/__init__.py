"""The installed SDK: its prefix, exports and virtual environments."""
