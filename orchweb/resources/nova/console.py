"""A server's console log."""

from orchweb.cloud.protocol import Cloud, CloudAction, CloudError
from orchweb.resources import nova
from orchweb.resources.cloud_init import WHOLE_LOG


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
