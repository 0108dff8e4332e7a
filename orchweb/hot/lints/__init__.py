"""Warnings about what Heat lets through in silence, a module for each. None may fire on correct code."""
