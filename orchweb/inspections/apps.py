from django.apps import AppConfig


class InspectionsConfig(AppConfig):
    name = "orchweb.inspections"

    def ready(self) -> None:
        from orchweb.inspections.tasks import call_for_due
        from orchweb.inspections.watches import follow_cloud
        from orchweb.stacks.operations.clouds import cloud_saved
        from orchweb.stacks.workers.sweeper import swept

        swept.connect(call_for_due)
        cloud_saved.connect(follow_cloud)
