"""The one redactor. Every surface masks through `Secrets`, so all of them hide the same things."""

from orchweb.hot.secrets.redactor import Secrets

__all__ = ["Secrets"]
