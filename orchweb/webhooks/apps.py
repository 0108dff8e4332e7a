from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "orchweb.webhooks"

    def ready(self) -> None:
        from orchweb.stacks.drift.schedule import drift_changed
        from orchweb.stacks.storage.transitions import operation_ended
        from orchweb.stacks.workers.sweeper import swept
        from orchweb.webhooks import couriers, outcomes

        operation_ended.connect(outcomes.notify)
        drift_changed.connect(outcomes.notify_of_drift)
        swept.connect(couriers.dispatch)
