"""An inspected stack's files: those that Heat holds, the user's checkout, and how the two differ."""
