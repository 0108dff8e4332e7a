"""A seeded state machine that looks for what orchweb destroys by surprise. See docs/testing.md."""
