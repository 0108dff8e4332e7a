"""Gives expressions their values. `evaluator` is the way in."""
