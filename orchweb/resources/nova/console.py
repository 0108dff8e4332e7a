"""A server's console: its log, and the URLs that open it."""

from orchweb.cloud.protocol import Cloud, CloudAction, CloudError, PassingError
from orchweb.hot.values import Secret, Value
from orchweb.resources import nova
from orchweb.resources.cloud_init import WHOLE_LOG

_PROTOCOLS = {
    "novnc": "vnc",
    "xvpvnc": "vnc",
    "spice-html5": "spice",
    "rdp-html5": "rdp",
    "serial": "serial",
    "webmks": "mks",
}


def urls(cloud: Cloud, server_id: str) -> dict[str, Value]:
    """Whoever has a URL can use the console, so each is a secret. As in Heat, a refusal takes its place."""
    found: dict[str, Value] = {}
    for kind, protocol in _PROTOCOLS.items():
        try:
            answer = cloud.act(
                nova.SERVER, server_id, CloudAction.OPEN_CONSOLE, {"protocol": protocol, "type": kind}
            )
            found[kind] = Secret(answer["url"])
        except PassingError:
            raise
        except CloudError as error:
            found[kind] = f"Cannot get console url: {error}"
    return found


def read(cloud: Cloud, server_id: str) -> str:
    """Raises `CloudError`."""
    answer = cloud.act(nova.SERVER, server_id, CloudAction.CONSOLE_LOG, {"length": WHOLE_LOG})
    return str(answer.get("output") or "")


def read_or_empty(cloud: Cloud, server_id: str) -> str:
    """For where the log is only a clue. Some clouds keep none, and some forbid reading it."""
    try:
        return read(cloud, server_id)
    except CloudError:
        return ""
