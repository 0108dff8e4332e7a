"""The parts of planning that move resources, and that import objects."""
