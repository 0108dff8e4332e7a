"""Walks a tree of templates without changing anything: validation, and the preview that is read off it."""
