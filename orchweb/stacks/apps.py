from django.apps import AppConfig

from orchweb.resources.catalogue import built_in


class StacksConfig(AppConfig):
    name = "orchweb.stacks"

    def ready(self) -> None:
        built_in()  # Before there are threads, and so that no request waits for a type to be imported.
