import threading
from collections import Counter
from uuid import uuid4

from orchweb.stacks.models import SoftwareDeployment
from orchweb.stacks.workers import guests
from tests.growth import counted_calls
from tests.support import hot


def test_a_call_for_guests_reads_few_of_many_servers_and_leaves_no_stack_out(stacks, settings, monkeypatch):
    settings.WORKER_THREADS, called, here = 8, [], threading.current_thread()
    monkeypatch.setattr(
        guests, "play_guest_soon", lambda server: threading.current_thread() is here and called.append(server)
    )
    for name, servers in (("wide", 200), ("narrow", 1)):
        root = stacks.create(hot({}))
        waiting = {"project_id": root.project_id, "root": root, "awaits_guest": True}
        SoftwareDeployment.objects.bulk_create(
            SoftwareDeployment(server_id=f"{name} {number}", config_id=uuid4(), **waiting)
            for number in [*range(servers)] * 2
        )
    with counted_calls() as calls:
        guests.call_for_pending()
    SoftwareDeployment.objects.all().delete()
    assert Counter(server.split()[0] for server in called) == {"wide": 4, "narrow": 1}
    assert calls["EncryptedIdField.from_db_value"] == 8 + 1
