"""The shared binary cache and the source mirror."""
