"""Stacks as models, the operations that change them, and the Celery tasks that run the engine."""
