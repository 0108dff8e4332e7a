from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "orchweb.web"

    def ready(self) -> None:
        from orchweb.stacks.storage.retention import purged
        from orchweb.stacks.workers.sweeper import swept
        from orchweb.web import inspecting
        from orchweb.web.models import SavedForm

        purged.connect(SavedForm.forget_old)
        purged.connect(inspecting.forget_old)
        swept.connect(inspecting.call_for_due)
