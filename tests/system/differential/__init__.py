"""Compares orchweb with a real Heat: `HEAT_URL=... python -m tests.system.differential`."""
