"""What a server's agent is told, whether it asks orchweb or fetches a temporary URL."""

import json
from datetime import UTC
from functools import partial

from orchweb.cloud.protocol import Cloud
from orchweb.database import shared_threads
from orchweb.hot.values import Value, reveal
from orchweb.resources.software import MAILBOXES
from orchweb.resources.swift.mailboxes import Mailbox
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.models import LOCAL, Resource, SoftwareConfig

_SHOWN = ("name", "group", "config", "inputs", "outputs", "options")


def configs_for(project_id: str, server_id: str) -> list[SoftwareConfig]:
    """The configs that a server is to apply, in order."""
    configs = SoftwareConfig.objects.filter(project_id=project_id, deployments__server_id=server_id)
    return sorted(configs, key=lambda config: config.rank)


def metadata_of(server: Resource) -> dict[str, Value]:
    configs = configs_for(server.root.project_id, server.physical_id) if server.physical_id else []
    deployments = [
        {"id": str(config.pk), "creation_time": f"{config.created_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        | {name: reveal(getattr(config, name)) for name in _SHOWN}
        for config in configs
    ]
    # The agent writes its own settings anew from what it fetches.
    settings = reveal(server.attributes.get("os_collect_config"))
    own = {"deployments": deployments} | ({"os-collect-config": settings} if settings else {})
    return dict(reveal(server.metadata) or {}) | own


def publish(project_id: str, server_id: str) -> None:
    """Write to Swift what is committed for a server, if it polls there. Safe in any thread.

    Writers can overtake each other, so each reads again after its write, until it has written the latest.
    """
    read, written = partial(_letters, project_id, server_id), None
    while (letters := shared_threads.submit(read).result()) and letters != written:
        for cloud, mailbox, text in (written := letters):
            mailbox.write(cloud, text)


def _letters(project_id: str, server_id: str) -> list[tuple[Cloud, Mailbox, str]]:
    holders = Resource.objects.filter(physical_id=server_id, root__project_id=project_id, root__origin="")
    return [
        (cloud_of(server.root), Mailbox(*place), json.dumps(metadata_of(server)))
        for server in holders.exclude(root__cloud=LOCAL).select_related("root")
        for place in server.data.get(MAILBOXES, ())
    ]
