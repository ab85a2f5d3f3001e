"""The places that a source can be downloaded from."""
