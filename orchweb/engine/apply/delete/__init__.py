"""Deletes resources: all those of a stack, or those that an update has replaced or dropped."""
