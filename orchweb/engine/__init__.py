"""Validates, plans and runs stacks. It knows nothing of Django or Celery: storage is a protocol."""
