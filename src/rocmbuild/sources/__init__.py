"""From a pin to a patched git checkout."""
