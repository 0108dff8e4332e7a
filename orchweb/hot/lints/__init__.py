"""Warnings about what Heat lets through in silence, a module for each. One on correct code is a bug."""
