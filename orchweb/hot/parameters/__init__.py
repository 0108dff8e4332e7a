"""A template's parameters: how they are declared, and how they get their values."""
