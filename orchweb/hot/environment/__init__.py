"""Environments, their resource registry, and the values that parameters get from them."""
