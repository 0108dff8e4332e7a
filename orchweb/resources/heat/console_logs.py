"""When a signal never came, the end of the server's console log is the best clue as to why."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from orchweb.cloud.protocol import Cloud, CloudAction, CloudError
from orchweb.hot.values import reveal
from orchweb.resources import nova
from orchweb.resources.base import LogCall
from orchweb.resources.resource import Context, Resource

LINES = 25
MAX_SERVERS = 3


def awaited_servers(
    condition: Resource, handle: Resource, others: Iterable[Resource], context: Context
) -> dict[str, str]:
    """The address of each server that should have signalled a wait condition, by the server's id."""
    built = (resource for resource in others if resource.physical_id)
    servers = [resource for resource in built if resource.resource_type.name == "OS::Nova::Server"]
    credential = str(reveal(context.signal_url(handle))).rpartition("/")[2]
    told = [server for server in servers if credential in _boot_text(server, context)]
    chosen = told or list(filter(condition.depends_on, servers))
    return {server.physical_id: str(server.address) for server in chosen[:MAX_SERVERS]}


def _boot_text(server: Resource, context: Context) -> str:
    text = str(reveal(server.properties.get("user_data")))
    return str(reveal(config.config)) if (config := context.software.config(text)) else text


def of(cloud: Cloud, servers: Mapping[str, str]) -> LogCall:
    """A log that cannot be had is left out: the time-out is the news."""

    def fetch() -> str | None:
        logs = []
        for server_id, name in servers.items():
            with suppress(CloudError):
                answer = cloud.act(nova.SERVER, server_id, CloudAction.CONSOLE_LOG, {"length": LINES})
                if output := answer.get("output"):
                    logs.append(f"==> {name} <==\n{output}" if len(servers) > 1 else output)
        return "\n".join(logs) or None

    return fetch if servers else None
