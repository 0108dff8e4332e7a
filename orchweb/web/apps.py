from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "orchweb.web"

    def ready(self) -> None:
        from orchweb.stacks.storage.retention import purged
        from orchweb.web.models import SavedForm

        purged.connect(SavedForm.forget_old)
