"""Decides what is due and runs it. It emits events and never prints."""
