"""Drift outside any operation: `reading` asks the cloud, and `schedule` does so at intervals."""
