"""The local store of artifacts and sources."""
