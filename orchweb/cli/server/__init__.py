"""Commands' work on the server's own database. Call `load_django` before importing the rest."""

import os

from orchweb.cli.data_folder import require_server_system
from orchweb.cli.errors import reading_settings


def load_django() -> None:
    require_server_system()
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "orchweb.settings"
    with reading_settings():
        django.setup()
