import sys
from importlib import import_module

from django.apps import AppConfig

_UNUSED_BY_US = ("django.contrib.postgres", "requests")
"""DRF imports these if it can, for model serializers and for a test client. They take 15 MiB."""


class ApiConfig(AppConfig):
    name = "orchweb.api"

    def ready(self) -> None:
        """Let DRF look for its optional packages now, while those two seem not to be installed."""
        hidden = [name for name in _UNUSED_BY_US if name not in sys.modules]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        try:
            import_module("rest_framework.compat")
        finally:
            for name in hidden:
                del sys.modules[name]
