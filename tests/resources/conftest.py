import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.resources.cloud_types import base, step
from orchweb.stacks.clouds import local_cloud


@pytest.fixture
def cloud(member, monkeypatch):
    """The member's local cloud, with no long pauses between tries or polls."""
    monkeypatch.setattr(base, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(base, "PAUSES_IN_USE", ())
    monkeypatch.setattr(step, "LONGEST_POLL", 0.01)
    return local_cloud(member.project_id)


@pytest.fixture
def writes(member, monkeypatch):
    """Each call that changes the member's local cloud, as the verb or action and the kind."""
    calls = []

    def watch(verb, real):
        def watched(cloud, kind, *args, **kwargs):
            if cloud.project_id == member.project_id:
                calls.append(f"{args[1] if verb == 'act' else verb} {kind}")
            return real(cloud, kind, *args, **kwargs)

        monkeypatch.setattr(LocalCloud, verb, watched)

    for verb in ("create", "update", "delete", "act"):
        watch(verb, getattr(LocalCloud, verb))
    return calls
