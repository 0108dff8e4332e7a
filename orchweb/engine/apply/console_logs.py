"""When a signal never came, the end of the server's console log is the best clue as to why."""

from contextlib import suppress

from orchweb.cloud.protocol import Cloud, CloudAction, CloudError, ObjectKind
from orchweb.engine.state import ResourceState, StackState
from orchweb.hot.values import reveal
from orchweb.resources.heat.software_deployment import SoftwareDeployment
from orchweb.resources.heat.wait_condition import WaitCondition
from orchweb.resources.heat.wait_handles import find_handle
from orchweb.resources.resource import Context

LINES = 25
MAX_SERVERS = 3


def awaited_servers(state: ResourceState, root: StackState, context: Context) -> dict[str, str]:
    """The servers that should have signalled a resource: what to call each, by its id."""
    if isinstance(state.resource_type, SoftwareDeployment):
        return {state["server"]: ""}
    if not isinstance(state.resource_type, WaitCondition):
        return {}
    if (handle := find_handle(state.properties["handle"], context.find)) is None:
        return {}
    servers = [one for one in root.walk() if one.resource_type.name == "OS::Nova::Server" and one.physical_id]
    credential = str(reveal(context.signal_url(handle))).rpartition("/")[2]
    needed = {edge.on for edge in state.edges}
    told = [one for one in servers if credential in _boot_text(one, context)]
    chosen = told or [one for one in servers if one.id in needed]
    return {one.physical_id: one.address for one in chosen[:MAX_SERVERS]}


def _boot_text(server: ResourceState, context: Context) -> str:
    text = str(reveal(server.properties.get("user_data")))
    return str(reveal(config.config)) if (config := context.software.config(text)) else text


def console_log(cloud: Cloud, servers: dict[str, str]) -> str | None:
    """A log that cannot be had is left out: the time-out is the news."""
    logs = []
    for server_id, name in servers.items():
        with suppress(CloudError):
            if output := cloud.act(
                ObjectKind.SERVER, server_id, CloudAction.CONSOLE_LOG, {"length": LINES}
            ).get("output"):
                logs.append(f"==> {name} <==\n{output}" if len(servers) > 1 else output)
    return "\n".join(logs) or None
