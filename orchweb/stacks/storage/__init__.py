"""Keeps the engine's state in the database, and looks after what is stored."""
