"""Environments and their resource registry. `reader` is the way in."""
