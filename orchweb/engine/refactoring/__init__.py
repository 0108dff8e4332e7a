"""Changes what stands for an object, and leaves the object alone: moves, and imports."""
