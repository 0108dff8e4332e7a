"""The Heat-compatible REST API."""
