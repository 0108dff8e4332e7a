"""The Celery tasks, the workers that run them, and the sweeper that calls for what is due."""
