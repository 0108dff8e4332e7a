"""Turns text into data that knows its lines. `loader` is the way in."""
