"""What the types whose resources are child stacks are built from."""
