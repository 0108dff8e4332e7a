"""Tells other systems how the operations on a project's stacks have ended."""
