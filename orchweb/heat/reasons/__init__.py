"""Parses Heat's status reasons: finds one in pasted text, follows its path, and names the problem."""
