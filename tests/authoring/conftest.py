from tests.authoring.repositories import repository

__all__ = ["repository"]
