"""Reads a parsed file as a template. `reader` is the way in."""
