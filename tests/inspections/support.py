"""A cloud whose Heat is watched, and whose turns come only when a test asks for them."""

from contextlib import contextmanager
from datetime import timedelta
from urllib.parse import urlsplit

from django.utils import timezone

from orchweb.heat import access
from orchweb.inspections import copies, turns, watches
from orchweb.inspections.models import Copy, Watch
from orchweb.stacks import operations
from orchweb.stacks.models import Stack
from tests.support import eventually

NEVER = timedelta(days=1)


class Watcher:
    def __init__(self, admin, heat):
        self.admin, self.heat = admin, heat
        self.watches = Watch.objects.filter(cloud__project=admin.project)
        self.copies = Copy.objects.filter(stack__project=admin.project)

    def connect(self, name="prod", **options):
        operations.add_cloud(self.admin, self.heat.clouds_yaml(), name=name, entry="prod", **options)
        self.settle()

    def settle(self):
        """Wait until no turn is due or under way, and no copy is left without its watch."""
        busy = self.watches.filter(due_at__lte=timezone.now() + NEVER / 2) | self.watches.exclude(
            leased_until=None
        )
        eventually(lambda: not (busy.exists() or self.copies.abandoned().exists()))

    def turn(self):
        """Have each watch take a turn, with all its copies' pauses over. Return what Heat was asked."""
        self.heat.asked()
        self.copies.exclude(due_at=None).update(due_at=timezone.now())
        for watch_id in self.watches.values_list("pk", flat=True):
            watches.wake(watch_id)
            self.settle()
        return self.heat.asked()

    def listed(self):
        """The status of each stack in the project's list."""
        stacks = Stack.objects.visible_to(self.admin).roots().live()
        return {stack.name.replace("@127.0.0.1", "@"): stack.state for stack in stacks}

    def stack(self, name):
        return self.copies.filter(heat_name=name).order_by("stack__created_at").last().stack


@contextmanager
def watching(admin, heat, monkeypatch):
    monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", " ".join(urlsplit(url).netloc for url in (heat.root, heat.url)))
    for pause in ("BUSY_PAUSE", "IDLE_PAUSE", "LONGEST_PAUSE", "LONGEST_TURN"):
        monkeypatch.setattr(turns, pause, NEVER)
    monkeypatch.setattr(copies, "LOOK_AGAIN", NEVER)
    yield (watcher := Watcher(admin, heat))
    watcher.copies.update(by_hand=True, due_at=None)  # Removing them would keep the worker busy for nothing.
    admin.project.clouds.all().delete()
    access._session_of.cache_clear()
