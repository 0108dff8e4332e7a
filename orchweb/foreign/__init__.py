"""Reads and explains a stack that runs in someone else's Heat."""
