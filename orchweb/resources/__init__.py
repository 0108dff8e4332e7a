"""Resource types: a small module each, grouped by service."""
