"""Draws a stack: its tree, as DOT, as SVG."""
