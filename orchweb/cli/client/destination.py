"""Says which cloud a deploy goes to, so that nobody takes the simulation for their own."""

import os
from typing import Self
from urllib.parse import urlsplit

from msgspec import Struct

from orchweb.cli.client.api import ApiClient, StackClient
from orchweb.cli.terminal import plain

LOCAL = "local"


def has_foreign_openrc(client: ApiClient) -> bool:
    """`orchweb env --password` sets the same variables for the server itself."""
    url = os.environ.get("OS_AUTH_URL", "")
    return bool(url) and not url.startswith("{}://{}/".format(*urlsplit(client.endpoint)))


class Destination(Struct, frozen=True):
    cloud: str
    is_rehearsal: bool
    notice: str = ""
    """For someone who may expect a real cloud."""

    @classmethod
    def of(cls, client: ApiClient, existing: StackClient | None, named: str | None, rehearse: bool) -> Self:
        chosen = existing.cloud if existing else LOCAL if rehearse else named
        if chosen and chosen != LOCAL:
            return cls(chosen, is_rehearsal=False)
        clouds = client.call("GET", "/clouds")["clouds"]
        chosen = chosen or next(cloud["name"] for cloud in clouds if cloud["default"])
        is_rehearsal = existing.is_rehearsal if existing else rehearse
        real = [cloud["name"] for cloud in clouds if cloud["name"] != LOCAL]
        variable = "OS_CLOUD" if os.environ.get("OS_CLOUD") else "OS_AUTH_URL" * has_foreign_openrc(client)
        if chosen != LOCAL or not (real or variable):
            return cls(chosen, is_rehearsal)
        notice = "This stack goes to the local cloud, a simulation. Nothing is built on OpenStack."
        if existing:
            notice += " A stack stays on the cloud that it was created on."
        elif not (named or rehearse):
            notice += f" {variable} does not choose a stack's cloud." * bool(variable)
            notice += f" {_way_to(real)}"
        return cls(chosen, is_rehearsal, plain(notice))

    def __str__(self) -> str:
        if self.cloud != LOCAL:
            return plain(f"on the cloud {self.cloud}")
        return f"{'rehearsed on' if self.is_rehearsal else 'on'} the local cloud, a simulation"


def _way_to(real: list[str]) -> str:
    if not real:
        return "Add yours with `orchweb cloud add NAME --default`."
    name = real[0] if len(real) == 1 else "NAME"
    return f"For a real cloud, add `--cloud {name}`, or run `orchweb cloud default {name}`."
