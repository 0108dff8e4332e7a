"""A rehearsal in this process, on the engine's in-memory store."""
