"""What the types that stand for a cloud's objects are built from."""
