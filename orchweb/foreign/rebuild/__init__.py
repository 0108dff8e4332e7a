"""Rebuilds the engine's state, events and causes for a stack that Heat ran."""
