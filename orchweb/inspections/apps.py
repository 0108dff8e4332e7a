from django.apps import AppConfig


class InspectionsConfig(AppConfig):
    name = "orchweb.inspections"

    def ready(self) -> None:
        from orchweb.inspections.planning import call_for_readings, forget_unclaimed
        from orchweb.inspections.releasing import call_for_releases
        from orchweb.inspections.tasks import call_for_due
        from orchweb.inspections.watches import follow_cloud
        from orchweb.stacks.operations.clouds import cloud_saved
        from orchweb.stacks.storage.retention import purged
        from orchweb.stacks.workers.sweeper import swept

        swept.connect(call_for_due)
        cloud_saved.connect(follow_cloud)
        swept.connect(call_for_releases)
        swept.connect(call_for_readings)
        purged.connect(forget_unclaimed)
