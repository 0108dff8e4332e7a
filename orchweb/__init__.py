"""Runs OpenStack Heat templates, and explains why they fail."""
