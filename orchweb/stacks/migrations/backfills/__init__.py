"""The changes to stored data that are too long for the migration that makes them."""
