"""Commands' work through the REST API of a running server."""
