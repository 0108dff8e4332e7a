"""Carries an operation out. `execute` is the way in, and `store` says what it needs from outside."""
