"""Clouds that resources are built on."""
