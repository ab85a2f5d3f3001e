"""Builds AMD's ROCm stack from source. These modules are private; the `babs` command is the interface."""
