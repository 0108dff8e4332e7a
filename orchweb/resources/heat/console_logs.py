"""When a signal never came, the server's console log is the best clue as to why."""

from collections.abc import Iterable, Mapping

from orchweb.cloud.protocol import Cloud
from orchweb.hot.values import reveal
from orchweb.resources import cloud_init
from orchweb.resources.base import LogCall
from orchweb.resources.nova import console
from orchweb.resources.resource import Context, Resource
from orchweb.resources.swift.mailboxes import Mailbox

LINES = 25
MAX_SERVERS = 20
"""How many consoles are searched for a failure of cloud-init's."""
MAX_SHOWN = 3


def awaited_servers(
    condition: Resource, handle: Resource, others: Iterable[Resource], context: Context
) -> dict[str, str]:
    """The address of each server that should have signalled a wait condition, by the server's id."""
    built = (resource for resource in others if resource.physical_id)
    servers = [resource for resource in built if resource.resource_type.name == "OS::Nova::Server"]
    mailbox = Mailbox.of(handle)
    credential = mailbox.container if mailbox else str(reveal(context.signal_url(handle))).rpartition("/")[2]
    told = [server for server in servers if credential in _boot_text(server, context)]
    chosen = told or list(filter(condition.depends_on, servers))
    return {server.physical_id: str(server.address) for server in chosen[:MAX_SERVERS]}


def _boot_text(server: Resource, context: Context) -> str:
    text = str(reveal(server.properties.get("user_data")))
    return str(reveal(config.config)) if (config := context.software.config(text)) else text


def of(cloud: Cloud, servers: Mapping[str, str]) -> LogCall:
    """A log that cannot be had is left out: the time-out is the news."""

    def fetch() -> str | None:
        consoles = {server_id: console.read_or_empty(cloud, server_id) for server_id in servers}
        failures = {
            server_id: failure
            for server_id, text in consoles.items()
            if (failure := cloud_init.failure_in(text))
        }
        shown = {server_id: failure.excerpt for server_id, failure in failures.items()} or {
            server_id: "".join(text.splitlines(keepends=True)[-LINES:])
            for server_id, text in consoles.items()
            if text
        }
        logs = [
            f"==> {servers[server_id]} <==\n{text}" if len(servers) > 1 else text
            for server_id, text in list(shown.items())[:MAX_SHOWN]
        ]
        return cloud_init.ConsoleLog("\n".join(logs), failures) if logs else None

    return fetch if servers else None
