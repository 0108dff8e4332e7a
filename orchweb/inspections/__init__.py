"""Stacks of someone else's Heat, stored to be shown beside our own."""
