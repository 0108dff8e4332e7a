"""Loads Django, for the commands that work on the database itself."""

import os

from orchweb.cli.errors import reading_settings


def load_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "orchweb.settings"
    with reading_settings():
        django.setup()
