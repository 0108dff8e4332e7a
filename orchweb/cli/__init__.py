"""The `orchweb` command."""
